#include "data/fleet/libcurl.h"

#include "base/error.h"

#include <dlfcn.h>

const PlLibcurl *pl_libcurl(GError **error)
{
    static PlLibcurl curl;
    if (curl.init)
        return &curl;
    void *library = dlopen("libcurl.so.4", RTLD_LAZY);
    if (!library) {
        pl_fail(error, "ClickHouse is reached through libcurl, which cannot be loaded (%s); install libcurl4",
                dlerror());
        return NULL;
    }
    curl = (PlLibcurl){ dlsym(library, "curl_global_init"),   dlsym(library, "curl_easy_init"),
                        dlsym(library, "curl_easy_setopt"),   dlsym(library, "curl_easy_perform"),
                        dlsym(library, "curl_easy_getinfo"),  dlsym(library, "curl_easy_strerror"),
                        dlsym(library, "curl_easy_cleanup"),  dlsym(library, "curl_slist_append"),
                        dlsym(library, "curl_slist_free_all") };
    curl.global_init(CURL_GLOBAL_DEFAULT);
    return &curl;
}
