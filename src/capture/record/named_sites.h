/* named_sites.h: sites that a running program asks for by name: its regions and its interpreted functions;
 * and the features that it gives to calls itself. */
#pragma once

#include "capture/record/recording.h"

PlNamed *pl_named_new(void);
void pl_named_free(PlNamed *named);

/** Tells the agent, in @plan, where @binary keeps the pointers of perflaw.h. */
void pl_named_plan(const PlBinary *binary, PlPlan *plan);

/** The site called by the text @id, or 0 if no pattern selects it. */
guint32 pl_named_site(PlRecording *recording, guint32 id, PlNamedKind kind, const char *location);

/** Adds the regions that `perflaw instrument` put into @binary, and takes what they stand for out of
 * @functions. */
void pl_named_add_instrumented(PlRecording *recording, const PlBinary *binary, GPtrArray *functions);

/** Puts @count features into the call that @recorded has in hand. */
void pl_named_take_features(PlRecording *recording, PlRecordedFunction *recorded, const PlAttached *features,
                            guint count);

/** Why @pattern has matched nothing, if it seems meant for a name that the program asked about; or NULL. */
char *pl_named_explain(const PlRecording *recording, const PlPattern *pattern);

/** Whether @site is an interpreted function, and not a region or a probe. */
gboolean pl_named_is_script(const PlRecording *recording, const PlProbeSite *site);
