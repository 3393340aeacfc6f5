// Each function gets containers of known lengths, whose allocators, comparators or hashes have state.
#include <deque>
#include <forward_list>
#include <list>
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#define KEEP __attribute__((noinline))

template <class T> struct Arena {
    using value_type = T;
    long state[3] = { 101, 102, 103 };
    Arena() = default;
    template <class U> Arena(const Arena<U> &)
    {
    }
    T *allocate(size_t count)
    {
        return std::allocator<T>().allocate(count);
    }
    void deallocate(T *items, size_t count)
    {
        std::allocator<T>().deallocate(items, count);
    }
    template <class U> bool operator==(const Arena<U> &) const
    {
        return true;
    }
    template <class U> bool operator!=(const Arena<U> &) const
    {
        return false;
    }
};

struct ByRank {
    std::set<int> favourites = { 1 };
    bool operator()(int a, int b) const
    {
        return a < b;
    }
};

struct Salted {
    size_t salt = 77;
    size_t operator()(int key) const
    {
        return salt ^ key;
    }
};

struct Stateful {
    std::vector<int, Arena<int>> vector = { 1, 2 };
    std::basic_string<char, std::char_traits<char>, Arena<char>> string = "abc";
    std::deque<int, Arena<int>> deque = { 1, 2, 3, 4 };
    std::list<int, Arena<int>> list = { 1, 2, 3, 4, 5 };
    std::forward_list<int, Arena<int>> chain = { 1, 2, 3, 4, 5, 6 };
    std::set<int, ByRank, Arena<int>> set = { 1, 2, 3, 4, 5, 6, 7 };
    std::unordered_map<int, int, Salted, std::equal_to<int>, Arena<std::pair<const int, int>>> table = {
        { 1, 1 }
    };
    std::vector<bool, Arena<bool>> bits = std::vector<bool, Arena<bool>>(70);
};

struct Usual {
    std::vector<int> vector = { 1, 2 };
    std::string string = "abc";
    std::deque<int> deque = { 1, 2, 3, 4 };
    std::list<int> list = { 1, 2, 3, 4, 5 };
    std::forward_list<int> chain = { 1, 2, 3, 4, 5, 6 };
    std::set<int> set = { 1, 2, 3, 4, 5, 6, 7 };
    std::unordered_map<int, int> table = { { 1, 1 } };
    std::vector<bool> bits = std::vector<bool>(70);
};

KEEP void stateful(const Stateful &all)
{
    asm volatile("" : : "r"(&all) : "memory");
}
KEEP void usual(const Usual &all)
{
    asm volatile("" : : "r"(&all) : "memory");
}

int main()
{
    stateful(Stateful());
    usual(Usual());
}
