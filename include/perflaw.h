/* SPDX-License-Identifier: MIT
 * perflaw.h: marks regions of a C or C++ program for perflaw to measure, and tells it their features.
 *
 *     perflaw_region region = perflaw_begin("merge");
 *     perflaw_number(region, "rows", rows);
 *     ...
 *     perflaw_end(region);
 *
 * There is nothing to link. Unless the program is being recorded, a region costs one predictable branch.
 * Every function is safe in any thread and in signal handlers, and leaves errno alone. Strings are copied
 * before the call returns, and cut at 255 bytes. Define PERFLAW_DISABLE to compile it all away.
 *
 * Source and binaries that use this header work with every later perflaw. Names that end in an underscore are
 * not for programs to use. */
#ifndef PERFLAW_NO_INCLUDES_ /* `perflaw instrument` pastes this file in, ahead of any feature macros. */
#include <stdint.h>
#include <string.h>
#endif

#ifndef PERFLAW_H
#define PERFLAW_H

/** Rises when something is added to this header. */
#define PERFLAW_API_VERSION 2

/** A region that has begun, or a probed call. Copy it freely. One that is all zeros, or that has ended,
 * is ignored wherever it is passed. */
typedef struct perflaw_region {
    uint64_t id_;
} perflaw_region;

/* What the recorder offers. Members are only ever added, at the end. */
struct perflaw_gate_ {
    uint64_t version;
    uint64_t (*begin)(const char *name);
    void (*end)(uint64_t id);
    void (*cancel)(uint64_t id);
    void (*detach)(uint64_t id);
    uint64_t (*call_at)(const void *frame);
    void (*number)(uint64_t id, const char *name, uint64_t bits_of_double);
    void (*label)(uint64_t id, const char *name, const char *text);
    int (*pause)(uint64_t id);
    void (*resume)(uint64_t id);
    /* Version 2 */
    int (*read)(void *to, const void *from, uint64_t size);
    uint64_t (*enter)(const char *name, const void *frame); /* a region that cannot outlive that frame */
    void (*leave)(uint64_t id);
};

/* The recorder finds this section in each file that is loaded, and fills it before any of the file's code
 * runs. Unlike a weak reference, that works with every linker and in programs at a fixed address. */
#define PERFLAW_SECTION_ "perflaw_gate"

#if defined(__linux__) && defined(__GNUC__) && !defined(PERFLAW_DISABLE)
#ifdef __cplusplus
extern "C" {
#endif
extern const struct perflaw_gate_ *volatile perflaw_gate_pointer_ __attribute__((visibility("hidden")));
/* NOLINTNEXTLINE(misc-definitions-in-headers) */
const struct perflaw_gate_ *volatile perflaw_gate_pointer_
    __attribute__((weak, used, section(PERFLAW_SECTION_)));
#ifdef __cplusplus
}
#endif
#define PERFLAW_GATE_ perflaw_gate_pointer_
#define PERFLAW_IF_(condition) if (__builtin_expect(!!(condition), 0))
#define PERFLAW_FRAME_ __builtin_dwarf_cfa()
#ifdef __clang__ /* The recorder's functions are outside any graph of control flow that clang knows. */
#define PERFLAW_INLINE_ static __inline__ __attribute__((always_inline, unused, no_sanitize("cfi")))
#else
#define PERFLAW_INLINE_ static __inline__ __attribute__((always_inline, unused))
#endif
#else
static const struct perflaw_gate_ *const perflaw_no_gate_ = 0;
#define PERFLAW_GATE_ perflaw_no_gate_
#define PERFLAW_IF_(condition) if (condition)
#define PERFLAW_FRAME_ 0
#define PERFLAW_INLINE_ static inline
#endif

#ifdef __cplusplus
#define PERFLAW_TO_DOUBLE_(number) static_cast<double>(number)
#else
#define PERFLAW_TO_DOUBLE_(number) ((double)(number))
#endif

/** Begins a region, which shows in the profile as a function called @name. It should end in the same thread,
 * after the regions begun inside it; if it does not, it has no metric but time. */
PERFLAW_INLINE_ perflaw_region perflaw_begin(const char *name)
{
    perflaw_region region = { 0 };
    PERFLAW_IF_ (PERFLAW_GATE_)
        region.id_ = PERFLAW_GATE_->begin(name);
    return region;
}

