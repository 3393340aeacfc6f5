#include "base/save.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <signal.h>
#include <sys/wait.h>

enum { PRIVATE_MODE = 0640, CONTENT_BYTES = 1 << 20 };

static gboolean can_link;
static int signal_at_rename;

/* These two stand before the C library's. */
int linkat(int fromfd, const char *from, int tofd, const char *to, int flags)
{
    errno = EPERM;
    return can_link ? ((__typeof__(linkat) *)dlsym(RTLD_NEXT, "linkat"))(fromfd, from, tofd, to, flags) : -1;
}

int rename(const char *old, const char *new)
{
    if (signal_at_rename)
        raise(signal_at_rename);
    return renameat(AT_FDCWD, old, AT_FDCWD, new);
}

typedef struct {
    char *folder, *path, *new_text;
} Scene;

static void set_up(Scene *scene, gconstpointer links)
{
    can_link = GPOINTER_TO_INT(links);
    scene->folder = g_dir_make_tmp("test-save-XXXXXX", NULL);
    scene->path = g_build_filename(scene->folder, "out.csv", NULL);
    scene->new_text = g_strnfill(CONTENT_BYTES, 'x');
    g_assert_true(g_file_set_contents(scene->path, "old", -1, NULL));
    g_assert_cmpint(g_chmod(scene->path, PRIVATE_MODE), ==, 0);
}

/* The folder can be removed only if no other file is left in it. */
static void tear_down(Scene *scene, G_GNUC_UNUSED gconstpointer links)
{
    g_assert_cmpint(g_remove(scene->path), ==, 0);
    g_assert_cmpint(g_rmdir(scene->folder), ==, 0);
    g_free(scene->folder);
    g_free(scene->path);
    g_free(scene->new_text);
}

static void expect_file(const Scene *scene, const char *expected)
{
    g_autofree char *text = NULL;
    g_assert_true(g_file_get_contents(scene->path, &text, NULL, NULL));
    g_assert_true(g_str_equal(text, expected));
    GStatBuf status;
    g_assert_cmpint(g_stat(scene->path, &status), ==, 0);
    g_assert_cmpint(status.st_mode & ACCESSPERMS, ==, PRIVATE_MODE);
}

static gboolean write_half(FILE *out, gconstpointer signal_number, G_GNUC_UNUSED GError **error)
{
    fputs("half", out);
    fflush(out);
    return raise(*(const int *)signal_number) == 0;
}

static void save_until_killed(const Scene *scene, int signal_number, gboolean at_rename)
{
    pid_t child = fork();
    if (child == 0) {
        signal(signal_number, SIG_DFL);
        signal_at_rename = at_rename ? signal_number : 0;
        _exit(at_rename ? pl_save_text(scene->path, scene->new_text, NULL)
                        : pl_save(scene->path, write_half, &signal_number, NULL));
    }
    int status = 0;
    g_assert_cmpint(waitpid(child, &status, 0), ==, child);
    g_assert_true(WIFSIGNALED(status) && WTERMSIG(status) == signal_number);
}

static void test_replaces(Scene *scene, G_GNUC_UNUSED gconstpointer links)
{
    g_assert_true(pl_save_text(scene->path, scene->new_text, NULL));
    expect_file(scene, scene->new_text);
}

static void test_killed_while_writing(Scene *scene, G_GNUC_UNUSED gconstpointer links)
{
    save_until_killed(scene, SIGINT, FALSE);
    save_until_killed(scene, SIGTERM, FALSE);
    save_until_killed(scene, SIGKILL, FALSE);
    expect_file(scene, "old");
}

static void test_killed_while_renaming(Scene *scene, G_GNUC_UNUSED gconstpointer links)
{
    save_until_killed(scene, SIGINT, TRUE);
    save_until_killed(scene, SIGTERM, TRUE);
    expect_file(scene, scene->new_text);
}

static void add(const char *name, void (*test)(Scene *, gconstpointer))
{
    for (int links = 0; links < 2; links++) {
        g_autofree char *path = g_strdup_printf("/save/%s/%s", links ? "by-link" : "by-copy", name);
        g_test_add(path, Scene, GINT_TO_POINTER(links), set_up, test, tear_down);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    add("replaces", test_replaces);
    add("killed-while-writing", test_killed_while_writing);
    add("killed-while-renaming", test_killed_while_renaming);
    return g_test_run();
}
