// Templates, methods, lambdas and exceptions, which must behave alike with regions in them.
#include <algorithm>
#include <cstdio>
#include <deque>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#define CONSTANT constexpr

namespace store
{
struct Base {
    int level = 2;
};
class Index : public Base
{
    struct Node {
        char bytes[24];
    };
    std::vector<Node> nodes;
    std::map<std::string, Node> by_name;
    std::deque<int> queue{ 1, 2, 3 };
    std::unique_ptr<std::string> title{ new std::string(40, 'x') };

  public:
    explicit Index(size_t count)
    try : nodes(count) {
        by_name["one"];
    } catch (...) {
        throw;
    }
    size_t rebuild(bool is_full) const
    {
        return is_full ? nodes.size() : 0;
    }
    size_t find(int key) const
    {
        return static_cast<size_t>(key);
    }
    size_t find(const std::string &key) const
    {
        return key.size();
    }
};

template <class T> struct Matrix {
    size_t rows;
    std::vector<T> cells;
    T trace() const
    {
        T sum = T();
        for (size_t i = 0; i < rows; i++)
            for (const T &cell : cells)
                sum += cell;
        return sum;
    }
};
} // namespace store

template <class T> size_t area(const store::Matrix<T> &matrix)
{
    return matrix.rows;
}
template <class Job> static int weigh(const Job *job, bool is_used)
{
    return is_used ? job->weight : 0;
}
template <class It> long span(It first, It last)
{
    return last - first;
}
template <class... All> size_t count(All &&...all)
{
    return sizeof...(all) + (sizeof(all) + ... + 0);
}
template <class T> T same(T value)
{
    return value;
}

CONSTANT int square(int n)
{
    return n * n;
}
static_assert(
    square(3) == 9 && [] { return true; }(), "");

static int refuse(const std::vector<int> &items, std::string_view why)
{
    for (int item : items)
        if (item % 2)
            throw std::runtime_error(std::string(why));
    return 0;
}

struct Ranked {
    int bias;
    bool operator()(int a, int b) const
    {
        return a + bias < b + bias;
    }
};

static size_t ranks(const std::map<int, int, Ranked> &order)
{
    return order.size();
}

struct Job {
    int weight;
};

int main()
{
    store::Index index(17);
    store::Matrix<double> matrix{ 3, std::vector<double>(5, 1) };
    std::vector<int> items{ 2, 4, 5, 6 };
    Job job{ 8 };
    size_t sum = index.rebuild(true) + index.find(1) + index.find("three") + area(matrix) + count(1, 'a');
    sum += static_cast<size_t>(matrix.trace() + weigh(&job, true) +
                               weigh<Job>(reinterpret_cast<Job *>(16), false));
    sum += static_cast<size_t>(span(items.begin(), items.end()) + same(7) + *same(std::make_shared<int>(9)));
    sum += same(std::string("six...")).size() + *same("ab") + same(job).weight + (same(&square) != nullptr);
    sum += *same(std::make_unique<size_t>(1)) + (same(nullptr) == nullptr);
    for (int round = 0; round < 3; round++) {
        try {
            refuse(items, "odd");
        } catch (const std::exception &) {
            sum++;
        }
    }
    sum += ranks({ { { 1, 1 }, { 2, 2 } }, Ranked{ 1 } });
    int bias = 11;
    sum += [](size_t n) { return n + sizeof(bias) + decltype(bias)(); }(1);
    auto biased = [&](const auto &values) { return values.size() + static_cast<size_t>(bias); };
    std::sort(items.begin(), items.end(), [](int a, int b) { return a > b; });
    std::printf("%zu %d %d\n", sum + biased(items), items[0], __LINE__);
}
