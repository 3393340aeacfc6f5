/* verdict.h: the result of a check, as text, Markdown and JUnit XML. The caller frees each result. */
#pragma once

#include "analysis/check/check.h"

char *pl_check_text(const PlCheck *check);
/** A summary for a pull request. */
char *pl_check_markdown(const PlCheck *check);
/** JUnit XML, with a test case for each contract of the law file at @path. */
char *pl_check_junit(const PlCheck *check, const char *path);
