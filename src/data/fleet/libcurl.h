/* libcurl.h: loads libcurl on demand. With the thirty libraries that it needs, it would slow every start. */
#pragma once

#include <curl/curl.h>
#include <glib.h>

typedef struct {
    __typeof__(curl_global_init) *global_init;
    __typeof__(curl_easy_init) *init;
    CURLcode (*set)(CURL *, CURLoption, ...);
    __typeof__(curl_easy_perform) *perform;
    CURLcode (*get)(CURL *, CURLINFO, ...);
    __typeof__(curl_easy_strerror) *strerror;
    __typeof__(curl_easy_cleanup) *cleanup;
    __typeof__(curl_slist_append) *append;
    __typeof__(curl_slist_free_all) *free_list;
} PlLibcurl;

/** NULL if it is not installed. The first call must come before any other thread uses it. */
const PlLibcurl *pl_libcurl(GError **error);
