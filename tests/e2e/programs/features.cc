// Each function is called once, and the comment above it lists features with the values that they must have.
#include <array>
#include <atomic>
#include <deque>
#include <forward_list>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <queue>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#ifdef __clang__
#define KEEP __attribute__((noinline, used))
#else
#define KEEP __attribute__((noipa))
#endif

// Makes the arguments live, so that no compiler leaves them out of a call.
template <typename... Types> static inline __attribute__((always_inline)) void use(const Types &...values)
{
    (..., [](const void *address) { __asm__ volatile("" : : "r"(address) : "memory"); }(&values));
}

enum Mode { SLOW = -2, FAST = 7 };
enum class Colour : unsigned char { RED = 1, GREEN = 200 };
struct Bits {
    unsigned low : 3;
    int negative : 7;
    unsigned long wide : 40;
    Mode mode : 5;
    bool flag : 1;
};
struct Third {
    long count;
    const char *name;
};
struct Second {
    Third *third;
    Third inside;
};
struct First {
    Second *second;
    First *next;
    int *number;
};
struct Mixed {
    float x, y;
    long n;
};
struct Large {
    long a, b, c;
};
struct Owner {
    long size;
    ~Owner()
    {
        use(size);
    }
};
struct Empty {
};
struct Left {
    int left = 1;
};
struct Right {
    int right = 2;
};
struct Both : Left, Right {
    union {
        int as_int;
        float as_float;
    };
    int method(int n);
};
struct Root {
    int root = 5;
    virtual ~Root() = default;
};
struct Side {
    long side = 6;
    virtual ~Side() = default;
};
struct Leaf : Root, Side {
    int leaf = 7;
};
struct Shared : virtual Root {
    int own = 8;
};
struct Arrays {
    short few[3];
    int many[100];
    double reals[2];
    char text[8];
    Third pair[2];
};
struct Span {
    const int *begin, *end;
};
struct Header {
    int kind;
};
struct Packet {
    Header header;
    long payload;
};
struct Settings {
    int window;
    long unused;
};
Settings settings;
thread_local int depth;
namespace store
{
long total;
}

