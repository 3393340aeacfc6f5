#include "guest/simulator/passes.h"

#include "guest/simulator/code_map.h"

enum { SLOTS = 256, MOST_LINES = SLOTS * 3 / 4, LINE = PL_SAMPLED_LINE };
/* A sample that has been hit this often is halved too, as long as it has this many lines. */
enum { MANY_HITS = 1 << 16, LINES_TO_SPARE = 64 };

typedef struct {
    uint32_t number;  /* its address over LINE; 0 in a free slot */
    uint32_t refills; /* of its page, when `seen` was begun */
    uint64_t seen;    /* a bit for each byte */
    uint64_t loaded, distinct_before;
} Line;

typedef struct {
    uint64_t count, hits;
    Line lines[SLOTS];
} Sample;

PlLoadTally pl_load_tallies[PL_MAX_SITES];
static Sample *samples[PL_MAX_SITES];
static uint32_t *refills; /* by page */

void pl_passes_init(uint32_t *memory)
{
    pl_load_tallies->left_out = ~0ULL;
    refills = memory;
}

void pl_passes_refill(Addr start, SizeT size)
{
    for (Addr page = start / PL_PAGE; page * PL_PAGE < start + size; page++)
        refills[page]++;
}

/* The line's slot, or the free one that it would get. The sample has settled the hash's high bits. */
static Line *slot_of(Sample *sample, uint32_t number)
{
    for (uint64_t slot = pl_scatter(number) >> 24;; slot++) {
        Line *line = &sample->lines[slot % SLOTS];
        if (line->number == number || !line->number)
            return line;
    }
}

PL_RARE static void halve(Sample *sample, PlLoadTally *tally)
{
    static Sample before;
    before = *sample;
    *sample = (Sample){ 0 };
    tally->left_out = tally->left_out >> 1 | 1ULL << 63;
    for (const Line *line = before.lines; line < before.lines + SLOTS; line++) {
        if (line->number && !(pl_scatter(line->number) & tally->left_out)) {
            *slot_of(sample, line->number) = *line;
            sample->count++;
        }
    }
}

__attribute__((noinline)) void pl_passes_add(uint64_t access)
{
    uint32_t site = pl_access_site(access), size = pl_access_size(access);
    Addr address = pl_access_address(access);
    if (!site || address < LINE)
        return;
    Sample *sample = samples[site] ? samples[site] : (samples[site] = pl_allocate(sizeof(Sample)));
    Line *line = slot_of(sample, address / LINE);
    if (pl_unlikely(line->refills != refills[address / PL_PAGE])) {
        line->refills = refills[address / PL_PAGE];
        line->distinct_before += __builtin_popcountll(line->seen);
        line->seen = 0;
    }
    /* Bytes that run into the next line come round again, and stand for those that run into this one. */
    uint64_t bytes = ~0ULL >> (LINE - size);
    line->seen |= bytes << address % LINE | bytes >> -address % LINE;
    line->loaded += size;
    if (pl_unlikely(!line->number)) {
        line->number = address / LINE;
        sample->count++;
    }
    for (sample->hits++;
         pl_unlikely(sample->count > (sample->hits < MANY_HITS ? MOST_LINES : LINES_TO_SPARE));)
        halve(sample, &pl_load_tallies[site]);
}

/* A table that the program's file holds cannot grow with the job. */
static bool is_constant(Addr address)
{
    const NSegment *segment = VG_(am_find_nsegment)(address);
    return segment && segment->kind == SkFileC && !segment->hasW && pl_code_map_locate(address);
}

void pl_passes_update(uint32_t site, PlBytesLoaded *bytes)
{
    uint64_t loaded = pl_load_tallies[site].loaded;
    if (!samples[site] || bytes->loaded == loaded)
        return;
    uint64_t distinct = 0, reread = 0;
    for (const Line *line = samples[site]->lines; line < samples[site]->lines + SLOTS; line++) {
        uint64_t seen = line->number ? line->distinct_before + __builtin_popcountll(line->seen) : 0;
        distinct += seen;
        if (seen && line->loaded >= PL_REREAD_TIMES * seen && !is_constant((Addr)line->number * LINE))
            reread += seen;
    }
    int halvings = __builtin_popcountll(pl_load_tallies[site].left_out);
    distinct <<= halvings;
    *bytes = (PlBytesLoaded){ loaded, distinct < loaded ? distinct : loaded, reread << halvings };
}

void pl_passes_restart(uint32_t site)
{
    VG_(free)(samples[site]);
    samples[site] = NULL;
    pl_load_tallies[site] = (PlLoadTally){ 0 };
}
