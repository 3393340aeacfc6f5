/* SPDX-License-Identifier: MIT
 * Reports PHP's calls to the agent, through the Zend Observer API. The agent loads this file itself, and it
 * registers no module, so no setting, variable or list of extensions shows it to the program. */
#include "guest/php/arguments.h"
#include "guest/php/bypass.h"
#include "guest/php/stacks.h"

#include <Zend/zend_extensions.h>
#include <Zend/zend_observer.h>

static const PlAgent *agent;
static int script_slot, builtin_slot;

/* The engine gives each function a cache, in which we keep its site. Before 8.2 only a script's have one. */
static void **site_of(const zend_function *function)
{
    return &ZEND_OP_ARRAY_EXTENSION(&function->op_array,
                                    ZEND_USER_CODE(function->type) ? script_slot : builtin_slot);
}

static void begin(zend_execute_data *frame, uint32_t site)
{
    const PlOpenCall *top = pl_php_top();
    uint32_t caller = top ? top->site : 0;
    PlOpenCall *call = pl_php_push();
    if (!call)
        return;
    *call = (PlOpenCall){ frame, agent->begin(site, caller), site };
    if (call->id && agent->api->pause(call->id)) {
        pl_php_read_arguments(agent->api, call->id, frame);
        agent->api->resume(call->id);
    }
}

static void on_begin(zend_execute_data *frame)
{
    begin(frame, (uintptr_t)*site_of(frame->func));
}

/* An instruction that has read a property through its hook enters the hook directly from then on, and tells
 * no observer. It does not if its cache is empty, as at its first run. */
static void keep_hook_observed(const zend_execute_data *frame)
{
#if PHP_VERSION_ID >= 80400
    const zend_execute_data *reader = frame->func->common.prop_info ? frame->prev_execute_data : NULL;
    const zend_op *op = reader && reader->func && ZEND_USER_CODE(reader->func->type) ? reader->opline : NULL;
    if (op && (op->opcode == ZEND_FETCH_OBJ_R || op->opcode == ZEND_FETCH_OBJ_FUNC_ARG) &&
        op->op2_type == IS_CONST)
        reader->run_time_cache[op->extended_value / sizeof(void *)] = NULL;
#else
    (void)frame;
#endif
}

static void on_end(zend_execute_data *frame, zval *result)
{
    (void)result;
    uint64_t id = pl_php_pop(frame);
    if (id)
        agent->api->end(id);
    keep_hook_observed(frame);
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
    uint32_t site = is_main || function->common.function_name ? find_site(function) : 0;
    if (!site)
        return (zend_observer_fcall_handlers){ NULL, NULL };
    *site_of(function) = (void *)(uintptr_t)site;
    return (zend_observer_fcall_handlers){ on_begin, on_end };
}

#if PHP_VERSION_ID < 80200
static void (*next_execute_builtin)(zend_execute_data *frame, zval *result);
static HashTable builtin_sites;

/* By the addresses of its name and class, which last as long as the process, unless it is a trampoline. */
static uint32_t builtin_site(const zend_function *function)
{
    const void *key[] = { function->common.function_name, function->common.scope };
    if (!key[0] || function->common.fn_flags & ZEND_ACC_CALL_VIA_TRAMPOLINE)
        return 0;
    zval found, *site = zend_hash_str_find(&builtin_sites, (const char *)key, sizeof key);
    if (!site) {
        ZVAL_LONG(&found, find_site(function));
        site = zend_hash_str_add_new(&builtin_sites, (const char *)key, sizeof key, &found);
    }
    return Z_LVAL_P(site);
}

static void execute_builtin(zend_execute_data *frame, zval *result)
{
    uint32_t site = builtin_site(frame->func);
    if (site)
        begin(frame, site);
    next_execute_builtin(frame, result);
    if (site)
        on_end(frame, result);
}
#endif

/* Observers hear of built-in functions from 8.2 on, and those have a cache of their own layout from 8.4 on.
 */
static void observe_builtins(void)
{
#if PHP_VERSION_ID < 80200
    zend_hash_init(&builtin_sites, 0, NULL, NULL, true);
    next_execute_builtin = zend_execute_internal ? zend_execute_internal : execute_internal;
    zend_execute_internal = execute_builtin;
#elif PHP_VERSION_ID < 80400
    builtin_slot = script_slot;
#else
    builtin_slot = zend_get_internal_function_extension_handle("perflaw");
#endif
}

/* The first members of a module are the same in every version of PHP, and say whether the rest is. */
static bool fits_engine(void)
{
    const zend_module_entry *core = zend_hash_str_find_ptr(&module_registry, ZEND_STRL("core"));
    return core && core->size == sizeof *core && core->zend_api == ZEND_MODULE_API_NO &&
           strcmp(core->build_id, ZEND_MODULE_BUILD_ID) == 0;
}

__attribute__((visibility("default"))) const char *perflaw_extension_start(const PlAgent *given)
{
    if (given->version != PL_EXTENSION_VERSION || !fits_engine())
        return "perflaw-php.so does not fit this PHP; build perflaw with the php-dev of that version";
    agent = given;
    script_slot = zend_get_op_array_extension_handle("perflaw");
    observe_builtins();
    pl_php_stacks_start(agent->api);
    pl_php_bypass_start(agent->endings, on_bypassed);
    zend_observer_fcall_register(on_first_call);
    return NULL;
}
