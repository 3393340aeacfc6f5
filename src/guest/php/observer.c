/* SPDX-License-Identifier: MIT
 * Reports PHP's calls to the agent, through the Zend Observer API. The agent loads this file itself, and it
 * registers no module, so no setting, variable or list of extensions shows it to the program. */
#include "guest/php/arguments.h"
#include "guest/php/bypass.h"
#include "guest/php/stacks.h"

#include <Zend/zend_extensions.h>
#include <Zend/zend_observer.h>

/* From 8.4 on, built-in functions have a cache of another layout. */
#define OBSERVES_BUILTINS (PHP_VERSION_ID >= 80200 && PHP_VERSION_ID < 80400)

static const PlAgent *agent;
static int cache_slot;

/* The engine gives each function a cache, emptied with every request, in which we keep its site. */
static void **site_of(const zend_function *function)
{
#if OBSERVES_BUILTINS
    return &ZEND_OP_ARRAY_EXTENSION(&function->common, cache_slot);
#else
    return &ZEND_OP_ARRAY_EXTENSION(&function->op_array, cache_slot);
#endif
}

static void on_begin(zend_execute_data *frame)
{
    const PlOpenCall *top = pl_php_top();
    uint32_t caller = top ? top->site : 0, site = (uintptr_t)*site_of(frame->func);
    PlOpenCall *call = pl_php_push();
    if (!call)
        return;
    *call = (PlOpenCall){ frame, agent->begin(site, caller), site };
    if (call->id && agent->api->pause(call->id)) {
        pl_php_read_arguments(agent->api, call->id, frame);
        agent->api->resume(call->id);
    }
}

static void on_end(zend_execute_data *frame, zval *result)
{
    (void)result;
    uint64_t id = pl_php_pop(frame);
    if (id)
        agent->api->end(id);
}

static void append(char *name, const char *part)
{
    size_t length = strlen(name), added = strnlen(part, PL_MAX_TEXT_BYTES - length);
    memcpy(name + length, part, added);
    name[length + added] = '\0';
}

static const char *file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static void append_qualified(char *name, const zend_function *function)
{
    if (function->common.scope) {
        append(name, ZSTR_VAL(function->common.scope->name));
        append(name, "::");
    }
    append(name, ZSTR_VAL(function->common.function_name));
}

static void on_bypassed(const zend_function *function)
{
    char name[PL_MAX_TEXT_BYTES + 1] = "";
    append_qualified(name, function);
    agent->mention(name);
}

static uint32_t find_site(const zend_function *function)
{
    char name[PL_MAX_TEXT_BYTES + 1] = "", location[PL_MAX_TEXT_BYTES + 1] = "", digits[MAX_LENGTH_OF_LONG];
    bool is_script = function->type == ZEND_USER_FUNCTION;
    if (is_script) {
        append(location, file_name(ZSTR_VAL(function->op_array.filename)));
        append(location, ":");
        append(location, zend_print_ulong_to_buf(digits + sizeof digits - 1, function->op_array.line_start));
    }
    const zend_string *own = function->common.function_name;
    if (!own) {
        append(name, "{main}");
    } else if (is_script && strchr(ZSTR_VAL(own), '{')) {
        append(name, "{closure:");
        append(name, location);
        append(name, "}");
    } else {
        append_qualified(name, function);
    }
    return agent->site(name, is_script ? PL_NAMED_SCRIPT : PL_NAMED_BUILTIN, own ? location : "");
}

/* The engine asks once a request for each function, and does not come to us again for those we decline. */
static zend_observer_fcall_handlers on_first_call(zend_execute_data *frame)
{
    const zend_function *function = frame->func;
    bool is_main = !function->common.function_name && !frame->prev_execute_data;
    if (is_main)
        pl_php_forget_calls();
    bool is_function =
        function->common.function_name && (OBSERVES_BUILTINS || function->type == ZEND_USER_FUNCTION);
    uint32_t site = is_main || is_function ? find_site(function) : 0;
    if (!site)
        return (zend_observer_fcall_handlers){ NULL, NULL };
    *site_of(function) = (void *)(uintptr_t)site;
    return (zend_observer_fcall_handlers){ on_begin, on_end };
}

/* The first members of a module are the same in every version of PHP, and say whether the rest is. */
static bool fits_engine(void)
{
    const zend_module_entry *core = zend_hash_str_find_ptr(&module_registry, ZEND_STRL("core"));
    return core && core->size == sizeof *core && core->zend_api == ZEND_MODULE_API_NO &&
           strcmp(core->build_id, ZEND_MODULE_BUILD_ID) == 0;
}

__attribute__((visibility("default"))) bool perflaw_extension_start(const PlAgent *given)
{
    if (given->version != PL_EXTENSION_VERSION || !fits_engine())
        return false;
    agent = given;
    cache_slot = zend_get_op_array_extension_handle("perflaw");
    pl_php_stacks_start(agent->api);
    pl_php_bypass_start(agent->endings, on_bypassed);
    zend_observer_fcall_register(on_first_call);
    return true;
}
