#include "base/cache.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_BYTES = 512 << 20, BLOCK_BYTES = 512 };

/* Plans from here are written into programs, so nobody else may have a hand in the folder, as they could
 * under `sudo -E`. NULL if it cannot be used. */
static char *folder_path(void)
{
    g_autofree char *folder = g_build_filename(g_get_user_cache_dir(), "perflaw", NULL);
    struct stat status;
    if (stat(g_get_user_cache_dir(), &status) == 0
            ? status.st_uid == geteuid() || status.st_mode & S_ISVTX
            : stat(g_get_home_dir(), &status) == 0 && status.st_uid == geteuid())
        g_mkdir_with_parents(folder, S_IRWXU);
    gboolean is_ours = lstat(folder, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
                       !(status.st_mode & (S_IWGRP | S_IWOTH));
    return is_ours ? g_steal_pointer(&folder) : NULL;
}

static char *entry_path(const char *key)
{
    g_autofree char *folder = folder_path();
    struct stat own;
    if (!folder || stat("/proc/self/exe", &own) != 0)
        return NULL;
    g_autofree char *whole_key =
        g_strdup_printf("%lx %lx.%lx %s", own.st_size, own.st_mtim.tv_sec, own.st_mtim.tv_nsec, key);
    g_autofree char *name = g_compute_checksum_for_string(G_CHECKSUM_SHA256, whole_key, -1);
    return g_build_filename(folder, name, NULL);
}

int pl_cache_open(const char *key)
{
    g_autofree char *path = entry_path(key);
    int descriptor = path ? open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW) : -1;
    struct stat status;
    if (descriptor < 0 || fstat(descriptor, &status) != 0 || status.st_uid != geteuid()) {
        if (descriptor >= 0)
            close(descriptor);
        return -1;
    }
    futimens(descriptor, NULL);
    return descriptor;
}

typedef struct {
    char *path;
    gint64 used_at, bytes;
} Entry;

static void entry_clear(gpointer entry)
{
    g_free(((Entry *)entry)->path);
}

static int latest_first(gconstpointer left, gconstpointer right)
{
    const Entry *a = left, *b = right;
    return (a->used_at < b->used_at) - (a->used_at > b->used_at);
}

static void evict(const char *folder)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(Entry));
    g_array_set_clear_func(entries, entry_clear);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        struct stat status = { 0 };
        Entry entry = { g_build_filename(folder, name, NULL), 0, 0 };
        lstat(entry.path, &status);
        entry.used_at = status.st_mtime;
        entry.bytes = status.st_blocks * BLOCK_BYTES;
        g_array_append_val(entries, entry);
    }
    g_array_sort(entries, latest_first);
    gint64 bytes = 0;
    for (guint i = 0; i < entries->len; i++)
        if ((bytes += g_array_index(entries, Entry, i).bytes) > MOST_BYTES)
            g_unlink(g_array_index(entries, Entry, i).path);
}

void pl_cache_write(const char *key, gboolean (*write)(int descriptor, gpointer data), gpointer data)
{
    static gboolean has_evicted;
    struct rlimit limit; /* Past it, a write would raise a signal. */
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur != RLIM_INFINITY)
        return;
    g_autofree char *path = entry_path(key), *temporary = path ? g_strconcat(path, ".XXXXXX", NULL) : NULL;
    int descriptor = path ? g_mkstemp_full(temporary, O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR) : -1;
    if (descriptor < 0)
        return;
    if (!has_evicted) {
        g_autofree char *folder = g_path_get_dirname(path);
        evict(folder);
        has_evicted = TRUE;
    }
    gboolean is_written = write(descriptor, data);
    if (close(descriptor) != 0 || !is_written || g_rename(temporary, path) != 0)
        g_unlink(temporary);
}

static char *digest_of(GVariant *value)
{
    return g_compute_checksum_for_data(G_CHECKSUM_MD5, g_variant_get_data(value), g_variant_get_size(value));
}

GVariant *pl_cache_get(const char *key, const char *type)
{
    int descriptor = pl_cache_open(key);
    if (descriptor < 0)
        return NULL;
    g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(descriptor, FALSE, NULL);
    close(descriptor);
    g_autoptr(GBytes) bytes = file ? g_mapped_file_get_bytes(file) : g_bytes_new(NULL, 0);
    g_autoptr(GVariant) entry =
        g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE("(sv)"), bytes, FALSE));
    g_autoptr(GVariant) value = NULL;
    g_autofree char *stored = NULL;
    g_variant_get(entry, "(sv)", &stored, &value);
    g_autofree char *digest = g_variant_is_of_type(value, G_VARIANT_TYPE(type)) ? digest_of(value) : NULL;
    return g_strcmp0(stored, digest) == 0 ? g_steal_pointer(&value) : NULL;
}

static gboolean write_variant(int descriptor, gpointer entry)
{
    return write(descriptor, g_variant_get_data(entry), g_variant_get_size(entry)) ==
           (ssize_t)g_variant_get_size(entry);
}

void pl_cache_put(const char *key, GVariant *value)
{
    g_autofree char *digest = digest_of(value);
    g_autoptr(GVariant) entry = g_variant_ref_sink(g_variant_new("(sv)", digest, value));
    pl_cache_write(key, write_variant, entry);
}
