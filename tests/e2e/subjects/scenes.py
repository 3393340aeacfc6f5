"""Scenes for test_python.py. The first argument names one."""
import array
import asyncio
import collections
import dataclasses
import enum
import gc
import multiprocessing
import os
import random
import signal
import sys
import threading
import traceback
import weakref

LIMITS = [1, 2, 3]


class Mode(enum.IntEnum):
    LINE = 1
    SQUARE = 2


class Touchy(list):
    """Says so if any of its code runs."""

    def __len__(self):
        print("ran")
        return 99

    def __getattr__(self, name):
        print("ran")

    @property
    def hidden(self):
        print("ran")


@dataclasses.dataclass(slots=True)
class Settings:
    width: int
    tags: set


Point = collections.namedtuple("Point", "x names")


class Parser:
    def __init__(self):
        self.rules = {"a": 1, "b": 2}
        self.settings = Settings(80, {1, 2, 3, 4})
        self.gone = 1
        del self.gone

    def parse(self, text, mode, touchy, point, *rest, scale=1.5, **options):
        return lambda: (text, LIMITS)


def shapes(queue, numbers, view, span, huge, nothing, keys):
    return LIMITS


def features():
    Parser().parse("héllo", Mode.SQUARE, Touchy("ab"), Point(7, "abc"), 1, 2, strict=True)()
    opened = Parser()
    vars(opened)["late"] = b"bytes"
    opened.parse("", Mode.LINE, None, None)
    shapes(collections.deque("abc"), array.array("d", [0] * 5), memoryview(bytes(24)).cast("B", (4, 6)),
           range(0, 20, 2), 1 << 100, None, {1: 2}.keys())


def matrix(rows):
    pass


def arrays():
    import numpy
    matrix(numpy.zeros((3, 5)))


def build(text):
    return bytearray(1000 * len(text)), [bytes(100) for _ in text]


def chunks(count):
    for _ in range(count):
        yield bytearray(5000)


async def serve(count):
    for _ in range(count):
        bytearray(3000)
        await asyncio.sleep(0)


async def serve_all(counts):
    await asyncio.gather(*map(serve, counts))


def laws():
    random.seed(1)
    counts = [random.randint(20, 200) for _ in range(100)]
    for count in counts:
        build("x" * count)
        for _ in chunks(count):
            bytearray(70000)
    asyncio.run(serve_all(counts))


def abandons():
    for taken in range(1, 6):
        stream = chunks(100)
        for _ in range(taken):
            next(stream)
    stream = chunks(3)
    next(stream)
    helper = threading.Thread(target=list, args=[stream])
    helper.start()
    helper.join()


def work(number):
    return number


def work_often(times):
    for number in range(times):
        work(number)


def crowd():
    threads = [threading.Thread(target=work_often, args=[1000]) for _ in range(4)]
    for method in "fork", "spawn":
        child = multiprocessing.get_context(method).Process(target=work_often, args=[500])
        child.start()
        child.join()
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


class Resource:
    def lets_go(self, other, *rest, named=None):
        print(sys.getrefcount(self), sys.getrefcount(other), sys.getrefcount(rest[0]), sys.getrefcount(named))
        alive = weakref.ref(other)
        del other
        print("freed:", alive() is None)


def fails(depth):
    return fails(depth - 1) if depth else 1 / 0


def descend(depth):
    return depth and 1 + descend(depth - 1)


def bottomless(depth):
    try:
        return bottomless(depth + 1)
    except RecursionError:
        return depth


def catches():
    try:
        yield 1
    except ValueError as error:
        yield repr(error)


def on_alarm(number, frame):
    pass


def introspects():
    """Prints what a profiler could disturb."""
    for turn in range(20):  # Hot code is specialised.
        try:
            raise KeyError
        except KeyError:
            [Resource().lets_go(Resource(), [], named=[]) for _ in (turn,)]
    try:
        fails(2)
    except ZeroDivisionError:
        traceback.print_exc(file=sys.stdout)
    stream = catches()
    print(next(stream), stream.throw(ValueError(1)), bottomless(0), sys.getprofile(), sys.gettrace())

    def tracer(frame, event, _):
        print(frame.f_code.co_name, event, frame.f_lineno)
        return tracer
    for install in sys.settrace, sys.setprofile:
        install(tracer)
        descend(2)
        install(None)
    parser = Parser()
    parser.parse("", 0, 0, 0)
    print(sorted(type(each).__name__ for each in gc.get_referents(parser)), sorted(sys.modules))
    for tool in range(6) if hasattr(sys, "monitoring") else ():
        print(sys.monitoring.get_tool(5 - tool))
        sys.monitoring.use_tool_id(tool, "mine")
        sys.monitoring.free_tool_id(tool)
    signal.signal(signal.SIGALRM, on_alarm)
    signal.setitimer(signal.ITIMER_REAL, 1e-4, 1e-4)
    for _ in range(20000):
        signal.signal(signal.SIGALRM, on_alarm)
    signal.setitimer(signal.ITIMER_REAL, 0)
    sys.setrecursionlimit(400000)
    print(descend(300000))
    threading.stack_size(1 << 16)
    small = threading.Thread(target=lambda: print(descend(5000)))
    small.start()
    small.join()


def switches(other):
    other.switch()


def greenlets():
    from greenlet import getcurrent, greenlet
    main = getcurrent()
    workers = [greenlet(lambda: [switches(main) for _ in range(50)]) for _ in range(3)]
    for worker in workers * 51:
        switches(worker)
    print([worker.dead for worker in workers])


def is_listed(item, seen):
    return item in seen


def quadratic():
    seen = []
    for item in range(int(sys.argv[2])):
        if not is_listed(item, seen):
            seen.append(item)


def hot():
    for _ in range(100):
        work_often(30000)


def add_up(count):
    return sum(range(count))


def passes_on(count):
    return add_up(count)


def wrapped():
    for _ in range(40000):
        passes_on(600)


def scans():
    size = int(sys.argv[2])
    items = list(range(size))
    for _ in range(60000):
        is_listed(-1, items)
    add_up(size * 15000)


def define_and_call(prefix):
    """Those past the first 200 are the ones that a process numbers itself."""
    for number in range(600):
        names = {"__name__": "made"}
        exec(f"def {prefix}{number}(): pass", names)
        names[f"{prefix}{number}"]()


def multitude():
    children = []
    for own in "a", "b", "c":
        children.append(os.fork())
        if not children[-1]:
            define_and_call("shared")
            __import__({"a": "_bz2", "b": "_lzma", "c": "_sqlite3"}[own])
            define_and_call(own)
            os._exit(0)
    for child in children:
        os.waitpid(child, 0)


if __name__ == "__main__":
    globals()[sys.argv[1]]()
