/* languages.h: one row for each language: how its process is recognised, what is loaded into it, how it
 * spells names, and what its types look like. */
#pragma once

#include "guest/wire/plan.h"

#include <glib.h>

/* Every list here ends in an empty element, and is NULL if the language has none. */

/** For a language whose functions are not machine code. guest/wire/extension.h tells the other side. */
typedef struct {
    const char *key; /**< The language in JSON. */
    PlExtensionId id;
    const char *start_up;    /**< A function that marks the interpreter, and takes at most six integers. */
    gboolean loads_after;    /**< The extension is loaded when that returns, and not at its entry. */
    const char *library;     /**< The start of the name of a library that launchers need, or NULL. */
    gboolean hides_runtime;  /**< Only a pattern with @ selects the interpreter's own functions. */
    gboolean samples_itself; /**< Its extension calls PlAgent.sample. */
    const char *extension;   /**< Its file, beside the agent's. */
    const char *build_package, *command_package;
    const char *command;                      /**< It runs a script that has no "#!" line, */
    const char *script_start, *script_suffix; /**< and that starts or is named so. */
    /* For `doctor` */
    const char *features, *example, *needs;
    const char *trial_script, *trial_option;
} PlInterpreter;

typedef struct {
    const char *from, *to;
} PlAbbreviation;

typedef struct {
    const char *const *mangled_prefixes;
    const PlAbbreviation *abbreviations; /**< Applied in order to a demangled name. */
    const char *const *scope_separators; /**< Those besides "::". */
    gboolean ignores_case;
} PlSpelling;

/** What a type of a standard library holds. library_types.c and rust_types.c in capture/inspect know the
 * layouts. */
typedef enum {
    PL_FAMILY_UNKNOWN,
    PL_FAMILY_STRING,
    PL_FAMILY_VIEW,
    PL_FAMILY_SPAN,
    PL_FAMILY_VECTOR,
    PL_FAMILY_DEQUE,
    PL_FAMILY_LIST,
    PL_FAMILY_FORWARD_LIST,
    PL_FAMILY_TREE,
    PL_FAMILY_TABLE,
    PL_FAMILY_OWNER,
    PL_FAMILY_UNIQUE_OWNER,
    PL_FAMILY_BORROWER,
    PL_FAMILY_ITERATOR,
    PL_FAMILY_ATOMIC,
    PL_FAMILY_OPTIONAL,
    PL_FAMILY_ARRAY,
    PL_FAMILY_ADAPTOR,
    PL_FAMILY_PAIR,    /**< Its fields are public. */
    PL_FAMILY_COUNTED, /**< One of its members is its length. */
    PL_FAMILY_HANDLE   /**< Nothing in it is worth reading, or sure to be alive. */
} PlTypeFamily;

typedef struct {
    const char *name; /**< Without its scope or its template arguments. */
    PlTypeFamily family;
    const char *member; /**< The one that has its length or its content, where the layout is not fixed. */
} PlLibraryType;

typedef struct {
    PlHook hook;       /**< Where the size is among the arguments. */
    const char *names; /**< With spaces between. */
} PlAllocator;

/** How to advise on the build of a compiled language. */
typedef struct {
    const char *mark; /**< A function that every program in the language has. */
    const char *debug_advice, *unoptimised, *optimise_advice, *no_inlining;
} PlToolchain;

typedef struct {
    const char *name;
    const PlToolchain *toolchain;     /**< NULL if C's advice will do. */
    const PlInterpreter *interpreter; /**< NULL if it is compiled: every process is probed for such code. */
    PlSpelling spelling;
    const char *const
        *library_scopes; /**< The namespaces of its standard library, whose fields are not read. */
    const PlLibraryType *library_types;
    const PlAllocator *allocators;
    const char
        *fixed_allocator; /**< With each of `fixed_sizes` after it, this names an allocator of that size. */
    const guint32 *fixed_sizes;
} PlLanguage;

extern const PlLanguage *const pl_languages[];

#define PL_EACH_LANGUAGE(language)                                                                           \
    for (const PlLanguage *const *row_ = pl_languages, *(language); ((language) = *row_); row_++)

/** The language that mangles names as @symbol is, or NULL. */
const PlLanguage *pl_language_of_symbol(const char *symbol);

/** The language of the script at @path, which has @first_line, or NULL. */
const PlLanguage *pl_language_of_script(const char *path, const char *first_line);

/** @name as patterns are matched: with "::" between scopes, and in lower case if that is all the same. */
char *pl_language_normal_name(const PlLanguage *language, const char *name);

/** What follows the last of the language's own separators in @name. */
const char *pl_language_unscoped(const PlLanguage *language, const char *name);

/** @name may be NULL. */
gboolean pl_language_has_library_scope(const PlLanguage *language, const char *name);

/** The library's type whose name is the first @length bytes of @name, or zeros. */
PlLibraryType pl_language_library_type(const PlLanguage *language, const char *name, size_t length);
