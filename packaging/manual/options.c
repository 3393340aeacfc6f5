#include "capture/record/metric_names.h"
#include "manual.h"

GPtrArray *pl_options_of(const PlCommand *command)
{
    static const GOptionEntry help[] = {
        { "help", 'h', 0, G_OPTION_ARG_NONE, NULL, "List the options", NULL },
        { 0 },
    };
    const GOptionEntry *sets[] = { command->options, command->more_options, command->last_options, help };
    GPtrArray *options = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(sets); i++)
        for (const GOptionEntry *option = sets[i]; option && option->long_name; option++)
            if (!(option->flags & G_OPTION_FLAG_HIDDEN))
                g_ptr_array_add(options, (gpointer)option);
    return options;
}

char *pl_option_words(const GOptionEntry *option, const char *separator)
{
    const char *value = option->arg_description ? option->arg_description : "";
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    if (g_str_has_prefix(value, "METRIC"))
        for (PlMetric metric = 0; metric < PL_METRIC_COUNT; metric++)
            g_strv_builder_add(builder, pl_metric_name(metric));
    g_auto(GStrv) choices = g_strsplit(value, "|", -1);
    for (char **choice = choices; *choice; choice++)
        if (g_ascii_islower(**choice))
            g_strv_builder_add(builder, *choice);
    g_auto(GStrv) words = g_strv_builder_end(builder);
    return *words ? g_strjoinv(separator, words) : NULL;
}
