// The subject of test_origins.c: one function whose arguments lead to every kind of feature.
#include <array>
#include <atomic>
#include <memory>
#include <string>
#include <vector>

struct Shape {
    virtual ~Shape();
    int corners;
};
struct Circle : Shape {
    ~Circle() override;
    int radius;
};
Shape::~Shape() = default;
Circle::~Circle() = default;

struct Job {
    int weights[3];
    char *begin, *end;
    union {
        long rows;
        const char *text;
    };
    enum { BOX, LEVEL } kind;
    union {
        struct {
            int width;
        } box;
        std::atomic<int> *level;
    } as;
    std::unique_ptr<int> owned;
};

struct Settings {
    int depth;
    std::string title;
} settings;
int backlog;

extern "C" int subject(int from, int to, Job *job, int *count, const int &limit, const char *name,
                       std::vector<int> *items, std::array<int, 2> &pair, std::atomic<int> *flag,
                       Shape *shape, void *opaque)
{
    Settings *local = static_cast<Settings *>(opaque);
    return from + to + pair[0] + items->size() + *flag + local->depth + settings.depth + backlog +
           (job->rows > 9);
}
