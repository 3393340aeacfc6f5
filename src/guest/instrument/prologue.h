/* SPDX-License-Identifier: MIT
 * prologue.h: what `perflaw instrument` writes at the top of its copy of a source file, after perflaw.h.
 *
 * Each region has an entry function, which begins it and gives it its features. That is out of line, so that
 * the compiler inlines the marked code much as it would have. The program's memory is known here only by
 * addresses, which may be wild, and is read only through perflaw_read().
 *
 * This is C89 and C++98 with GNU extensions, and comes before the program can set its feature macros. So it
 * includes nothing. */

typedef __UINTPTR_TYPE__ perflaw_word_;
typedef double perflaw_real_;

#define PERFLAW_COLD_ __attribute__((cold, noinline, nothrow, unused))
#define PERFLAW_LOCAL_ static PERFLAW_COLD_
/* An inline function of C may call nothing that is static. */
#define PERFLAW_SHARED_ __attribute__((weak, visibility("hidden"))) PERFLAW_COLD_
#define PERFLAW_AT_SITE_ extern __inline__ __attribute__((gnu_inline, always_inline, artificial))

/* The arguments of an entry function. */
#ifdef __cplusplus
#define PERFLAW_REAL_(variable) static_cast<perflaw_real_>(variable)
#define PERFLAW_INTEGER_(variable) static_cast<perflaw_word_>(variable)
#define PERFLAW_POINTER_(variable) reinterpret_cast<perflaw_word_>(variable)
#define PERFLAW_ADDRESS_(variable) PERFLAW_POINTER_(__builtin_addressof(variable))
#else
#define PERFLAW_REAL_(variable) ((perflaw_real_)(variable))
#define PERFLAW_INTEGER_(variable) ((perflaw_word_)(variable))
#define PERFLAW_POINTER_(variable) ((perflaw_word_)(variable))
#define PERFLAW_ADDRESS_(variable) PERFLAW_POINTER_(&(variable))
#endif
/* The address of a copy, so that the variable itself can stay in registers. */
#ifndef __cplusplus
#define PERFLAW_COPY_(variable) PERFLAW_POINTER_(__extension__(__typeof__(variable)[1]){ variable })
#elif __cplusplus >= 201103L
#define PERFLAW_COPY_(variable) ::perflaw_place_of_(::perflaw_hold_(variable)).address
#else
#define PERFLAW_COPY_(variable) PERFLAW_ADDRESS_(variable)
#endif

#define PERFLAW_ENTER_(call) (__builtin_expect(!PERFLAW_GATE_, 1) ? 0 : call)
#define PERFLAW_SCOPE_(id, call)                                                                             \
    perflaw_word_ id __attribute__((cleanup(perflaw_leave_), unused)) = PERFLAW_ENTER_(call);
#define PERFLAW_LOOP_(loop, call)                                                                            \
    struct perflaw_loop_ loop __attribute__((cleanup(perflaw_leave_loop_))) =                                \
        perflaw_loop_of_(PERFLAW_ENTER_(call));
#define PERFLAW_TURN_(loop) loop.turns++;

/* No address has this bit, whatever offset is added. */
#define PERFLAW_NOWHERE_ ((perflaw_word_)1 << (8 * sizeof(perflaw_word_) - 1))

struct perflaw_loop_ {
    perflaw_word_ id, turns;
};

struct perflaw_enumerator_ {
    perflaw_word_ value;
    const char *name;
};

