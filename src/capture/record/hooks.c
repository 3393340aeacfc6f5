#include "capture/record/hooks.h"

#include "guest/wire/metric.h"

#include <string.h>

#define ALWAYS 0
#define LOCKS (PL_METRIC_BIT(PL_METRIC_LOCK_WAIT) | PL_METRIC_BIT(PL_METRIC_LOCK_HOLD))
#define LIBC "libc.so."
#define LOADER "ld-linux"
#define ANY ""

static const struct {
    PlHook hook;
    guint32 metrics;
    const char *soname; /* its start */
    const char *names;
} hooks[] = {
    { PL_HOOK_LOADER, ALWAYS, LOADER, "_dl_debug_state" },
    { PL_HOOK_FIND_OBJECT, ALWAYS, LIBC, "_dl_find_object" },
    { PL_HOOK_SIGACTION, ALWAYS, LIBC, "sigaction" },
    { PL_HOOK_FORK, ALWAYS, LIBC, "_Fork" },
    { PL_HOOK_EXECVE, ALWAYS, LIBC, "execve" },
    { PL_HOOK_FEXECVE, ALWAYS, LIBC, "fexecve" },
    { PL_HOOK_EXECVEAT, ALWAYS, LIBC, "execveat" },
    { PL_HOOK_EXIT, ALWAYS, LIBC, "_exit" },
    { PL_HOOK_NEW_EPOCH, ALWAYS, LIBC,
      "pthread_sigmask mmap munmap mremap mprotect pkey_mprotect pkey_set madvise brk shmat shmdt ftruncate "
      "truncate" },
    { PL_HOOK_PRCTL, ALWAYS, LIBC, "prctl" },
    { PL_HOOK_SYSCALL, ALWAYS, LIBC, "syscall" },
    { PL_HOOK_ASKS_CALLER, ALWAYS, LIBC, "dlopen dlmopen dlsym dlvsym dl_iterate_phdr" },
    { PL_HOOK_BLOCK, PL_METRIC_BIT(PL_METRIC_BLOCKS), ANY, "__sanitizer_cov_trace_pc" },
    { PL_HOOK_LOCK, LOCKS, LIBC,
      "pthread_mutex_lock pthread_mutex_trylock pthread_mutex_timedlock pthread_mutex_clocklock "
      "pthread_rwlock_rdlock pthread_rwlock_tryrdlock pthread_rwlock_timedrdlock pthread_rwlock_clockrdlock "
      "pthread_rwlock_wrlock pthread_rwlock_trywrlock pthread_rwlock_timedwrlock "
      "pthread_rwlock_clockwrlock" },
    { PL_HOOK_UNLOCK, LOCKS, LIBC, "pthread_mutex_unlock pthread_rwlock_unlock" },
    { PL_HOOK_CONDITION_WAIT, LOCKS, LIBC,
      "pthread_cond_wait pthread_cond_timedwait pthread_cond_clockwait" },
    { PL_HOOK_READ, ALWAYS, LIBC,
      "read pread64 readv preadv preadv2 recv recvfrom recvmsg __read_nocancel __pread64_nocancel" },
    { PL_HOOK_IO, PL_METRIC_BIT(PL_METRIC_IO), LIBC,
      "write pwrite64 writev pwritev pwritev2 send sendto sendmsg sendfile splice copy_file_range "
      "__write_nocancel" },
};

const char *const pl_hooks_lookup_names[PL_LOOKUP_COUNT] = {
    [PL_LOOKUP_FIND_OBJECT] = "_dl_find_object", [PL_LOOKUP_ITERATE] = "dl_iterate_phdr"
};

static void add_hook(GArray *targets, const PlBinary *binary, const PlSymbol *symbol, PlHook hook)
{
    for (guint i = 0; i < targets->len; i++) {
        PlTarget *target = &g_array_index(targets, PlTarget, i);
        if (target->code.start == symbol->address && !target->refusal) {
            target->hook = hook;
            return;
        }
    }
    PlTarget target = { .code = { symbol->address, symbol->address + symbol->size },
                        .site = PL_NO_SITE,
                        .hook = hook,
                        .refusal = binary->hazard };
    g_array_append_val(targets, target);
}

