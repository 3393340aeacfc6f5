/* interval_pushing.h: `record --rotate --push URL`. A thread pushes each closed interval, and removes its
 * file once the engine has it. The recording never waits for the engine, and no failure of the engine ends
 * it. */
#pragma once

#include "capture/record/rotation_options.h"

/** --push, and the options that go with it. */
extern const GOptionEntry pl_interval_push_options[];

/** Gives @rotation its hooks, if --push was given. Its interval is 0 if there is no --rotate. */
gboolean pl_cli_begin_pushing(PlRotationOptions *rotation, GError **error);

/** Waits a while for what is left to be pushed, and says what stays on disk. */
void pl_cli_end_pushing(void);
