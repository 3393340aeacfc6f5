/* SPDX-License-Identifier: MIT */
#include "guest/php/bypass.h"

/* In other versions the engine keeps its observers differently. */
#if PHP_VERSION_ID >= 80200 && PHP_VERSION_ID < 80400

#include <Zend/Optimizer/zend_optimizer.h>
#include <Zend/zend_extensions.h>
#include <Zend/zend_observer.h>
#include <Zend/zend_system_id.h>
#include <Zend/zend_vm.h>

enum { MOST_NESTED_CALLS = 64, SLOTS_PER_OBSERVER = 2 };

static char *selected_endings;
static PlOnBypassed report;
static zend_op_array *(*next_compile_file)(zend_file_handle *file, int type);

static bool may_be_selected(const char *name, size_t length)
{
    for (const char *ending = selected_endings, *end; (end = strchr(ending, '\n')); ending = end + 1) {
        size_t size = end - ending;
        if (size <= length && zend_binary_strcasecmp(name + length - size, size, ending, size) == 0)
            return true;
    }
    return false;
}

static void use_usual_handler(zend_op *op)
{
    int observers = zend_observer_fcall_op_array_extension;
    zend_observer_fcall_op_array_extension = -1;
    zend_vm_set_opcode_handler(op);
    zend_observer_fcall_op_array_extension = observers;
}

/* Whether the call that @op prepares may be of a selected function. */
static bool may_call_selected(const zend_op *op)
{
    if (op->opcode == ZEND_NEW)
        return may_be_selected(ZEND_STRL(ZEND_CONSTRUCTOR_FUNC_NAME));
    if (op->opcode == ZEND_INIT_DYNAMIC_CALL || op->opcode == ZEND_INIT_USER_CALL || op->op2_type != IS_CONST)
        return true;
    const zval *name = RT_CONSTANT(op, op->op2);
    return Z_TYPE_P(name) != IS_STRING || may_be_selected(Z_STRVAL_P(name), Z_STRLEN_P(name));
}

/* Pairs each call with the instruction that prepared it. False if they do not pair up. */
static bool pair_calls(const zend_op_array *code, bool rewrites)
{
    const zend_op *prepared[MOST_NESTED_CALLS];
    size_t depth = 0;
    for (zend_op *op = code->opcodes; op < code->opcodes + code->last; op++) {
        switch (op->opcode) {
        case ZEND_INIT_FCALL:
        case ZEND_INIT_FCALL_BY_NAME:
        case ZEND_INIT_NS_FCALL_BY_NAME:
        case ZEND_INIT_METHOD_CALL:
        case ZEND_INIT_STATIC_METHOD_CALL:
        case ZEND_INIT_DYNAMIC_CALL:
        case ZEND_INIT_USER_CALL:
        case ZEND_NEW:
            if (depth == MOST_NESTED_CALLS)
                return false;
            prepared[depth++] = op;
            break;
        case ZEND_DO_FCALL:
        case ZEND_DO_ICALL:
        case ZEND_DO_UCALL:
        case ZEND_DO_FCALL_BY_NAME:
        case ZEND_CALLABLE_CONVERT:
            if (!depth--)
                return false;
            if (rewrites && !may_call_selected(prepared[depth]))
                use_usual_handler(op);
            break;
        default:
            break;
        }
    }
    return depth == 0;
}

/* A function that is seen to begin must be seen to return. The code of a trait's method can run under any
 * name, and files and closures get their names from us. */
static bool is_surely_unselected(const zend_op_array *code)
{
    return code->function_name && !(code->fn_flags & (ZEND_ACC_CLOSURE | ZEND_ACC_TRAIT_CLONE)) &&
           !(code->scope && code->scope->ce_flags & ZEND_ACC_TRAIT) &&
           !may_be_selected(ZSTR_VAL(code->function_name), ZSTR_LEN(code->function_name));
}

static void bypass_in_code(const zend_op_array *code)
{
    /* Code in opcache's shared memory has no count of references, and is not ours to write to. */
    if (!code->refcount || !(code->fn_flags & ZEND_ACC_DONE_PASS_TWO))
        return;
    if (pair_calls(code, false))
        pair_calls(code, true);
    if (is_surely_unselected(code)) {
        report((const zend_function *)code);
        for (zend_op *op = code->opcodes; op < code->opcodes + code->last; op++)
            if (op->opcode == ZEND_RETURN)
                use_usual_handler(op);
    }
    for (uint32_t i = 0; i < code->num_dynamic_func_defs; i++)
        bypass_in_code(code->dynamic_func_defs[i]);
}

static void bypass_in_functions(const HashTable *functions, uint32_t first, const zend_class_entry *scope)
{
    for (uint32_t i = first; i < functions->nNumUsed; i++) {
        const zval *entry = &functions->arData[i].val;
        const zend_function *function = Z_TYPE_P(entry) == IS_PTR ? Z_PTR_P(entry) : NULL;
        if (function && function->type == ZEND_USER_FUNCTION && function->common.scope == scope)
            bypass_in_code(&function->op_array);
    }
}

static void bypass_in_classes(const HashTable *classes, uint32_t first)
{
    for (uint32_t i = first; i < classes->nNumUsed; i++) {
        const zval *entry = &classes->arData[i].val;
        if (Z_TYPE_P(entry) == IS_PTR)
            bypass_in_functions(&Z_CE_P(entry)->function_table, 0, Z_CE_P(entry));
    }
}

/* A debugger or a tracer that observes too must still see every call. */
static bool is_only_observer(void)
{
    return zend_op_array_extension_handles == zend_observer_fcall_op_array_extension + SLOTS_PER_OBSERVER;
}

static zend_op_array *compile_and_bypass(zend_file_handle *file, int type)
{
    uint32_t functions = CG(function_table)->nNumUsed, classes = CG(class_table)->nNumUsed;
    zend_op_array *code = next_compile_file(file, type);
    if (code && is_only_observer()) {
        bypass_in_code(code);
        bypass_in_functions(CG(function_table), functions, NULL);
        bypass_in_classes(CG(class_table), classes);
    }
    return code;
}

/* opcache's optimiser chooses the handlers afresh. */
static void after_optimiser(zend_script *script, void *context)
{
    (void)context;
    if (!is_only_observer())
        return;
    bypass_in_code(&script->main_op_array);
    bypass_in_functions(&script->function_table, 0, NULL);
    bypass_in_classes(&script->class_table, 0);
}

void pl_php_bypass_start(const char *endings, PlOnBypassed on_bypassed)
{
    if (!*endings || !(selected_endings = strdup(endings)))
        return;
    report = on_bypassed;
    /* Code that opcache keeps in files suits this selection only. */
    zend_add_system_entropy("perflaw", "endings", selected_endings, strlen(selected_endings));
    zend_optimizer_register_pass(after_optimiser);
    next_compile_file = zend_compile_file;
    zend_compile_file = compile_and_bypass;
}

#else

void pl_php_bypass_start(const char *endings, PlOnBypassed on_bypassed)
{
    (void)endings;
    (void)on_bypassed;
}

#endif