#ifdef __cplusplus
extern "C" {
#endif

PERFLAW_SHARED_ void perflaw_end_scope_(perflaw_word_ id)
{
    if (PERFLAW_GATE_)
        PERFLAW_GATE_->leave(id);
}

PERFLAW_SHARED_ void perflaw_end_loop_(perflaw_word_ id, perflaw_word_ turns)
{
    perflaw_region region;
    region.id_ = id;
    perflaw_turns(region, turns);
    perflaw_end_scope_(id);
}

PERFLAW_AT_SITE_ void perflaw_leave_(perflaw_word_ *id)
{
    PERFLAW_IF_ (*id)
        perflaw_end_scope_(*id);
}

PERFLAW_AT_SITE_ struct perflaw_loop_ perflaw_loop_of_(perflaw_word_ id)
{
    struct perflaw_loop_ loop;
    loop.id = id;
    loop.turns = 0;
    return loop;
}

PERFLAW_AT_SITE_ void perflaw_leave_loop_(struct perflaw_loop_ *loop)
{
    PERFLAW_IF_ (loop->id)
        perflaw_end_loop_(loop->id, loop->turns);
}

#ifdef __cplusplus
}
#endif

/* @frame tells the recorder which scopes a longjmp has left. */
PERFLAW_LOCAL_ perflaw_region perflaw_begin_scope_(const char *name, const void *frame)
{
    perflaw_region region = { 0 };
    if (PERFLAW_GATE_ && PERFLAW_GATE_->version >= 2)
        region.id_ = PERFLAW_GATE_->enter(name, frame);
    return region;
}

PERFLAW_LOCAL_ perflaw_word_ perflaw_resume_scope_(perflaw_region region)
{
    if (PERFLAW_GATE_)
        PERFLAW_GATE_->resume(region.id_);
    return region.id_;
}

/* Where the pointer at @address leads. */
PERFLAW_LOCAL_ perflaw_word_ perflaw_follow_(perflaw_word_ address)
{
    perflaw_word_ target = 0;
    return perflaw_read(&target, (const void *)address, sizeof target) && target ? target : PERFLAW_NOWHERE_;
}

/* The sum of @count of them. */
PERFLAW_LOCAL_ void perflaw_give_integers_(perflaw_region region, const char *name, perflaw_word_ address,
                                           unsigned size, int is_signed, unsigned count)
{
    perflaw_real_ sum = 0;
    for (; count--; address += size) {
        perflaw_word_ bits = 0, sign = (perflaw_word_)1 << (8 * size - 1);
        if (!perflaw_read(&bits, (const void *)address, size))
            return;
        sum += is_signed ? (perflaw_real_)(__INTPTR_TYPE__)((bits ^ sign) - sign) : (perflaw_real_)bits;
    }
    perflaw_number(region, name, sum);
}

PERFLAW_LOCAL_ void perflaw_give_bits_(perflaw_region region, const char *name, perflaw_word_ address,
                                       unsigned first, unsigned width, int is_signed)
{
    perflaw_word_ bits = 0, sign = (perflaw_word_)1 << (width - 1);
    if (!perflaw_read(&bits, (const void *)address, (first + width + 7) / 8))
        return;
    bits = bits >> first & (2 * sign - 1);
    perflaw_number(region, name,
                   is_signed ? (perflaw_real_)(__INTPTR_TYPE__)((bits ^ sign) - sign) : (perflaw_real_)bits);
}

PERFLAW_LOCAL_ void perflaw_give_real_(perflaw_region region, const char *name, perflaw_word_ address,
                                       unsigned size)
{
    union {
        float narrow;
        double wide;
    } real;
    if (perflaw_read(&real, (const void *)address, size))
        perflaw_number(region, name, size == sizeof real.narrow ? (perflaw_real_)real.narrow : real.wide);
}

PERFLAW_LOCAL_ void perflaw_give_enum_(perflaw_region region, const char *name, perflaw_word_ address,
                                       unsigned size, const struct perflaw_enumerator_ *enumerator)
{
    perflaw_word_ bits = 0;
    if (!perflaw_read(&bits, (const void *)address, size))
        return;
    while (enumerator->name && (enumerator->value ^ bits) << 8 * (sizeof bits - size))
        enumerator++;
    perflaw_label(region, name, enumerator->name);
}

