/* sites.h: the probed addresses of a recording, and their features. */
#pragma once

#include "capture/record/recording.h"

/** With more sites than this, only the costly get features. */
enum { PL_MOST_WITH_FEATURES = 200 };

/** A site for @function, or a calibration site if that is NULL. Returns NULL if there are too many. */
PlProbeSite *pl_sites_add(PlRecording *recording, PlBinary *binary, const PlFunction *function);
void pl_site_free(PlProbeSite *site);

/** Tells the agents how many calls to measure of the sites that they announce. */
void pl_sites_allow_announced(const PlRecording *recording);

/** Makes @site's function ready for calls. */
void pl_sites_open(const PlRecording *recording, const PlProbeSite *site);

/** Compiles @site's features, and has the agents read them from now on. */
void pl_sites_give_features(PlRecording *recording, PlProbeSite *site);

/** How many calls are stored of a function, with features or without. */
guint64 pl_sites_keep(const PlRecording *recording, gboolean has_features);

/** Stores where in the source each called function is. Those that got features have that already. */
void pl_sites_locate_called(const PlRecording *recording);
