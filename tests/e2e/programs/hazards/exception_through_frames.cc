// Throws, rethrows and catches exceptions through frames that have destructors to run.
// build: g++ -O2 -g {src} -o {out}
// build: g++ -O2 -g -static-libgcc -static-libstdc++ {src} -o {out}
// build: clang++ -O2 -g -Dnoipa=noinline -stdlib=libc++ --rtlib=compiler-rt --unwindlib=libunwind {src} -o {out}
// build: g++ -O2 -g {src} -o {out} -Wl,--no-as-needed -l:libunwind.so.8
// build: g++ -O1 -g -fsanitize=address,undefined {src} -o {out}
// build: clang++ -O1 -g -Dnoipa=noinline -fsanitize=address {src} -o {out}
// calls: parse_field=600 parse_record=200 parse_line=200 release=200
// timed: release
#include <cstdio>

#define KEEP __attribute__((noipa))

static int live_errors, rethrown;
static long released;

struct bad_field {
    int record;
    explicit bad_field(int r) : record(r)
    {
        live_errors++;
    }
    bad_field(const bad_field &other) : record(other.record)
    {
        live_errors++;
    }
    ~bad_field()
    {
        live_errors--;
    }
};

KEEP void release(int id)
{
    released += id * 3 + 1;
}

struct handle {
    int id;
    ~handle()
    {
        release(id);
    }
};

KEEP int parse_field(int record, int field)
{
    if (record % 4 + field == 5)
        throw bad_field(record);
    return record + field;
}

KEEP int parse_record(int record)
{
    handle h{ record };
    int sum = 0;
    for (int field = 0; field < 3; field++)
        sum += parse_field(record, field);
    return sum;
}

KEEP int parse_line(int record)
{
    try {
        return parse_record(record) + 1;
    } catch (const bad_field &) {
        rethrown++;
        throw;
    }
}

int main()
{
    long good = 0, bad = 0;
    for (int record = 0; record < 200; record++) {
        try {
            good += parse_line(record);
        } catch (const bad_field &e) {
            bad += e.record;
        }
    }
    printf("good %ld bad %ld rethrown %d released %ld live %d\n", good, bad, rethrown, released, live_errors);
    return !(good == 45150 && bad == 5050 && rethrown == 50 && released == 59900 && live_errors == 0);
}
