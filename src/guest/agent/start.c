/* SPDX-License-Identifier: MIT
 * The agent's constructor. Linked with -z initfirst, it runs before every other one, libc's included. */
#include "guest/agent/environment.h"
#include "guest/agent/execs.h"
#include "guest/agent/faults.h"
#include "guest/agent/hooks.h"
#include "guest/agent/loader.h"
#include "guest/agent/patch.h"
#include "guest/agent/runs.h"
#include "guest/agent/thread.h"

__attribute__((constructor)) static void start(int argc, char **argv, char **environment)
{
    (void)argc;
    if (!pl_loader_init()) /* Only glibc passes arguments to constructors. */
        return;
    const char *name = pl_environment_session(environment);
    if (!name || !pl_session_join(name) || !pl_threads_init())
        return;
    pl_exec_arrive();
    pl_loader_update();
    pl_run_begin("", argv);
    if (pl_patch_has_hook(PL_HOOK_SIGACTION) && !pl_session->careful)
        pl_faults_init();
    if (pl_patch_has_hook(PL_HOOK_EXECVE))
        pl_environment_hide(environment);
    pl_hooks_calibrate();
}
