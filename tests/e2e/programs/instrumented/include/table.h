#pragma once

enum mode { SCAN = -1, CACHED = 4 };
struct index {
    unsigned short depth;
    char title[16];
    int used[2];
};
struct table {
    long rows;
    enum mode mode;
    const struct index *index;
    const char *begin, *end;
    float load;
    unsigned kind : 3;
    int slack : 11;
};

static inline long scan(const struct table *table, int is_used)
{
    return is_used ? table->rows : __LINE__;
}

static inline const char *header_name(void)
{
    return __FILE__;
}

// C99's inline may call nothing that is static.
inline int twice(int n)
{
    return 2 * n;
}
