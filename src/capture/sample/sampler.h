/* sampler.h: a statistical profile of the programs that this process starts or attaches to, from the kernel's
 * timer.
 *
 *   events ──▶ unwind ──▶ a count for each stack of addresses ──▶ symbolise ──▶ PlStacks
 *   └── in a thread, while the program runs ──┘                   └─ at the end ─┘ */
#pragma once

#include "capture/sample/symbolise.h"

typedef struct PlSampler PlSampler;

/** Call it before the fork, from the thread that forks: a child is sampled from its exec on. The error names
 * the setting that forbids sampling.
 *
 * A running clock makes each context switch dearer. So after every @samples_per_halving, unless that is 0, it
 * runs for half as much of the time, in short bursts, and each sample counts for twice as many. Each new run
 * starts that afresh. */
PlSampler *pl_sampler_new(PlSession *session, guint samples_per_halving, GError **error);
void pl_sampler_free(PlSampler *sampler); /**< Accepts NULL. */

/** Samples the running process @pid in place of our children. It has the threads @tids (pid_t), and runs the
 * @program. Add its mappings afterwards, and before the start. */
gboolean pl_sampler_follow(PlSampler *sampler, pid_t pid, const GArray *tids, const char *program,
                           GError **error);
void pl_sampler_add_mapping(PlSampler *sampler, const PlMapping *mapping);

/** Call it after the fork. */
void pl_sampler_start(PlSampler *sampler);
/** Ends its thread, and takes no more samples. */
void pl_sampler_stop(PlSampler *sampler);

/** Process @pid, which has executed the program at @path, begins the run with that @id. */
void pl_sampler_begin_run(PlSampler *sampler, guint32 pid, const char *path, guint32 id);

/** Leaves out each program that loads a file called @name from now on, as it samples itself, unless that
 * *@has_failed and has taken no sample. Both must last. */
void pl_sampler_pass_over(PlSampler *sampler, const char *name, const uint8_t *has_failed);

/** Where a sample was, innermost, in one of the files on its stack. */
typedef struct {
    PlCodeAddress frame;
    guint weight;
} PlFileHit;

/** The PlFileHit since the last time, for the caller to free. @samples gets the weight of all samples so
 * far. Until this is first called, none are collected. */
GArray *pl_sampler_take_hits(PlSampler *sampler, guint64 *samples);

/** The samples so far, which the caller owns. Sampling goes on, as if it had just begun. */
PlStacks *pl_sampler_take(PlSampler *sampler, PlSymbolSource source);

/** Ends the sampling. The caller owns the result. */
PlStacks *pl_sampler_finish(PlSampler *sampler, PlSymbolSource source);
