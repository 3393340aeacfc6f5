#include "capture/inspect/plan_cache.h"
#include "data/profile/guess.h"

enum {
    ARGUMENT = 0,
    GLOBAL = PL_ORIGIN_GLOBAL,
    FIELD = PL_ORIGIN_FIELD,
    UNION = PL_ORIGIN_UNION,
    LENGTH = PL_ORIGIN_LENGTH,
    CAST = PL_ORIGIN_CAST,
};

typedef struct {
    const char *name;
    unsigned origin;
} Expected;

static PlBinary *binary;

static PlFeaturePlan *plan_with(const Expected *asked, size_t count)
{
    g_autoptr(GPtrArray) patterns = pl_patterns_new((const char *[]){ "subject", NULL });
    g_autoptr(GPtrArray) functions = pl_functions_match(binary, patterns);
    g_autoptr(GArray) wanted = g_array_new(FALSE, FALSE, sizeof(PlWantedFeature));
    for (size_t i = 0; i < count; i++)
        g_array_append_vals(wanted, &(PlWantedFeature){ .text = asked[i].name }, 1);
    g_assert_cmpuint(functions->len, ==, 1);
    return pl_plan_cache_features(binary, functions->pdata[0], wanted, PL_FEATURE_BUDGET);
}

static void assert_origins(const PlFeaturePlan *plan, const Expected *expected, size_t count)
{
    for (const Expected *each = expected; each < expected + count; each++) {
        const PlFeature *found = NULL;
        for (guint i = plan->features->len; i--;)
            if (g_str_equal(((const PlFeature *)plan->features->pdata[i])->name, each->name))
                found = plan->features->pdata[i];
        if (!found || found->origin != each->origin)
            g_test_fail_printf("%s has the origin %d, not %u", each->name, found ? (int)found->origin : -1,
                               each->origin);
    }
}

/* The second round reads the plan from the cache, unless the first was too quick to be stored. */
static void test_search(void)
{
    static const Expected expected[] = {
        { PL_THREADS, PL_ORIGIN_MACHINE },
        { "from", ARGUMENT },
        { "limit", ARGUMENT },
        { "flag", ARGUMENT },
        { "*count", FIELD },
        { "len(name)", LENGTH },
        { "len(items)", LENGTH },
        { "sum(pair)", PL_ORIGIN_SUM },
        { "pair[1]", FIELD },
        { "distance(from,to)", PL_ORIGIN_DISTANCE },
        { "distance(job.begin,job.end)", FIELD | PL_ORIGIN_DISTANCE },
        { "type(shape)", PL_ORIGIN_TYPE },
        { "shape.radius", FIELD },
        { "*job.owned", FIELD },
        { "job.rows", FIELD | UNION },
        { "job.as.box.width", FIELD },
        { "job.as.level", FIELD },
        { "((Settings *)opaque).depth", FIELD | CAST },
        { "::backlog", GLOBAL },
        { "len(::settings.title)", GLOBAL | FIELD | LENGTH },
    };
    for (int round = 0; round < 2; round++) {
        g_autoptr(PlFeaturePlan) plan = plan_with(NULL, 0);
        assert_origins(plan, expected, G_N_ELEMENTS(expected));
    }
}

static void test_paths(void)
{
    static const Expected asked[] = {
        { "job->rows", FIELD | UNION },
        { "len(job.text)", FIELD | UNION | LENGTH },
        { "count[2]", FIELD },
        { "len((char *)opaque)", FIELD | CAST | LENGTH },
        { "((Settings *)job.text).depth", FIELD | CAST | UNION },
        { "distance(from,::backlog)", GLOBAL | PL_ORIGIN_DISTANCE },
    };
    g_autoptr(PlFeaturePlan) plan = plan_with(asked, G_N_ELEMENTS(asked));
    assert_origins(plan, asked, G_N_ELEMENTS(asked));
}

/* So a recording gives the same laws as the table that is exported from it. No name shows a union. */
static void test_names_agree(void)
{
    g_autoptr(PlFeaturePlan) plan = plan_with(NULL, 0);
    g_assert_cmpuint(plan->features->len, >, 20);
    for (guint i = 0; i < plan->features->len; i++) {
        const PlFeature *feature = plan->features->pdata[i];
        assert_origins(
            plan,
            &(Expected){ feature->name, pl_guess_feature(feature->name).origin | (feature->origin & UNION) },
            1);
    }
}

int main(int argc, char **argv)
{
    /* G_TEST_OPTION_ISOLATE_DIRS would do this, but it leaks, which the sanitizer reports. */
    g_autofree char *folder = g_dir_make_tmp("origins-XXXXXX", NULL);
    g_setenv("XDG_CACHE_HOME", folder, TRUE);
    g_test_init(&argc, &argv, NULL);
    g_autofree char *path = g_build_filename(folder, "origins.so", NULL);
    g_autofree char *source = g_build_filename(PL_TEST_DATA, "origins.cc", NULL);
    char *command[] = { "g++", "-g", "-shared", "-fPIC", source, "-o", path, NULL };
    g_spawn_sync(NULL, command, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL, NULL, NULL);
    g_autoptr(GError) error = NULL;
    binary = pl_binary_open(path, &error);
    g_assert_no_error(error);

    g_test_add_func("/origins/search", test_search);
    g_test_add_func("/origins/paths", test_paths);
    g_test_add_func("/origins/names-agree", test_names_agree);
    int status = g_test_run();
    pl_binary_free(binary);
    g_spawn_sync(NULL, (char *[]){ "rm", "-r", folder, NULL }, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL,
                 NULL, NULL, NULL);
    return status;
}
