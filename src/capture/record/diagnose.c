#include "capture/record/diagnose.h"

#include "base/error.h"
#include "capture/inspect/debug_advice.h"
#include "capture/inspect/source.h"
#include "capture/inspect/unmatched.h"
#include "capture/languages/rows.h"
#include "capture/record/arcs.h"
#include "capture/record/extensions.h"
#include "capture/record/named_sites.h"
#include "capture/record/unseen_calls.h"

enum { MOST_DETAILED = 12, WHOLE_SEARCH_BYTES = 8 << 20 };

#define UNDER_MDWE                                                                                           \
    "the process runs under PR_SET_MDWE, which forbids changing code; start it without that (in systemd, "   \
    "MemoryDenyWriteExecute=no), or mark regions"
#define UNDER_POLICY                                                                                         \
    "a seccomp filter or a security module such as SELinux forbids changing code; run it outside that "      \
    "policy, "                                                                                               \
    "or mark regions"

static const char *const loss_texts[PL_LOSS_COUNT] = {
    [PL_LOSS_RING_FULL] = "measured calls were not stored, as they came faster than they could be taken in; "
                          "with both --every and --keep given, the program waits instead",
    [PL_LOSS_TOO_DEEP] = "calls were counted but not measured, deep in recursion or in a chain of tail calls",
    [PL_LOSS_NO_STUB] =
        "calls were counted but not measured, as calls came from too many places; probe fewer functions",
    [PL_LOSS_INTERRUPTED] =
        "calls were counted but not measured, as their signal handler had interrupted a probe",
    [PL_LOSS_NO_SLAB] = "calls were counted but not measured, as there was no memory for their thread",
    [PL_LOSS_NO_ARC] =
        "calls were counted without their caller, as calls came from too many places; probe fewer functions",
    [PL_LOSS_NO_SPAN] = "calls were counted but not measured, as some 16,000 regions were open already; end "
                        "or cancel every region",
    [PL_LOSS_NO_TEXT] = "names or labels were left out, as they first came in a sandbox or after 32,000 "
                        "others; keep what varies in numbers",
    [PL_LOSS_ATTACHED] = "features were left out, as a region takes 64 and a probed call 12",
    [PL_LOSS_SANDBOX] =
        "times a process restricted its system calls; after that, features behind pointers and "
        "metrics that need the kernel are missing",
    [PL_LOSS_LONG_READ] =
        "lengths of long strings or lists were left out, as finding them took over half of the time; "
        "measure fewer calls, as `--every auto` does",
    [PL_LOSS_EXEC] = "further programs were not recorded, and there was no room to name them",
    [PL_LOSS_OBJECT] = "libraries were not probed, as they were loaded in a sandbox or after 4,096 others",
    [PL_LOSS_UNANSWERED] =
        "loaded files or regions were not probed, as their process gave up waiting for the "
        "recorder, which was stopped or busy; record again",
    [PL_LOSS_MDWE] = "loaded files were not probed, as " UNDER_MDWE,
    [PL_LOSS_NO_NEW_CODE] = "changes to code failed, as " UNDER_POLICY,
    [PL_LOSS_NO_SHADOW] =
        "times a program was simulated without sizes, as it could not have 128 GB of addresses; "
        "lift `ulimit -v`, and let vm.overcommit_memory be 0",
};

void pl_diagnose_losses(PlRecording *recording, gboolean last)
{
    g_autofree char *thinned =
        g_strdup_printf("%" G_GUINT64_FORMAT " measured calls came in a flood, and were stored only "
                        "as a weighted sample, which may lack a feature's extremes; with both --every and "
                        "--keep given, the program waits instead",
                        recording->thinned);
    if (recording->thinned)
        pl_writer_put_note(recording->writer, "thinned", thinned);
    for (guint loss = 0; loss <= PL_LOSS_COUNT; loss++) {
        guint64 count = loss < PL_LOSS_COUNT ? recording->shared.session->losses[loss] : recording->malformed;
        if (!count)
            continue;
        g_autofree char *key = g_strdup_printf("loss %u", loss);
        g_autofree char *text = g_strdup_printf(
            "%" G_GUINT64_FORMAT " %s", count,
            loss < PL_LOSS_COUNT ? loss_texts[loss]
                                 : "records were thrown away, as the program had written over them");
        pl_writer_put_note(recording->writer, key, text);
        /* A few lost in a million are for `info` to tell, as are some of a whole program's first calls. */
        if (last && (loss != PL_LOSS_RING_FULL || recording->options->every || !recording->is_broad) &&
            (count > recording->calls / 100 || loss == PL_LOSS_SANDBOX || loss >= PL_LOSS_OBJECT))
            recording->options->warn(text);
    }
}