/** Begins a region that may overlap others and end in any thread, such as a request. It has only time. */
PERFLAW_INLINE_ perflaw_region perflaw_begin_async(const char *name)
{
    perflaw_region region = perflaw_begin(name);
    PERFLAW_IF_ (region.id_)
        PERFLAW_GATE_->detach(region.id_);
    return region;
}

PERFLAW_INLINE_ void perflaw_end(perflaw_region region)
{
    PERFLAW_IF_ (region.id_ && PERFLAW_GATE_)
        PERFLAW_GATE_->end(region.id_);
}

/** Ends @region and discards its measurement, as for a request that failed. It is still counted. */
PERFLAW_INLINE_ void perflaw_cancel(perflaw_region region)
{
    PERFLAW_IF_ (region.id_ && PERFLAW_GATE_)
        PERFLAW_GATE_->cancel(region.id_);
}

/** Gives @region a numeric feature, at any time before it ends. The last value given to a name counts. */
PERFLAW_INLINE_ void perflaw_number(perflaw_region region, const char *name, double value)
{
    PERFLAW_IF_ (region.id_ && PERFLAW_GATE_) {
        uint64_t bits;
        memcpy(&bits, &value, sizeof bits);
        PERFLAW_GATE_->number(region.id_, name, bits);
    }
}

/** Gives @region a feature that takes one of a few values. @text is stored in the profile; NULL is missing.
 */
PERFLAW_INLINE_ void perflaw_label(perflaw_region region, const char *name, const char *text)
{
    PERFLAW_IF_ (region.id_ && PERFLAW_GATE_)
        PERFLAW_GATE_->label(region.id_, name, text);
}

#define PERFLAW_TURNS_ "perflaw.turns"

/** Gives @region the metric `loop_turns`: how often its loops went round. */
PERFLAW_INLINE_ void perflaw_turns(perflaw_region region, uint64_t count)
{
    perflaw_number(region, PERFLAW_TURNS_, PERFLAW_TO_DOUBLE_(count));
}

/** Copies @size bytes, to work out a feature, from an address that may be null or wild. Returns 0, and does
 * no harm, if they cannot be read or the program is not being recorded. */
PERFLAW_INLINE_ int perflaw_read(void *to, const void *from, uint64_t size)
{
    PERFLAW_IF_ (PERFLAW_GATE_ && PERFLAW_GATE_->version >= 2)
        return (PERFLAW_GATE_->read)(to, from, size);
    return 0;
}

PERFLAW_INLINE_ perflaw_region perflaw_call_at_(const void *frame)
{
    perflaw_region call = { 0 };
    PERFLAW_IF_ (PERFLAW_GATE_)
        call.id_ = PERFLAW_GATE_->call_at(frame);
    return call;
}

PERFLAW_INLINE_ int perflaw_pause_(perflaw_region region)
{
    PERFLAW_IF_ (region.id_ && PERFLAW_GATE_)
        return PERFLAW_GATE_->pause(region.id_);
    return 0;
}

PERFLAW_INLINE_ void perflaw_resume_(perflaw_region region, const char *name, double value)
{
    perflaw_number(region, name, value);
    PERFLAW_IF_ (PERFLAW_GATE_)
        PERFLAW_GATE_->resume(region.id_);
}

/** The current call of the function in which this is written, to give features to if it is probed. */
#define PERFLAW_THIS_CALL() perflaw_call_at_(PERFLAW_FRAME_)

/** As perflaw_number(), for a costly @expression. That is evaluated only when the call is measured, with the
 * clocks stopped; so, like an assertion, it must have no side effect. */
#define PERFLAW_COMPUTED(region, name, expression)                                                           \
    do {                                                                                                     \
        perflaw_region perflaw_paused_ = (region);                                                           \
        if (perflaw_pause_(perflaw_paused_))                                                                 \
            perflaw_resume_(perflaw_paused_, (name), (expression));                                          \
    } while (0)

#ifdef __cplusplus
extern "C++" {
/** A region that ends with its scope, however that is left. Pass it wherever a perflaw_region is taken. */
class perflaw_scope : public perflaw_region
{
  public:
    explicit perflaw_scope(const char *name) : perflaw_region(perflaw_begin(name))
    {
    }
    ~perflaw_scope()
    {
        perflaw_end(*this);
    }

  private:
    perflaw_scope(const perflaw_scope &);
    perflaw_scope &operator=(const perflaw_scope &);
};
}
#endif

#endif
