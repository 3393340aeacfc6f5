#include "data/profile/guess.h"

#include "base/names.h"

#include <string.h>

static const PlKnownMetric known_metrics[] = {
    { "time", "ns", PL_TIMED },       { "cpu", "ns", PL_TIMED },        { "alloc", "B", PL_EXACT },
    { "lock_wait", "ns", PL_TIMED },  { "lock_hold", "ns", PL_TIMED },  { "minor_faults", "", PL_EXACT },
    { "major_faults", "", PL_EXACT }, { "switches", "", PL_NOISY },     { "io", "B", PL_EXACT },
    { "blocks", "", PL_EXACT },       { "instructions", "", PL_EXACT }, { "cycles", "", PL_TIMED },
    { "loads", "", PL_EXACT },        { "stores", "", PL_EXACT },       { "cache_misses", "", PL_EXACT },
    { "loop_turns", "", PL_EXACT },
};

static struct {
    PlNameHint hint;
    PlNameRegex regex;
} hints[] = {
    { PL_HINT_SIZE,
      { .source = "\\.[^.]*(count|size|len|length|elements|records|rows|threads|type|mode|kind)\\)?$" } },
    { PL_HINT_CAPACITY, { .source = "alloc|capacity|max|limit|mask|reserved" } },
    { PL_HINT_SETTING, { .source = "\\.(params?|config|cfg|settings|options|opts)\\." } },
    { PL_HINT_CODE, { .source = "(type|mode|kind|method|opcode|flags?)$" } },
    { PL_HINT_BOOKKEEPING,
      { .source = "ref_?(cnt|count)|\\.(duration|elapsed|latency)$|(?<![a-z])(thread_?id|[pt]id)$" } },
    { PL_HINT_HASH,
      { .source = "(?<![a-z])([gu]uid|digest|checksum|crc(32)?|nonce|salt|fd|ino(de)?|file_?(no|num(ber)?|id)"
                  ")\\)?$|^sum\\(.*buf(fer)?\\)$" } },
    { PL_HINT_RUNNING_TOTAL,
      { .source =
            "seconds|loops|(?<![a-z])(stats?|statistics|total|processed|hits|misses|calls|"
            "time|elapsed|clock|ticks?|[mun]s(ec)?|seq|serial|id|counter|generation|epoch)(?![a-z])" } },
};

const PlKnownMetric *pl_known_metric(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(known_metrics); i++)
        if (g_ascii_strcasecmp(name, known_metrics[i].name) == 0)
            return &known_metrics[i];
    return NULL;
}

PlDescriptor pl_guess_metric(const char *name, const char *unit)
{
    const PlKnownMetric *known = pl_known_metric(name);
    unit = g_intern_string(unit ? unit : known ? known->unit : "");
    gboolean is_timed = known ? known->noise == PL_TIMED || g_str_equal(unit, "ns") : !g_str_equal(unit, "B");
    return (PlDescriptor){
        .role = PL_ROLE_METRIC,
        .quantity = g_str_equal(name, "time") ? PL_QUANTITY_WALL_TIME : PL_QUANTITY_OTHER,
        .unit = unit,
        .is_noisy = is_timed || (known && known->noise == PL_NOISY),
        .follows_speed = is_timed,
        .may_be_negative = !known,
        .is_known_at_end = TRUE,
    };
}

static PlOrigin guess_origin(const char *name)
{
    if (g_str_has_prefix(name, "sys."))
        return PL_ORIGIN_MACHINE;
    return (g_str_has_prefix(name, "::") || strstr(name, "(::") ? PL_ORIGIN_GLOBAL : 0) |
           (strpbrk(name, ".[*") ? PL_ORIGIN_FIELD : 0) | (strstr(name, "*)") ? PL_ORIGIN_CAST : 0) |
           (g_str_has_prefix(name, "len(") || g_str_has_prefix(name, "size(") ? PL_ORIGIN_LENGTH : 0) |
           (g_str_has_prefix(name, "sum(") ? PL_ORIGIN_SUM : 0) |
           (g_str_has_prefix(name, "distance(") ? PL_ORIGIN_DISTANCE : 0) |
           (g_str_has_prefix(name, "type(") ? PL_ORIGIN_TYPE : 0);
}

char *pl_counted_callee(const char *feature)
{
    static const char start[] = "calls(";
    return g_str_has_prefix(feature, start) && g_str_has_suffix(feature, ")")
               ? g_strndup(feature + strlen(start), strlen(feature) - strlen(start) - 1)
               : NULL;
}

