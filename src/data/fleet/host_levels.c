#include "data/fleet/host_levels.h"

#include "data/fleet/sql.h"

/* The slowest are few among the sample, and so hardly move its median and its spread. */
enum { CALLS_PER_HOST = 100, SAMPLED_HOSTS = 500, SLOWEST_HOSTS = 32 };

static void sums_clear(gpointer sums)
{
    g_free(((PlHostSums *)sums)->host);
}

GArray *pl_host_sums_new(void)
{
    GArray *all = g_array_new(FALSE, FALSE, sizeof(PlHostSums));
    g_array_set_clear_func(all, sums_clear);
    return all;
}

const PlComponent *pl_likeliest_component(const PlCase *branch)
{
    const PlComponent *likeliest = branch->components->pdata[0];
    for (guint i = 1; i < branch->components->len; i++)
        if (((const PlComponent *)branch->components->pdata[i])->probability > likeliest->probability)
            likeliest = branch->components->pdata[i];
    return likeliest;
}

/* NAN if it is missing. */
static void put_value(GString *sql, const char *before, const char *nested, const char *name)
{
    g_string_append_printf(sql, "%sif(has(%s.name", before, nested);
    pl_sql_text(sql, ", ", name);
    pl_sql_lookup(sql, "), ", nested, name);
    g_string_append(sql, ", nan)");
}

static void put_condition(GString *sql, const PlCondition *condition)
{
    pl_sql_text(
        sql, condition->op == PL_OP_MISSING ? " AND NOT (has(features.name, " : " AND (has(features.name, ",
        condition->feature);
    pl_sql_text(sql, ") OR has(labels.name, ", condition->feature);
    g_string_append(sql, "))");
    for (guint i = 0; i < condition->values->len; i++) {
        const PlFeatureValue *value = &g_array_index(condition->values, PlFeatureValue, i);
        pl_sql_lookup(sql,
                      i                           ? " OR "
                      : condition->op == PL_OP_NE ? " AND NOT ("
                                                  : " AND (",
                      value->label ? "labels" : "features", condition->feature);
        const char *op = condition->op == PL_OP_LE ? " <= " : condition->op == PL_OP_GT ? " > " : " = ";
        if (value->label)
            pl_sql_text(sql, op, value->label);
        else
            pl_sql_number(sql, op, value->number);
    }
    g_string_append(sql, condition->values->len ? ")" : "");
}

static void put_factor(GString *sql, const PlFactor *factor)
{
    g_autoptr(GString) x = g_string_new(NULL);
    put_value(x, factor->other ? "least(" : "(", "features", factor->feature);
    if (factor->other)
        put_value(x, ", ", "features", factor->other);
    g_string_append_c(x, ')');
    if (factor->base) {
        pl_sql_number(sql, " * pow(", factor->base);
        g_string_append_printf(sql, ", %s)", x->str);
    } else {
        g_string_append_printf(sql, " * pow(log2(greatest(%s, 1.0)), %d) * pow(%s", x->str, factor->log,
                               x->str);
        pl_sql_number(sql, ", ", factor->power);
        g_string_append_c(sql, ')');
    }
}

static GString *residual_of(const PlLaw *law)
{
    GString *sql = g_string_new(NULL);
    put_value(sql, "log(", "metrics", law->metric);
    g_string_append(sql, " / multiIf(");
    for (guint i = 0; i < law->cases->len; i++) {
        const PlCase *branch = law->cases->pdata[i];
        g_string_append(sql, "weight > 0");
        for (guint k = 0; k < branch->when->len; k++)
            put_condition(sql, &g_array_index(branch->when, PlCondition, k));
        const PlFormula *formula = &pl_likeliest_component(branch)->formula;
        pl_sql_number(sql, ", ", formula->intercept);
        for (guint k = 0; k < formula->terms->len; k++) {
            const PlTerm *term = &g_array_index(formula->terms, PlTerm, k);
            pl_sql_number(sql, " + ", term->coefficient);
            for (guint f = 0; f < term->factor_count; f++)
                put_factor(sql, &term->factors[f]);
        }
        g_string_append(sql, ", ");
    }
    return g_string_append(sql, "nan))");
}

typedef struct {
    GArray *all;
    guint slowest;
} Reading;

static void take_sums(PlAnswer *row, gpointer data)
{
    Reading *reading = data;
    gboolean is_by_level = pl_answer_integer(row) != 0;
    const char *host = pl_answer_text(row);
    PlHostSums sums = { .weight = pl_answer_double(row) };
    sums.squared_weight = pl_answer_double(row);
    sums.residual = pl_answer_double(row);
    sums.squared_residual = pl_answer_double(row);
    if (is_by_level && reading->slowest++ >= SLOWEST_HOSTS)
        return;
    for (guint i = 0; i < reading->all->len; i++)
        if (g_str_equal(g_array_index(reading->all, PlHostSums, i).host, host))
            return;
    sums.host = g_strdup(host);
    g_array_append_val(reading->all, sums);
}

GArray *pl_fleet_host_sums(const PlSelection *selection, const PlLaw *law, guint64 hosts, GError **error)
{
    g_autoptr(GArray) all = pl_host_sums_new();
    g_autoptr(GString) residual = residual_of(law), threshold = g_string_new(NULL),
                       function = g_string_new(NULL);
    if (residual->len > PL_LONGEST_SQL_LIST)
        return g_steal_pointer(&all);
    pl_sql_number(threshold, "", (double)law->total_calls / CALLS_PER_HOST / (double)hosts);
    pl_sql_text(function, "", law->function);
    /* The hosts are listed twice from one scan: by chance, and by their level. */
    return pl_engine_select(selection->engine, take_sums, &(Reading){ all, 0 }, error,
                            "SELECT toUInt64(by_level), host, mass, squares, moment, second_moment FROM "
                            "(SELECT host, sum(greatest(weight, %s) AS w) AS mass, sum(w * w) AS squares, "
                            "sum(w * (greatest(least(%s AS unbounded, %g), %g) AS r)) AS moment, sum(w * r * "
                            "r) AS second_moment "
                            "FROM calls WHERE is_extreme IN (0, 1) AND function = %s AND priority >= %s AND "
                            "host != '' AND "
                            "isFinite(unbounded) AND %s GROUP BY host HAVING mass * mass >= %d * squares) "
                            "ARRAY JOIN [0, 1] AS by_level "
                            "ORDER BY by_level, if(by_level = 1, -moment / mass, toFloat64(sipHash64(host))) "
                            "LIMIT %d BY by_level",
                            threshold->str, residual->str, PL_LARGEST_RESIDUAL, -PL_LARGEST_RESIDUAL,
                            function->str, threshold->str, selection->rows, PL_LEAST_HOST_CALLS,
                            SAMPLED_HOSTS)
               ? g_steal_pointer(&all)
               : NULL;
}
