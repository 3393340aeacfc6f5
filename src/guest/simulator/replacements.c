/* Functions that the linker puts in the place of Valgrind's, or of the agent's. */
#include "guest/agent/requests.h"
#include "guest/agent/runs.h"
#include "guest/simulator/contexts.h"

#include <sys/shm.h>
#include <unistd.h>

static PlExecObstacle find_obstacle(void)
{
    struct shmid_ds segment;
    if (pl_syscall(SYS_shmctl, pl_settings.segment, IPC_STAT, &segment))
        return PL_EXEC_WITHOUT_SEGMENT;
    char tool[PL_MAX_PATH] = "";
    pl_write_absolute_path(tool, sizeof tool, "");
    return pl_syscall(SYS_access, tool, X_OK) ? PL_EXEC_WITHOUT_AGENT_FILE : PL_EXEC_UNHINDERED;
}

/* Valgrind would refuse to execute a program that it cannot follow, such as a setuid one. */
Bool __wrap_vgPlain_should_we_trace_this_child(const HChar *path, const HChar **arguments)
{
    (void)arguments;
    if (!pl_settings.run || pl_syscall(SYS_access, path, X_OK))
        return False;
    pl_contexts_publish();
    pl_run_end(PL_RUN_REPLACED);
    return pl_request(PL_ASKS_TO_FOLLOW, path, find_obstacle());
}

/* The recorder reads symbols and debug information. Valgrind would take longer over them than many a program
 * runs, and gives up on DWARF that is newer than itself. */
ULong __wrap_vgPlain_di_notify_mmap(Addr address, Bool is_valgrinds, Int descriptor)
{
    (void)address, (void)is_valgrinds, (void)descriptor;
    return 0;
}

/* Valgrind checks its own intermediate code twice for each block, which is a sixth of translating it. */
void __wrap_sanityCheckIRSB(const IRSB *block, const HChar *caller, Bool is_flat, IRType word)
{
    (void)block, (void)caller, (void)is_flat, (void)word;
}

/* Valgrind makes a fork of every vfork. */
bool __wrap_pl_in_borrowed_memory(void)
{
    return false;
}