static char *explain_unmatched(const PlRecording *recording, const PlPattern *pattern)
{
    char *text = pl_named_explain(recording, pattern);
    if (text)
        return text;
    g_autoptr(GPtrArray) binaries = g_ptr_array_new();
    for (guint i = 0; i < recording->objects->len; i++)
        g_ptr_array_add(binaries, ((PlObject *)recording->objects->pdata[i])->binary);
    pl_recording_progress(recording, "looking for %s", pattern->text);
    return pl_unmatched_explain(binaries, pattern);
}

static char *inlined_copies(const PlProbeSite *site)
{
    g_autoptr(GPtrArray) patterns = pl_patterns_new((const char *[]){ site->function->name, NULL });
    ((PlPattern *)patterns->pdata[0])->has_matched = TRUE;
    const PlRange *span = &site->binary->span;
    gboolean is_worth_it = !site->calls || span->end - span->start < WHOLE_SEARCH_BYTES;
    return pl_source_inlined_into(site->binary, patterns->pdata[0],
                                  is_worth_it ? 0 : site->function->code.start);
}

/* Of @site, or of all if that is NULL. */
static guint64 calls_from_runtimes(const PlRecording *recording, const PlProbeSite *site)
{
    guint64 calls = 0;
    for (guint i = 0; i < recording->arcs->len; i++) {
        const PlArcSum *arc = recording->arcs->pdata[i];
        calls += arc->is_count_only && (!site || arc->site == site) ? arc->calls : 0;
    }
    return calls;
}

static void note_calls_from_runtimes(PlRecording *recording)
{
    guint64 calls = calls_from_runtimes(recording, NULL);
    g_autofree char *text =
        g_strdup_printf("%" G_GUINT64_FORMAT " calls were counted but not measured, as they came from "
                        "generated code or other code that may look up its return addresses",
                        calls);
    if (calls)
        pl_writer_put_note(recording->writer, "runtimes", text);
}

/* Only C and C++ can be built through `instrument`. */
static char *way_to_see_inlined_calls(const PlProbeSite *site)
{
    const PlToolchain *toolchain = pl_toolchain_of(site->binary);
    return g_strconcat(toolchain->no_inlining,
                       toolchain == pl_c.toolchain ? ", or build it through `perflaw instrument`" : "", NULL);
}

static void diagnose_function(PlRecording *recording, const PlProbeSite *site)
{
    const PlStoredFunction *function = site->recorded->stored;
    const char *name = function->name;
    g_autofree char *hosts = site->plan && site->plan->may_be_inlined ? inlined_copies(site) : NULL;
    g_autofree char *remedy = hosts ? way_to_see_inlined_calls(site) : NULL;
    if (!function->calls && hosts)
        pl_recording_note(recording, name,
                          "%s was never called, but it is also inlined into %s; probe one of those, or %s",
                          name, hosts, remedy);
    else if (!function->calls)
        pl_recording_note(recording, name, "%s was never called; give the program inputs that reach it",
                          name);
    else if (site->is_count_only)
        pl_recording_note(
            recording, name,
            "%s is counted but not measured, as it looks at its own return address; probe its caller", name);
    else if (!function->measured && calls_from_runtimes(recording, site))
        pl_recording_note(
            recording, name,
            "%s is counted but not measured, as its callers are a runtime's own code, which may look "
            "up its return addresses; probe a function that it calls",
            name);
    else if (!function->measured && !site->binary)
        pl_recording_note(recording, name, "%s was not measured, as it began but was never seen to end",
                          name);
    else if (!function->measured)
        pl_recording_note(
            recording, name,
            "%s was not measured, as no call was seen to return; probe a function that it calls", name);
    else if (hosts)
        pl_recording_note(recording, name, "%s is also inlined into %s; those calls go unseen unless you %s",
                          name, hosts, remedy);
}

static void diagnose_build(PlRecording *recording, const PlProbeSite *site)
{
    PlBinary *binary = site->binary;
    g_autofree char *key = g_strconcat("build ", binary->path, NULL);
    if (!site->plan || !site->calls || site->recorded->stored->code != PL_CODE_OWN ||
        g_hash_table_contains(recording->notes, key))
        return;
    if (site->plan->is_unoptimised) {
        pl_recording_note(
            recording, key,
            "%s was built without optimisation (%s), so its laws will mislead; %s, as you ship it",
            binary->name, pl_toolchain_of(binary)->unoptimised, pl_toolchain_of(binary)->optimise_advice);
    } else if (!pl_debug_is_whole(binary)) {
        g_autofree char *advice = pl_debug_advice(binary);
        pl_recording_note(recording, key, "%s has %s, so features may be only raw registers%s; %s",
                          binary->name, pl_debug_lack(binary),
                          recording->options->simulates ? " and call.touched" : "", advice);
    } else if (!site->plan->has_debug_information && !recording->is_broad && !recording->options->simulates) {
        g_autofree char *advice = pl_debug_advice(binary);
        pl_recording_note(recording, key,
                          "%s has no debug information for %s, so its features are only raw registers; %s",
                          binary->name, site->function->name, advice);
    }
}

