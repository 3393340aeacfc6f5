#include "data/law/contract.h"

static void offset_clear(gpointer data)
{
    g_free(((PlOffset *)data)->feature);
}

PlContract *pl_contract_new(PlContractKind kind, PlLaw *law)
{
    PlContract *contract = g_new0(PlContract, 1);
    contract->kind = kind;
    contract->law = law;
    contract->level = 1;
    contract->offsets = g_array_new(FALSE, FALSE, sizeof(PlOffset));
    g_array_set_clear_func(contract->offsets, offset_clear);
    return contract;
}

void pl_contract_free(PlContract *contract)
{
    if (!contract)
        return;
    pl_law_free(contract->law);
    g_array_unref(contract->offsets);
    g_free(contract->comments);
    g_free(contract->source);
    g_free(contract);
}

GPtrArray *pl_contract_array_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)pl_contract_free);
}

void pl_contract_add_offset(PlContract *contract, guint case_index, const char *feature, double low,
                            double high, double deviation)
{
    PlOffset offset = { case_index, g_strdup(feature), low, high, deviation };
    g_array_append_val(contract->offsets, offset);
}

const PlFormula *pl_contract_formula(const PlContract *contract)
{
    const PlCase *branch = contract->law->cases->pdata[0];
    return &((const PlComponent *)branch->components->pdata[0])->formula;
}

const char *pl_contract_kind_name(PlContractKind kind)
{
    static const char *const names[] = {
        [PL_CONTRACT_LAW] = "law",
        [PL_CONTRACT_BUDGET] = "budget",
        [PL_CONTRACT_SHAPE] = "shape",
        [PL_CONTRACT_TOTALS] = "totals",
    };
    return names[kind];
}

static guint subject_hash(gconstpointer data)
{
    const PlLaw *law = data;
    return g_str_hash(law->function) * 31 + g_str_hash(law->metric);
}

static gboolean subject_equal(gconstpointer left, gconstpointer right)
{
    const PlLaw *a = left, *b = right;
    return g_str_equal(a->function, b->function) && g_str_equal(a->metric, b->metric);
}

GHashTable *pl_contracts_by_subject(const GPtrArray *contracts)
{
    GHashTable *index = g_hash_table_new(subject_hash, subject_equal);
    for (guint i = contracts ? contracts->len : 0; i--;) {
        PlContract *contract = contracts->pdata[i];
        if (contract->kind == PL_CONTRACT_LAW)
            g_hash_table_insert(index, contract->law, contract);
    }
    return index;
}