/* The length of a string that ends within @limit bytes. A piece never crosses a page. */
PERFLAW_LOCAL_ void perflaw_give_text_(perflaw_region region, const char *name, perflaw_word_ start,
                                       perflaw_word_ limit)
{
    char piece[128];
    perflaw_word_ length = 0;
    while (length < limit) {
        perflaw_word_ size = sizeof piece - (start + length) % sizeof piece, i = 0;
        if (!perflaw_read(piece, (const void *)(start + length), size))
            return;
        while (i < size && piece[i])
            i++;
        length += i;
        if (i < size)
            break;
    }
    if (length < limit)
        perflaw_number(region, name, (perflaw_real_)length);
}

#define PERFLAW_MOST_TEXT_ (1 << 20)

/* Between the pointers that lie at @first and @last, if they could be of one array. */
PERFLAW_LOCAL_ void perflaw_give_distance_(perflaw_region region, const char *name, perflaw_word_ first,
                                           perflaw_word_ last, perflaw_word_ element_size)
{
    perflaw_word_ start = perflaw_follow_(first), end = perflaw_follow_(last),
                  elements = (end - start) / element_size;
    if (start <= end && end != PERFLAW_NOWHERE_ && start + elements * element_size == end)
        perflaw_number(region, name, (perflaw_real_)elements);
}

#ifdef __cplusplus
/* Stands for an element whose type cannot be named. */
template <perflaw_word_ Size> struct perflaw_bytes_ {
    char bytes[Size];
};

/* A standard container's size() reads nothing but the object, so a copy of its bytes will do. Only the
 * strings and lists of libstdc++'s old ABI follow a pointer, and are left out by their size. */
template <class Container>
PERFLAW_LOCAL_ void perflaw_give_length_(perflaw_region region, const char *name, perflaw_word_ address,
                                         perflaw_word_ size, unsigned least_words)
{
    __attribute__((aligned(__alignof__(Container)))) char copy[sizeof(Container)];
    if (size == sizeof copy && size >= least_words * sizeof address &&
        perflaw_read(copy, (const void *)address, sizeof copy)) {
        const Container *container = (const Container *)(const void *)copy;
        __asm__("" : "+r"(container) : : "memory"); /* The bytes were not written as that type. */
        perflaw_number(region, name, (perflaw_real_)container->size());
    }
}
#endif

#if defined(__cplusplus) && __cplusplus >= 201103L
/* In a template, only the compiler knows a variable's type, and these overloads choose its features. */
template <class T> struct perflaw_place_ {
    perflaw_word_ address;
};

template <bool, class T = void> struct perflaw_enable_ {
};
template <class T> struct perflaw_enable_<true, T> {
    typedef T type;
};

/* The end of the file specialises these two for the standard types that it has. */
template <class T> struct perflaw_container_ {
};
template <class T> struct perflaw_pointer_ {
};
template <class T> struct perflaw_pointer_<T *> {
    typedef T target;
};
template <class T> struct perflaw_pointer_<const T *> {
    typedef T target;
};
template <class T> struct perflaw_pointer_<volatile T *> {
};
template <class T> struct perflaw_pointer_<const volatile T *> {
};

template <class Pointer, class...> struct perflaw_iterator_ : perflaw_pointer_<Pointer> {
};

template <class T> struct perflaw_small_ {
    static const bool is = sizeof(T) <= 2 * sizeof(void *) && __is_trivially_copyable(T) &&
                           __is_trivially_constructible(T, const T &);
};

template <class T> struct perflaw_scalar_ {
    static const bool is = !__is_class(T) && !__is_union(T);
};

template <class T>
PERFLAW_INLINE_ typename perflaw_enable_<perflaw_small_<T>::is, T>::type perflaw_hold_(const T &value)
{
    return static_cast<T>(value);
}

template <class T>
PERFLAW_INLINE_ typename perflaw_enable_<!perflaw_small_<T>::is, const T &>::type
perflaw_hold_(const T &value)
{
    return value;
}

