/* SPDX-License-Identifier: MIT
 * The library of guest/wire/copies.h. gcc and clang find and read their input with open() and stat() alone.
 */
#include "guest/wire/copies.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *copy_or_original(const char *path, char copy[PATH_MAX])
{
    int earlier_errno = errno;
    const char *folder = getenv(PL_COPIES_VARIABLE);
    struct stat status;
    if (folder && fstatat(AT_FDCWD, path, &status, 0) == 0 &&
        snprintf(copy, PATH_MAX, PL_COPY_PATH, folder, status.st_dev, status.st_ino) < PATH_MAX &&
        access(copy, R_OK) == 0)
        path = copy;
    errno = earlier_errno;
    return path;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, bugprone-reserved-identifier) */
int open(const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    mode_t mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    char copy[PATH_MAX];
    return openat(AT_FDCWD, (flags & O_ACCMODE) == O_RDONLY ? copy_or_original(path, copy) : path, flags,
                  mode);
}

int open64(const char *path, int flags, ...) __attribute__((alias("open")));

int stat(const char *path, struct stat *status)
{
    char copy[PATH_MAX];
    return fstatat(AT_FDCWD, copy_or_original(path, copy), status, 0);
}

int stat64(const char *path, struct stat64 *status)
{
    return stat(path, (struct stat *)status);
}

/* What compilers call that were built against a glibc before 2.33. */
int __xstat(int version, const char *path, struct stat *status)
{
    (void)version;
    return stat(path, status);
}

int __xstat64(int version, const char *path, struct stat *status) __attribute__((alias("__xstat")));
/* NOLINTEND(readability-inconsistent-declaration-parameter-name, bugprone-reserved-identifier) */
