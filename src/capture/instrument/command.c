#include "capture/instrument/command.h"

#include <libiberty/libiberty.h>
#include <string.h>

#define GLOBS(...) ((const char *const[]){ __VA_ARGS__, NULL })

static gboolean is_among(const char *word, const char *const *globs)
{
    while (*globs && !g_pattern_match_simple(*globs, word))
        globs++;
    return *globs != NULL;
}

/* The words that the option at @word takes up, with its value. */
static guint width_of(char *const *word)
{
    return word[1] &&
                   is_among(*word, GLOBS("-o", "-x", "-I", "-D", "-U", "-L", "-l", "-T", "-u", "-z", "-B",
                                         "-MF", "-MT", "-MQ", "-MJ", "-include", "-include-pch", "-imacros",
                                         "-isystem", "-iquote", "-idirafter", "-isysroot", "-Xclang",
                                         "-Xlinker", "-Xassembler", "-Xpreprocessor", "--param", "--sysroot",
                                         "-target", "-aux-info", "-dumpbase", "-dumpdir", "--output"))
               ? 2
               : 1;
}

static gboolean is_source(const char *word, const char *language)
{
    if (*word == '-')
        return FALSE;
    return g_str_equal(language, "none")
               ? is_among(word, GLOBS("*.c", "*.cc", "*.cpp", "*.cxx", "*.c++", "*.cp", "*.C", "*.CPP"))
               : is_among(language, GLOBS("c", "c++"));
}

static char **with_response_files(char **words)
{
    int count = (int)g_strv_length(words);
    char **expanded = words;
    expandargv(&count, &expanded);
    char **copy = g_strdupv(expanded);
    if (expanded != words)
        freeargv(expanded);
    return copy;
}

PlCompileCommand *pl_compile_command_new(char **words)
{
    PlCompileCommand *command = g_new(PlCompileCommand, 1);
    command->words = with_response_files(words);
    command->sources = g_array_new(FALSE, FALSE, sizeof(guint));
    const char *language = "none";
    gboolean compiles = TRUE;
    for (guint i = 1; command->words[i]; i += width_of(command->words + i)) {
        char **word = command->words + i;
        if (g_str_has_prefix(*word, "-x"))
            language = width_of(word) == 2 ? word[1] : *word + 2;
        compiles &= !is_among(*word, GLOBS("-E", "-M", "-MM", "-fsyntax-only", "-###", "-fpreprocessed"));
        if (is_source(*word, language) && g_file_test(*word, G_FILE_TEST_IS_REGULAR))
            g_array_append_val(command->sources, i);
    }
    if (!compiles)
        g_array_set_size(command->sources, 0);
    return command;
}

void pl_compile_command_free(PlCompileCommand *command)
{
    g_strfreev(command->words);
    g_array_unref(command->sources);
    g_free(command);
}

static gboolean has_source_at(const PlCompileCommand *command, guint place)
{
    for (guint i = 0; i < command->sources->len; i++)
        if (g_array_index(command->sources, guint, i) == place)
            return TRUE;
    return FALSE;
}

static void add_option(GStrvBuilder *builder, char *const *word)
{
    g_strv_builder_add_many(builder, word[0], width_of(word) == 2 ? word[1] : NULL, NULL);
}

char **pl_compile_command_inquiry(const PlCompileCommand *command, guint source, const char *stand_in)
{
    g_autoptr(GStrvBuilder) inquiry = g_strv_builder_new();
    for (guint i = 0; command->words[i]; i += width_of(command->words + i)) {
        if (i == source)
            g_strv_builder_add(inquiry, stand_in);
        else if (!has_source_at(command, i) &&
                 !is_among(command->words[i],
                           GLOBS("-o*", "--output*", "-c", "-S", "-M*", "-Wp,-M*", "-save-temps*")))
            add_option(inquiry, command->words + i);
    }
    g_strv_builder_add_many(inquiry, "-E", "-dM", "-v", "-w", NULL);
    return g_strv_builder_end(inquiry);
}

void pl_compile_command_add_parsing_options(const PlCompileCommand *command, GStrvBuilder *options)
{
    for (char **word = command->words + 1; *word; word += width_of(word)) {
        /* CMake names a precompiled header to clang in this way. */
        if (g_str_equal(*word, "-Xclang") && g_strcmp0(word[1], "-include") == 0 && word[2] && word[3])
            g_strv_builder_add_many(options, "-include", word[3], NULL);
        else if (is_among(*word, GLOBS("-I*", "-D*", "-U*", "-Wp,-D*", "-Wp,-U*", "-include", "-imacros",
                                       "-isystem*", "-iquote*", "-idirafter*", "-isysroot*", "--sysroot*",
                                       "-nostdinc*", "-stdlib=*", "-O", "-O?", "-Ofast", "-pthread", "-m32",
                                       "-march=*", "-msse*", "-mssse3", "-mavx", "-mavx2", "-mavx512*",
                                       "-mfma", "-mbmi*", "-maes", "-mpclmul", "-mpopcnt", "-f*signed-char",
                                       "-fshort-enums", "-fshort-wchar", "-fpack-struct*", "-fms-extensions",
                                       "-fno-exceptions", "-fno-rtti", "-ffreestanding", "-fPIC", "-fpic")))
            add_option(options, word);
    }
}