static void want(GHashTable *wanted, const char *names, PlHook hook)
{
    g_autofree char **each = g_strsplit(names, " ", -1);
    for (char **name = each; *name; name++)
        g_hash_table_insert(wanted, *name, GUINT_TO_POINTER(hook));
}

static void want_allocators(GHashTable *wanted)
{
    PlHook fixed = PL_HOOK_ALLOC_FIXED;
    PL_EACH_LANGUAGE (language) {
        for (const PlAllocator *each = language->allocators; each && each->names; each++)
            want(wanted, each->names, each->hook);
        for (const guint32 *size = language->fixed_sizes; size && *size; size++)
            g_hash_table_insert(wanted, g_strdup_printf("%s%u", language->fixed_allocator, *size),
                                GUINT_TO_POINTER(fixed++));
    }
}

void pl_hooks_fixed_sizes(guint32 sizes[PL_MAX_FIXED_SIZES])
{
    guint count = 0;
    PL_EACH_LANGUAGE (language) {
        for (const guint32 *size = language->fixed_sizes; size && *size; size++) {
            g_assert(count < PL_MAX_FIXED_SIZES);
            sizes[count++] = *size;
        }
    }
}

void pl_hooks_add(const PlBinary *binary, guint32 metrics, const PlInterpreter *interpreter,
                  gboolean is_attached, GArray *targets)
{
    g_autoptr(GHashTable) wanted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (g_str_has_prefix(binary->soname, LOADER))
        metrics = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(hooks); i++)
        if ((!hooks[i].metrics || hooks[i].metrics & metrics) &&
            g_str_has_prefix(binary->soname, hooks[i].soname))
            want(wanted, hooks[i].names, hooks[i].hook);
    if (is_attached && g_str_has_prefix(binary->soname, LIBC))
        want(wanted, pl_hooks_lookup_names[PL_LOOKUP_ITERATE], PL_HOOK_ITERATE);
    if (metrics & PL_METRIC_BIT(PL_METRIC_ALLOC))
        want_allocators(wanted);
    if (interpreter)
        want(wanted, interpreter->start_up, PL_HOOK_INTERPRETER + interpreter->id);
    for (guint i = 0; g_hash_table_size(wanted) && i < binary->functions->len; i++) {
        const PlSymbol *symbol = &g_array_index(binary->functions, PlSymbol, i);
        PlHook hook = GPOINTER_TO_UINT(g_hash_table_lookup(wanted, symbol->name));
        if (hook && !symbol->is_indirect)
            add_hook(targets, binary, symbol, hook);
    }
}

void pl_hooks_find_lookup_slots(const PlBinary *binary, PlPlan *plan)
{
    guint counts[PL_LOOKUP_COUNT] = { 0 };
    GHashTableIter each;
    g_hash_table_iter_init(&each, binary->slots);
    for (gpointer address, slot; g_hash_table_iter_next(&each, &address, &slot);)
        for (PlLookup lookup = 0; lookup < PL_LOOKUP_COUNT; lookup++)
            if (counts[lookup] < PL_SLOTS_PER_LOOKUP &&
                g_str_equal(((const PlSlot *)slot)->symbol, pl_hooks_lookup_names[lookup]))
                plan->lookup_slots[lookup][counts[lookup]++] = GPOINTER_TO_SIZE(address);
}

guint64 pl_hooks_thread_count(const PlBinary *binary)
{
    const PlSymbol *count = g_str_has_prefix(binary->soname, LIBC)
                                ? pl_symbols_named(binary->variables, "__nptl_nthreads")
                                : NULL;
    return count ? count->address : 0;
}

guint64 pl_hooks_libunwind_get_cfa(const PlBinary *binary)
{
    const PlSymbol *getter = pl_symbols_named(binary->functions, "__libunwind_Unwind_GetCFA");
    return getter ? getter->address : 0;
}
