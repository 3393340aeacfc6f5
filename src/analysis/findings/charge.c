#include "analysis/findings/charge.h"

#include "analysis/findings/evidence.h"
#include "base/names.h"
#include "data/profile/context.h"

#include <math.h>

/* With fewer samples than this, the probes know better. */
enum { LEAST_SAMPLES = 30 };
/* Samples come in bursts, and miss a little of any run. Time is unsampled only if it is more than this share.
 */
static const double SAMPLING_SLACK = 0.25;

typedef struct {
    PlLedger *ledger;
    PlProfiled input;
    double *sampled_ns; /* by node: in it, or in code without probes below it */
    double *run_ns;     /* by run: that of all its samples, those in probes included */
} Charger;

static gboolean has_name(const char *function)
{
    return *function != '[';
}

static const PlStackFrame *host_of(const PlStackFrame *frame)
{
    while (frame && frame->is_inlined)
        frame = frame->caller;
    return frame;
}

static const PlNode *probed_node(const Charger *charger, const char *function)
{
    const PlNode *node = pl_graph_find(charger->input.graph, function);
    return node && node->is_probed ? node : NULL;
}

/* A library that the program calls over and over is a tool, and its caller is what to change. One that is
 * called a few times is doing the program's work. */
static gboolean is_tool(const Charger *charger, const PlStackFrame *entry)
{
    enum { MANY_CALLS = 32 };
    const PlNode *node = probed_node(charger, entry->function);
    const PlNode *caller = entry->caller ? probed_node(charger, host_of(entry->caller)->function) : NULL;
    const PlEdge *edge = node && caller ? pl_graph_find_edge(charger->input.graph, caller, node) : NULL;
    return edge && entry->caller->code == PL_CODE_OWN && edge->calls >= MANY_CALLS;
}

/* The frame that answers for @leaf's time, or NULL. @entry gets the library call below it, or NULL. */
static const PlStackFrame *owner_of(const Charger *charger, const PlStackFrame *leaf,
                                    const PlStackFrame **entry)
{
    const PlStackFrame *owner = leaf;
    for (*entry = NULL;
         owner && (owner->code == PL_CODE_FOREIGN || (owner->library && !has_name(owner->function)));
         owner = owner->caller)
        *entry = owner->code == PL_CODE_FOREIGN ? owner : *entry;
    if (!owner || owner->code != PL_CODE_EXPORTED)
        return owner;
    const PlStackFrame *outermost = owner;
    while (outermost->caller && outermost->caller->code == PL_CODE_EXPORTED)
        outermost = outermost->caller;
    return is_tool(charger, outermost) ? (*entry = outermost)->caller : owner;
}

static const PlStackFrame *written_by_user(const PlStackFrame *owner)
{
    /* Inlined code of the standard library is its user's to answer for too. */
    static PlNameRegex standard = { .source = "^(/usr/(include/(c\\+\\+|x86_64)|lib/(gcc|llvm))|/rustc/|/"
                                              "rust/deps/|/usr/src/rustc-)|/include/c\\+\\+/" };
    while (owner->is_inlined && owner->line && pl_name_fits(owner->line, &standard))
        owner = owner->caller;
    return owner;
}

static void note_place(Charger *charger, PlAccount *account, const PlStackFrame *owner, double ns)
{
    if (owner->is_inlined || !has_name(owner->function))
        pl_ledger_add_portion(charger->ledger, account->places, owner->function, owner->line, ns);
    const PlStackFrame *caller = owner = host_of(owner);
    while (caller && (caller->code == PL_CODE_FOREIGN || !has_name(caller->function) ||
                      caller->function == owner->function))
        caller = host_of(caller->caller);
    if (caller)
        pl_ledger_add_portion(charger->ledger, account->callers, caller->function, NULL, ns);
}

static PlAccount *program_account(const Charger *charger, const PlRun *run)
{
    g_autofree char *name = pl_program_function(run);
    return pl_ledger_account(charger->ledger, name);
}

static PlAccount *charge_stack(Charger *charger, const PlStackFrame *leaf, const PlRun *run, double ns)
{
    const PlStackFrame *entry, *owner = owner_of(charger, leaf, &entry), *probed = leaf;
    PlLedger *ledger = charger->ledger;
    PlAccount *account = owner && has_name(host_of(owner)->function)
                             ? pl_ledger_account(ledger, host_of(owner)->function)
                             : program_account(charger, run);
    account->ns += ns;
    ledger->ns += ns;
    if (owner)
        note_place(charger, account, owner = written_by_user(owner), ns);
    if (owner && entry && has_name(entry->function))
        pl_ledger_add_portion(ledger, account->library_calls, entry->function, owner->line, ns);
    if (leaf->code == PL_CODE_FOREIGN && leaf->library)
        pl_ledger_add_portion(ledger, account->unprobed_libraries, leaf->library,
                              owner && entry && has_name(entry->function) ? entry->function : NULL, ns);
    while (probed && (probed->is_inlined || !probed_node(charger, probed->function)))
        probed = probed->caller;
    if (probed)
        charger->sampled_ns[probed_node(charger, probed->function)->index] += ns;
    return account;
}