// a=-1 b=-2 c=4000000000 d=-5000000000 yes=1 arg.time=6 mode=SLOW colour=GREEN x=1.5 y=-0.25 z=3.5 last=9
KEEP void numbers(signed char a, short b, unsigned c, long d, bool yes, int time, Mode mode, Colour colour,
                  float x, double y, long double z, int last)
{
    use(a, b, c, d, yes, time, mode, colour, x, y, z, last);
}
// bits.low=5 bits.negative=-9 bits.wide=1099511627775 bits.mode=SLOW bits.flag=1
KEEP void bit_fields(const Bits *bits)
{
    use(bits);
}
// first.second.third.count=3 len(first.second.inside.name)=5 *first.number=12 first.next.second.inside.count=missing
KEEP void pointers(const First &first)
{
    use(first);
}
// mixed.y=2.5 mixed.n=3 large.c=6 owner.size=7 after=8 result.a=missing
KEEP Large by_value(Mixed mixed, Empty empty, Large large, Owner owner, int after)
{
    use(mixed, empty, large, owner, after);
    return large;
}
// n=4 len(text)=3
KEEP std::string hidden_result(int n, std::string_view text)
{
    return std::string(n + text.size(), 'x');
}
// this.left=1 this.right=2 this.as_int=3 n=4
KEEP int Both::method(int n)
{
    use(this, n + as_int);
    return n;
}
// type(side)=Leaf side.side=6 side.leaf=7 side.root=5 type(root)=Shared root.own=8 root.leaf=missing shared.root=5
KEEP void dynamic(Side *side, const Root &root, Shared *shared)
{
    use(side, root, shared);
}
// sum(arrays.few)=-3 arrays.few[2]=-6 sum(arrays.many)=30 sum(arrays.reals)=2 len(arrays.text)=2 arrays.pair[1].count=4 sum(fixed)=6
KEEP void arrays_of(const Arrays &arrays, const std::array<long, 3> &fixed)
{
    use(arrays, fixed);
}
// distance(first,last)=5 distance(from,to)=-3 distance(span.begin,span.end)=2 distance(begin,end)=4
KEEP void ranges(const int *first, const int *last, int from, int to, const Span &span,
                 std::vector<Large>::iterator begin, std::vector<Large>::iterator end)
{
    use(first, last, from, to, span, begin, end);
}
// len(brief)=2 len(lengthy)=300 len(items)=4 len(flags)=70 len(both_ends)=1000 len(links)=3 len(chain)=2
KEEP void sequences(const std::string &brief, std::string lengthy, const std::vector<Large> &items,
                    const std::vector<bool> &flags, const std::deque<int> &both_ends,
                    const std::list<int> &links, const std::forward_list<int> &chain)
{
    use(brief.size(), lengthy.size(), items.size(), flags.size(), both_ends.size(), links.size(),
        chain.empty());
}
// len(tree)=2 len(keys)=3 len(table)=1 len(waiting)=2
KEEP void lookups(const std::map<int, int> &tree, const std::set<long> *keys,
                  const std::unordered_map<int, int> &table, const std::queue<int> &waiting)
{
    use(tree.size(), keys->size(), table.size(), waiting.size());
}
// unique.count=9 shared.count=10 counter=11 some=12 none=missing
KEEP void wrappers(const std::unique_ptr<Third> &unique, std::shared_ptr<Third> shared,
                   const std::atomic<int> &counter, std::optional<int> some, std::optional<int> none)
{
    use(unique->count, shared->count, counter.load(), some, none);
}
// ::settings.window=13 ::depth=14 ::store::total=15 sys.threads=1
KEEP long globals()
{
    return settings.window + depth + store::total;
}
// ((Packet*)header).payload=16
KEEP long casts(Header *header)
{
    Packet *packet = (Packet *)header;
    use(packet->header.kind);
    return packet->payload;
}

int main()
{
    numbers(-1, -2, 4000000000, -5000000000, true, 6, SLOW, Colour::GREEN, 1.5, -0.25, 3.5, 9);
    Bits bits{ 5, -9, (1UL << 40) - 1, SLOW, true };
    bit_fields(&bits);
    int number = 12, some[8] = {};
    Third third{ 3, nullptr };
    Second second{ &third, { 4, "hello" } };
    pointers(First{ &second, nullptr, &number });
    by_value({ 1.5, 2.5, 3 }, {}, { 4, 5, 6 }, { 7 }, 8);
    hidden_result(4, "abc");
    Both both;
    both.as_int = 3;
    both.method(4);
    Leaf leaf;
    Shared shared;
    dynamic(&leaf, shared, &shared);
    arrays_of({ { 1, 2, -6 }, { 10, 20 }, { 0.5, 1.5 }, "ab", { { 3, "" }, { 4, "" } } }, { 1, 2, 3 });
    std::vector<Large> items(4);
    ranges(some, some + 5, 10, 7, { some + 1, some + 3 }, items.begin(), items.end());
    std::deque<int> both_ends(990);
    both_ends.insert(both_ends.begin(), 10, 0);
    sequences("ab", std::string(300, 'x'), items, std::vector<bool>(70), both_ends, { 1, 2, 3 }, { 1, 2 });
    std::set<long> keys{ 1, 2, 3 };
    lookups({ { 1, 1 }, { 2, 2 } }, &keys, { { 1, 1 } }, std::queue<int>({ 1, 2 }));
    wrappers(std::make_unique<Third>(Third{ 9, "" }), std::make_shared<Third>(Third{ 10, "" }), { 11 }, 12,
             std::nullopt);
    settings.window = 13, depth = 14, store::total = 15;
    Packet packet{ { 1 }, 16 };
    return globals() + casts(&packet.header) == 0;
}