PlDescriptor pl_guess_context(const char *name)
{
    gboolean is_index = g_str_equal(name, PL_CALL_INDEX), is_of_call = g_str_has_prefix(name, "call");
    return (PlDescriptor){ .role = PL_ROLE_NUMBER,
                           .is_per_run = !is_of_call,
                           .is_known_at_end = is_of_call && !is_index,
                           .origin = PL_ORIGIN_CONTEXT | (is_index ? PL_ORIGIN_ORDER : 0) |
                                     (g_str_equal(name, PL_CALL_TOUCHED) ? PL_ORIGIN_FOOTPRINT : 0) |
                                     (g_str_has_prefix(name, "size(") ? PL_ORIGIN_LENGTH : 0),
                           .steps = (strchr(name, '[') != NULL) + 2 * g_str_equal(name, PL_FILES_SIZE) };
}

/* An argument may be called `run` too, so only the names that no field is likely to have are known. */
static gboolean names_context(const char *name)
{
    static PlNameRegex context = {
        .source = "^(call\\.(index|result|bytes_read|touched)$|calls\\(|run\\.argv\\[|size\\(run\\.)"
    };
    return pl_name_fits(name, &context);
}

static PlDescriptor stored_part_of_feature(const char *name)
{
    return (PlDescriptor){
        .role = g_str_equal(name, PL_REFERENCE_LOOP) ? PL_ROLE_REFERENCE_LOOP : PL_ROLE_NUMBER,
        .quantity = g_str_equal(name, PL_THREADS)    ? PL_QUANTITY_THREADS
                    : g_str_equal(name, PL_COMPILED) ? PL_QUANTITY_COMPILED
                                                     : PL_QUANTITY_OTHER,
        .is_noisy = g_str_equal(name, PL_REFERENCE_LOOP) || g_str_equal(name, PL_CPU_MHZ),
        .origin = guess_origin(name),
    };
}

PlDescriptor pl_guess_feature(const char *name)
{
    if (names_context(name))
        return pl_guess_context(name);
    PlDescriptor feature = stored_part_of_feature(name);
    pl_read_feature_name(&feature, name);
    return feature;
}

PlDescriptor pl_guess_recorded(const char *name, PlRole role)
{
    PlDescriptor column = { .is_noisy = role == PL_ROLE_CALLEE_TIME,
                            .is_known_at_end = role != PL_ROLE_CALLER };
    if (role == PL_ROLE_METRIC) {
        column = pl_guess_metric(name, NULL);
        column.resolution = 1; /* The recorder rounds costs to whole units. */
    } else if (pl_role_is_feature(role)) {
        column = stored_part_of_feature(name);
    }
    column.role = role;
    return column;
}

/* Not g_intern_string, whose table leaks each time that it grows. */
static const char *intern_between(const char *start, const char *end)
{
    g_autofree char *text = g_strndup(start, end - start);
    return g_ref_string_new_intern(text);
}

/* The functions of a program have much the same features, and matching is slow, so the answers are kept. */
static PlNameHint hints_of(const char *name)
{
    static GMutex lock;
    static GHashTable *known;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    gpointer answer = NULL;
    known = known ? known : g_hash_table_new(g_str_hash, g_str_equal);
    if (g_hash_table_lookup_extended(known, name, NULL, &answer))
        return GPOINTER_TO_UINT(answer);
    PlNameHint found = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(hints); i++)
        found |= pl_name_fits(name, &hints[i].regex) ? hints[i].hint : 0;
    g_hash_table_insert(known, g_strdup(name), GUINT_TO_POINTER(found));
    return found;
}

void pl_read_feature_name(PlDescriptor *feature, const char *name)
{
    if (feature->origin & PL_ORIGIN_CONTEXT)
        return;
    feature->hints = hints_of(name);
    feature->steps = feature->wrappers = 0;
    for (const char *c = name; *c; c++) {
        feature->steps += strchr(".[,", *c) != NULL;
        feature->wrappers += strchr("(*", *c) != NULL;
    }
    const char *dot = strrchr(name, '.');
    feature->member = dot ? intern_between(dot, name + strlen(name)) : NULL;
    const char *open = strchr(name, '('), *comma = strchr(name, ',');
    const char *close = open && g_str_has_suffix(name, ")") ? strrchr(name, ')') : NULL;
    if (close && comma > open && feature->origin & PL_ORIGIN_DISTANCE) {
        feature->ends[0] = intern_between(open + 1, comma);
        feature->ends[1] = intern_between(comma + 1, close);
    }
}

char *pl_feature_name_apart(const char *name)
{
    gboolean is_reserved = pl_known_metric(name) || g_ascii_strcasecmp(name, "function") == 0 ||
                           g_ascii_strcasecmp(name, "weight") == 0;
    return is_reserved ? g_strconcat("arg.", name, NULL) : g_utf8_make_valid(name, -1);
}