static void charge_samples(Charger *charger, const PlStacks *samples)
{
    const GPtrArray *runs = charger->input.profile->runs;
    g_autofree guint64 *in_runs = g_new0(guint64, samples->frames->len);
    for (guint i = 0; i < samples->by_run->len; i++) {
        const PlRunSamples *part = &g_array_index(samples->by_run, PlRunSamples, i);
        const PlRun *run = runs->pdata[part->run];
        double ns = (double)part->samples * samples->period_ns;
        in_runs[part->frame->index] += part->samples;
        charger->run_ns[part->run] += ns;
        if (!run->is_left_out && !g_str_equal(part->frame->function, PL_FRAME_PROBES))
            pl_account_in_run(charge_stack(charger, part->frame, run, ns), run)->sampled_ns += ns;
    }
    /* The rest are of programs that did not load the agent. They go to the command. In a fleet, they are of
     * the runs outside its sample. */
    for (guint i = 0; i < samples->frames->len; i++) {
        const PlStackFrame *frame = samples->frames->pdata[i];
        if (frame->samples <= in_runs[i] || g_str_equal(frame->function, PL_FRAME_PROBES))
            continue;
        double ns = (double)(frame->samples - in_runs[i]) * samples->period_ns;
        PlAccount *account = charge_stack(charger, frame, runs->pdata[0], ns);
        if (!charger->input.profile->fleet)
            pl_account_in_run(account, runs->pdata[0])->sampled_ns += ns;
    }
}

static double unsampled_in(const Charger *charger, const PlNode *node)
{
    double ns = node->self_ns - charger->sampled_ns[node->index];
    for (guint i = 0; i < node->callees->len; i++) {
        const PlEdge *edge = node->callees->pdata[i];
        ns += edge->callee->is_probed ? 0 : edge->total_ns;
    }
    return node->is_probed ? fmax(ns, 0) : 0;
}

static PlAccount *charge_function(const Charger *charger, const PlNode *node, double ns,
                                  gboolean is_unsampled)
{
    PlAccount *account = pl_ledger_account(charger->ledger, node->name);
    account->ns += ns;
    account->unsampled_ns += is_unsampled ? ns : 0;
    charger->ledger->ns += ns;
    double flow = pl_edges_flow(node->callers);
    for (guint i = 0; i < node->callers->len && flow > 0; i++) {
        const PlEdge *edge = node->callers->pdata[i];
        if (edge->caller->is_probed && edge->caller != node)
            pl_ledger_add_portion(charger->ledger, account->callers, edge->caller->name, NULL,
                                  ns * pl_edge_flow(edge) / flow);
    }
    return account;
}

/* Charges what the probes timed and no sample saw, scaled down to at most @most_ns. Returns how much that is.
 */
static double charge_probes(const Charger *charger, double most_ns, gboolean is_unsampled)
{
    const GPtrArray *nodes = charger->input.graph->nodes;
    double all = 0;
    for (guint i = 0; i < nodes->len; i++)
        all += unsampled_in(charger, nodes->pdata[i]);
    for (guint i = 0; i < nodes->len; i++) {
        const PlNode *node = nodes->pdata[i];
        double ns = unsampled_in(charger, node) * fmin(most_ns / all, 1), flow = pl_edges_flow(node->callers);
        if (!(ns > 0))
            continue;
        if (node->stored->code != PL_CODE_FOREIGN)
            charge_function(charger, node, ns, is_unsampled);
        for (guint k = 0; node->stored->code == PL_CODE_FOREIGN && flow > 0 && k < node->callers->len; k++) {
            const PlEdge *edge = node->callers->pdata[k];
            double part = ns * pl_edge_flow(edge) / flow;
            if (charger->input.graph->is_simulated && !edge->caller->is_probed)
                continue;
            pl_ledger_add_portion(charger->ledger,
                                  charge_function(charger, edge->caller, part, is_unsampled)->library_calls,
                                  node->name, edge->line, part);
        }
    }
    return fmin(all, most_ns);
}

/* Threads and processes wait for one another, so only time in which no sample ran at all is the job's. On a
 * busy machine, only the kernel's is. */