/* A stripped program keeps the odd exported symbol, which is then all that was probed. */
static void note_nothing_called(PlRecording *recording)
{
    PlBinary *binary = ((const PlProbeSite *)recording->sites->pdata[PL_FIRST_SITE])->binary;
    if (recording->options->patterns || !binary || binary->debug) {
        pl_recording_note(recording, "uncalled",
                          "the probed functions were never called; give the program inputs that reach them");
        return;
    }
    g_autofree char *advice = pl_debug_advice(binary);
    pl_recording_note(recording, "uncalled", "none of the functions that %s has symbols for was called; %s",
                      binary->name, advice);
}

static const char *refusal_to_patch(const PlSession *session)
{
    if (session->losses[PL_LOSS_MDWE])
        return "it was not patched, as " UNDER_MDWE;
    return session->losses[PL_LOSS_NO_NEW_CODE]
               ? "it was not patched, as " UNDER_POLICY
               : "a process could not be patched there: a debugger or another tool has changed the code";
}

static void diagnose_sites(PlRecording *recording)
{
    gboolean is_detailed = recording->options->patterns && recording->functions->len <= MOST_DETAILED;
    guint uncalled = 0;
    for (guint i = PL_FIRST_SITE; i < recording->sites->len; i++) {
        const PlProbeSite *site = recording->sites->pdata[i];
        if (site->binary)
            diagnose_build(recording, site);
        if (recording->shared.session->sites[i].refused) {
            site->recorded->stored->calls_is_lower_bound = site->recorded->counts_changed = TRUE;
            pl_writer_put_skipped(recording->writer, site->function->name,
                                  refusal_to_patch(recording->shared.session));
            continue;
        }
        uncalled += !site->recorded->stored->calls;
        if (is_detailed && !g_hash_table_contains(recording->notes, site->recorded->stored->name))
            diagnose_function(recording, site);
    }
    if (!is_detailed && uncalled && uncalled == recording->sites->len - PL_FIRST_SITE)
        note_nothing_called(recording);
    for (guint i = 0;
         recording->options->patterns && i < MIN(recording->skipped->len, MOST_DETAILED) && is_detailed; i++)
        recording->options->warn(recording->skipped->pdata[i]);
}

static void diagnose_options(PlRecording *recording)
{
    for (guint i = 0; i < recording->wanted_features->len; i++) {
        const PlWantedFeature *feature = &g_array_index(recording->wanted_features, PlWantedFeature, i);
        if (!feature->has_fitted && feature->complaint)
            pl_recording_note(recording, feature->text, "--feature '%s' was not recorded: %s", feature->text,
                              feature->complaint);
    }
    if (recording->metrics & PL_METRIC_BIT(PL_METRIC_BLOCKS) && !recording->has_blocks)
        pl_recording_note(
            recording, "blocks",
            "no blocks were counted; build the program with `pkg-config --cflags --libs perflaw-blocks`");
    if (!recording->options->simulates && !pl_clock_has_constant_rate())
        pl_recording_note(recording, "clock",
                          "this processor's clock changes its rate, so times may be off; use -m cpu");
}

gboolean pl_diagnose_outcome(PlRecording *recording, const char *obstacle, GError **error)
{
    gboolean has_sites = recording->sites->len > PL_FIRST_SITE, has_skipped = recording->skipped->len;
    if (!has_sites && !has_skipped && (obstacle || !recording->objects->len))
        return pl_fail(error, "nothing was recorded: %s",
                       obstacle ? obstacle
                       : recording->options->simulates
                           ? "Valgrind could not start the program, for the reason that it gave"
                           : "no process loaded perflaw's agent; the program must be linked dynamically "
                             "with glibc 2.35 or later");
    pl_unseen_calls_note(recording);
    gboolean lacks_extension = pl_extensions_diagnose(recording);
    g_autoptr(GString) unmatched = g_string_new(NULL);
    for (guint i = 0; i < recording->patterns->len; i++) {
        const PlPattern *pattern = recording->patterns->pdata[i];
        /* A stripped program may do its work in a library that was probed. */
        gboolean is_served =
            pattern->has_matched || (pattern->is_for_programs_only && has_sites && recording->library_bytes);
        g_autofree char *text = is_served          ? NULL
                                : !lacks_extension ? explain_unmatched(recording, pattern)
                                : pattern->is_for_programs_only
                                    ? g_strdup("no other function was probed")
                                    : g_strdup_printf("no native function matches '%s'", pattern->text);
        if (text && (has_sites || has_skipped))
            pl_recording_note(recording, pattern->text, "%s", text);
        else if (text)
            g_string_append_printf(unmatched, "%s%s", unmatched->len ? "\nperflaw: " : "", text);
    }
    pl_diagnose_losses(recording, TRUE); /* One of them may be why a pattern found nothing. */
    if (unmatched->len)
        return pl_fail(error, "%s", unmatched->str);
    diagnose_sites(recording);
    note_calls_from_runtimes(recording);
    diagnose_options(recording);
    return TRUE;
}
