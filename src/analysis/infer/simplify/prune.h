/* prune.h: rids a tree of the features that it can do without.
 *
 * A real program's state holds many proxies of each true cause, and each node of a tree picks among them for
 * itself. The result fits, but names a dozen features, and nobody can read it or predict from it. */
#pragma once

#include "analysis/infer/search/leaf.h"

/** Takes @leaves (PlLeaf *), and returns those of a tree with fewer features that predicts much the same. */
GPtrArray *pl_prune_features(const PlDataset *dataset, GPtrArray *leaves);