template <class T> PERFLAW_INLINE_ perflaw_place_<T> perflaw_place_of_(const T &value)
{
    return { PERFLAW_ADDRESS_(value) };
}

/* The names of a variable's value, of the number that it points to, and of its length. */
struct perflaw_names_ {
    const char *value, *pointee, *length;
};

/* Each function below has an overload for `long`, which is chosen when none for `int` applies. */
template <class T> static void perflaw_give_(perflaw_region, perflaw_names_, perflaw_place_<T>, long)
{
}

template <class T, class = typename perflaw_enable_<perflaw_scalar_<T>::is>::type>
static auto perflaw_give_(perflaw_region region, perflaw_names_ names, perflaw_place_<T> place, int)
    -> decltype(void(static_cast<perflaw_real_>(*static_cast<T *>(nullptr))))
{
    T number = T();
    if (perflaw_read(const_cast<void *>(static_cast<const volatile void *>(&number)),
                     (const void *)place.address, sizeof number))
        perflaw_number(region, names.value, static_cast<perflaw_real_>(number));
}

template <class T, unsigned LeastWords = perflaw_container_<T>::least_words>
static void perflaw_give_(perflaw_region region, perflaw_names_ names, perflaw_place_<T> place, int)
{
    perflaw_give_length_<T>(region, names.length, place.address, sizeof(T), LeastWords);
}

template <class T>
static auto perflaw_target_(perflaw_place_<T> place, int)
    -> perflaw_place_<typename perflaw_pointer_<T>::target>
{
    return { perflaw_follow_(place.address) };
}

template <class T> static perflaw_place_<T> perflaw_target_(perflaw_place_<T> place, long)
{
    return place;
}

template <class T, class Target = typename perflaw_pointer_<T>::target, class = void>
static void perflaw_give_(perflaw_region region, perflaw_names_ names, perflaw_place_<T> place, int)
{
    if (__is_same(Target, char))
        perflaw_give_text_(region, names.length, perflaw_follow_(place.address), PERFLAW_MOST_TEXT_);
    else
        ::perflaw_give_(region, { names.pointee, names.pointee, names.length }, ::perflaw_target_(place, 0),
                        0);
}

template <class T, perflaw_word_ Size = sizeof(typename perflaw_pointer_<T>::target)>
static void perflaw_give_range_(perflaw_region region, const char *name, perflaw_place_<T> first,
                                perflaw_place_<T> last, int)
{
    perflaw_give_distance_(region, name, first.address, last.address, Size);
}

template <class First, class Last>
static void perflaw_give_range_(perflaw_region, const char *, First, Last, long)
{
}

/* The cast fails for a member of a virtual base, which lies at no fixed offset. */
template <class T, class Member, class Owner>
static auto perflaw_field_(perflaw_place_<T> place, Member Owner::*member)
    -> decltype(void(sizeof(Member)), void(static_cast<Member T::*>(member)),
                ::perflaw_place_of_(*static_cast<Member *>(nullptr)))
{
    Member T::*own = member;
    perflaw_word_ offset; /* which is how the Itanium C++ ABI represents it */
    __builtin_memcpy(&offset, &own, sizeof offset);
    return { place.address + offset };
}

/* Defines perflaw_field_of_NAME_(), which leads to no feature unless the type has that field, in public. */
#define PERFLAW_FIELD_(name)                                                                                 \
    template <class PerflawType>                                                                             \
    static auto perflaw_field_of_##name##_(perflaw_place_<PerflawType> perflaw_place, int)                   \
        ->decltype(::perflaw_field_(perflaw_place, &PerflawType::name))                                      \
    {                                                                                                        \
        return ::perflaw_field_(perflaw_place, &PerflawType::name);                                          \
    }                                                                                                        \
    template <class PerflawType>                                                                             \
    static perflaw_place_<void> perflaw_field_of_##name##_(perflaw_place_<PerflawType>, long)                \
    {                                                                                                        \
        return {};                                                                                           \
    }
#endif
