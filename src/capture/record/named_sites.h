/* named_sites.h: sites that a running program asks for by name: its regions and its interpreted functions. */
#pragma once

#include "capture/record/recording.h"

PlNamed *pl_named_new(void);
void pl_named_free(PlNamed *named);

/** Tells the agent, in @plan, where @binary keeps the pointers of perflaw.h. */
void pl_named_plan(const PlBinary *binary, PlPlan *plan);

/** The site called by the text @id, or 0 if no pattern selects it. */
guint32 pl_named_site(PlRecording *recording, guint32 id, PlNamedKind kind, const char *location);

/** Adds the sites that agents have numbered themselves; see guest/wire/announcements.h. */
void pl_named_adopt(PlRecording *recording);

/** Any other site may be added only between these two, unless no program has begun to run. */
void pl_named_bar_announcements(PlRecording *recording);
void pl_named_admit_announcements(PlRecording *recording);

/** Adds the regions that `perflaw instrument` put into @binary, and takes what they stand for out of
 * @functions. */
void pl_named_add_instrumented(PlRecording *recording, const PlBinary *binary, GPtrArray *functions);

/** Why @pattern has matched nothing, if it seems meant for a name that the program asked about; or NULL. */
char *pl_named_explain(const PlRecording *recording, const PlPattern *pattern);
