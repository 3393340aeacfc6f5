#include "guest/simulator/cache_model.h"

enum { LINE = 64, WAYS = 8, SETS = (32 << 10) / LINE / WAYS };

static uint64_t sets[SETS][WAYS]; /* the most recently used first */

static bool misses_line(uint64_t line)
{
    uint64_t *set = sets[line % SETS], moved = line;
    for (unsigned way = 0; way < WAYS; way++) {
        uint64_t held = set[way];
        set[way] = moved;
        if (held == line)
            return false;
        moved = held;
    }
    return true;
}

bool pl_cache_model_misses(Addr address, unsigned size)
{
    uint64_t first = address / LINE, last = (address + size - 1) / LINE;
    bool misses = misses_line(first);
    return (last != first && misses_line(last)) || misses;
}