static void charge_unsampled(const Charger *charger)
{
    const GPtrArray *runs = charger->input.profile->runs;
    double wall_ns = 0, cpu_ns = 0, seen_ns = 0, covered_until = -INFINITY;
    guint busiest = 0;
    for (guint i = 0; i < runs->len; i++) {
        const PlRun *run = runs->pdata[i];
        double start = (double)(run->started_us - ((const PlRun *)runs->pdata[0])->started_us) * 1e3;
        /* A fleet's runs come host by host. */
        if (i && g_strcmp0(run->host, ((const PlRun *)runs->pdata[i - 1])->host) != 0)
            covered_until = -INFINITY;
        /* A shell lasts as long as its commands, and as our reading of their binaries. */
        gboolean only_waits =
            i + 1 < runs->len && !((const PlRun *)runs->pdata[i + 1])->is_command &&
            !(run->cpu_ns > SAMPLING_SLACK * run->wall_ns) &&
            (double)(((const PlRun *)runs->pdata[i + 1])->started_us - run->started_us) * 1e3 < run->wall_ns;
        if (run->is_left_out || only_waits || isnan(run->wall_ns))
            continue;
        wall_ns += fmax(start + run->wall_ns - fmax(start, covered_until), 0);
        covered_until = fmax(covered_until, start + run->wall_ns);
        cpu_ns += isnan(run->cpu_ns) ? 0 : run->cpu_ns;
        seen_ns += charger->run_ns[i];
        busiest = charger->run_ns[i] >= charger->run_ns[busiest] ? i : busiest;
    }
    double weight = pl_profile_run_weight(charger->input.profile);
    wall_ns *= weight;
    cpu_ns *= weight;
    seen_ns *= weight;
    double job_ns = charger->input.graph->was_contended ? fmin(cpu_ns, wall_ns) : wall_ns,
           unseen_ns = job_ns - seen_ns;
    if (unseen_ns <= SAMPLING_SLACK * job_ns)
        return;
    charger->ledger->waiting_ns = fmax(job_ns - cpu_ns, 0);
    charger->ledger->kernel_ns = fmax(unseen_ns - charger->ledger->waiting_ns, 0);
    unseen_ns -= charge_probes(charger, unseen_ns, TRUE);
    if (unseen_ns <= SAMPLING_SLACK * job_ns)
        return;
    PlAccount *account = program_account(charger, runs->pdata[busiest]);
    account->ns += unseen_ns;
    account->unsampled_ns += unseen_ns;
    charger->ledger->ns += unseen_ns;
    for (guint i = 0; i < runs->len; i++) {
        const PlRun *run = runs->pdata[i];
        PlRunCost *cost = pl_account_in_run(account, run);
        if (g_str_equal(run->program, ((const PlRun *)runs->pdata[busiest])->program))
            cost->timed_ns = cost->sampled_ns + fmax(run->wall_ns - charger->run_ns[i], 0);
    }
}

/* The loader runs before any function, and a program may have none that was recorded. */
static void charge_uncalled(const Charger *charger)
{
    const GPtrArray *runs = charger->input.profile->runs;
    const PlRun *busiest = runs->pdata[0];
    double rest = -charger->ledger->ns;
    for (guint i = 0; i < runs->len; i++) {
        const PlRun *run = runs->pdata[i];
        busiest = run->instructions > busiest->instructions ? run : busiest;
        rest += run->instructions * pl_profile_run_weight(charger->input.profile);
    }
    program_account(charger, busiest)->ns += fmax(rest, 0);
    charger->ledger->ns += fmax(rest, 0);
}

static gboolean samples_know_better(const PlGraph *graph, const PlStacks *samples)
{
    double sampled_ns = 0;
    for (guint i = 0; i < samples->frames->len; i++)
        sampled_ns += ((const PlStackFrame *)samples->frames->pdata[i])->ns;
    return samples->are_of_whole_program &&
           (sampled_ns >= LEAST_SAMPLES * samples->period_ns || graph->total_ns < sampled_ns / 2 ||
            graph->total_ns > LEAST_SAMPLES * samples->period_ns || !graph->total_ns);
}

gboolean pl_ledger_charge(PlLedger *ledger, PlProfiled input, const PlStacks *samples, GError **error)
{
    if (!pl_profile_is_of_whole_program(input.profile) || !input.profile->runs->len) {
        ledger->is_partial = TRUE;
        return TRUE;
    }
    g_autoptr(PlLedger) own = pl_ledger_new();
    g_autofree double *sampled_ns = g_new0(double, input.graph->nodes->len);
    g_autofree double *run_ns = g_new0(double, input.profile->runs->len);
    Charger charger = { own, input, sampled_ns, run_ns };
    for (guint i = 0; i < input.profile->runs->len; i++)
        g_ptr_array_add(own->runs, pl_run_ref(input.profile->runs->pdata[i]));
    for (guint i = 0; i < input.profile->functions->len; i++) {
        const PlStoredFunction *function = input.profile->functions->pdata[i];
        if (function->calls && function->code != PL_CODE_FOREIGN)
            g_hash_table_add(own->probed, function->name);
    }
    if (samples_know_better(input.graph, samples)) {
        charge_samples(&charger, samples);
        charge_unsampled(&charger);
    } else {
        charge_probes(&charger, INFINITY, FALSE);
    }
    if ((own->is_simulated = input.graph->is_simulated))
        charge_uncalled(&charger);
    if (!pl_ledger_add_evidence(own, input, error))
        return FALSE;
    pl_ledger_merge(ledger, own);
    return TRUE;
}
