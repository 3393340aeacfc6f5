"""A running process can be recorded, and is left as it was. bench/attach.py repeats the hardest cases many times."""
import contextlib
import importlib.util
import os
import re
import shutil
import signal
import stat
import subprocess
import tempfile
import time
from pathlib import Path
from random import Random

import pytest

from conftest import ROOT, Perflaw
from subjects import PROGRAMS, build, functions
from test_hazards import header, outcome, words

specification = importlib.util.spec_from_file_location("attach", ROOT / "bench/attach.py")
bench = importlib.util.module_from_spec(specification)
specification.loader.exec_module(bench)

GXX = "g++ -O2 -g -rdynamic"
NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
MEMFD_CREATE, RESTART_SYSCALL, PROCESS_VM_READV, PTRACE, REBOOT = 319, 219, 310, 101, 169

YAMA = Path("/proc/sys/kernel/yama/ptrace_scope")
LAXEST_REFUSING_SCOPE = 3 if os.geteuid() == 0 else 1
pytestmark = pytest.mark.skipif(YAMA.exists() and int(YAMA.read_text()) >= LAXEST_REFUSING_SCOPE,
                                reason="Yama forbids attaching")
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
reads_filters = pytest.mark.skipif(os.geteuid() != 0 or "Seccomp:\t0" not in Path("/proc/self/status").read_text(),
                                   reason="needs root, outside any seccomp filter")


class Obedient:
    """Runs the program of obedient.cc."""

    def __init__(self, *command):
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1)
        self.pid = self.process.pid
        assert self("work 1") == 1

    def __call__(self, order):
        self.process.stdin.write(f"{order}\n")
        return int(self.process.stdout.readline())

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def maps(self):
        return Path(f"/proc/{self.pid}/maps").read_text()

    def is_as_it_was(self):
        return self("work 5") == 5 and not bench.changed_code(self.pid) and "perflaw-session" not in self.maps()

    def caught_signals(self):
        return re.search(r"SigCgt:.*", Path(f"/proc/{self.pid}/status").read_text())[0]


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return build(tmp_path_factory.mktemp("attach"), "attach/obedient.cc", GXX, name="obedient")


@pytest.fixture
def subject(program):
    with Obedient(program) as running:
        yield running


@contextlib.contextmanager
def attached(perflaw, pid, *options, prefix=()):
    """Records during the block, and ends as Ctrl-C does."""
    with subprocess.Popen([*prefix, perflaw.path, "record", "-p", str(pid), *options], cwd=perflaw.folder,
                          stderr=subprocess.PIPE, text=True) as recorder:
        try:
            bench.await_attachment(recorder)
            yield recorder
        finally:
            recorder.send_signal(signal.SIGINT)
        recorder.said = recorder.stderr.read()
    assert recorder.returncode == 0, recorder.said


def refusal(perflaw, pid, *options):
    return perflaw("record", "-p", pid, "--for", "10ms", *options, status=125).stderr


def test_calls_are_counted_exactly_and_give_their_law(perflaw, subject):
    for calls in 600, 900:
        with attached(perflaw, subject.pid, "-f", "work"):
            assert bench.changed_code(subject.pid)
            subject(f"work {calls}")
        assert subject.is_as_it_was()
        assert functions(perflaw)["work"]["calls"] == calls
    [law] = perflaw.json("infer")["annotations"]
    assert {factor["feature"] for case in law["cases"] for component in case["components"]
            for term in component["terms"] for factor in term["factors"]} == {"size"}
    assert [run["program"] for run in perflaw.json("info")["runs"]] == ["obedient"]


def test_a_whole_program_is_recorded_and_sampled(perflaw, subject):
    with attached(perflaw, subject.pid) as recorder:
        subject("work 30000")
    assert subject.is_as_it_was()
    assert perflaw.json("infer")["findings"][0]["function"] == "work", recorder.said
    assert "--each" not in perflaw("infer").stdout


def test_run_stops_by_itself_and_the_id_may_be_a_threads(perflaw, subject):
    subject("linger 1")
    thread = max(int(name) for name in os.listdir(f"/proc/{subject.pid}/task"))
    assert "work was never called" in perflaw("run", "-p", thread, "-f", "work", "--for", "50ms").stderr
    assert f"as a stretch of a longer run\nattached  to process {subject.pid}," in perflaw("info").stdout
    assert subject("go") == 0 and subject.is_as_it_was()


def test_attaching_again_maps_nothing_more(perflaw, subject):
    layouts, caught = [], subject.caught_signals()
    for _ in range(3):
        with attached(perflaw, subject.pid, "-f", "work"):
            subject("work 10")
        layouts.append((subject.maps(), sorted(os.listdir(f"/proc/{subject.pid}/fd"))))
    assert layouts[0] == layouts[1] == layouts[2] and subject.caught_signals() == caught


@pytest.mark.parametrize("compiler, libraries", [
    (GXX, ""),
    (GXX + " -no-pie -static-libgcc -static-libstdc++", ""),
    (GXX, "-Wl,--no-as-needed -l:libunwind.so.8"),
    ("clang++ -std=c++17 -O2 -g -stdlib=libc++ --rtlib=compiler-rt --unwindlib=libunwind", ""),
])
def test_a_call_in_progress_returns_or_throws_after_leaving(perflaw, tmp_path, compiler, libraries):
    with Obedient(build(tmp_path, "attach/obedient.cc", compiler, libraries)) as subject:
        for answer in -1, 1, -1:
            with attached(perflaw, subject.pid, "-f", "linger"):
                subject(f"linger {answer}")
            assert functions(perflaw)["linger"]["calls"] == 1
            assert subject("go") == 0 and subject.is_as_it_was()


def test_a_signal_handler_returns_among_the_patched_bytes(perflaw, subject):
    subject("fault")
    with attached(perflaw, subject.pid, "-f", "load"):
        assert subject("go") == 0
        subject("fault")
    assert functions(perflaw)["load"]["calls"] == 1
    assert subject("go") == 0 and subject.is_as_it_was()


def test_a_thread_may_hold_the_loaders_and_the_allocators_locks(perflaw, subject, tmp_path):
    source = "void on_plugin_load(void);\n__attribute__((constructor)) static void start(void) { on_plugin_load(); }"
    subject(f"lock {build(tmp_path, source, 'gcc -shared -fPIC', name='locker.so')}")
    with attached(perflaw, subject.pid, "-f", "work", "-m", "time,alloc"):
        subject("work 7")
    assert functions(perflaw)["work"]["calls"] == 7
    assert subject("go") == 0 and subject.is_as_it_was()


def test_a_half_done_transfer_is_finished(perflaw, subject):
    subject("receive")
    for _ in range(2):
        perflaw("record", "-p", subject.pid, "-f", "work", "--for", "10ms")
    assert subject("go") == 0 and subject.is_as_it_was()


def test_a_busy_program_bears_attaching_and_killed_recorders(perflaw, tmp_path):
    chance = Random(1)
    with contextlib.closing(bench.Busy(tmp_path)) as busy:
        for way in bench.WAYS:
            bench.attach_and_kill(perflaw.path, tmp_path, busy, way, chance.uniform(0.05, 0.4))
            assert bench.attach_and_kill(perflaw.path, tmp_path, busy, way, None)
            bench.attach_and_leave(perflaw.path, tmp_path, busy, way)
            assert functions(perflaw)["probed_sum"]["calls"] > 0


def test_a_busy_program_bears_a_killed_tracer(perflaw, tmp_path):
    assert bench.kill_at_steps(perflaw.path, tmp_path, Random(1).sample(range(bench.MOST_STEPS), 8)) == 8


@pytest.mark.parametrize("name", ["handler_steps_over_fault.c", "throws_from_fault.cc", "unwinds_at_every_step.c",
                                  "vanishing_memory.c", "many_short_threads.c", "thread_cancel_cleanup.c",
                                  "fork_in_handler.c", "coroutines_move_and_copy.c", "ways_into_the_entry.c"])
def test_hazards_are_unharmed_and_counted_exactly(perflaw, tmp_path, name):
    source, program = PROGRAMS / "hazards" / name, str(tmp_path / "program")
    subprocess.run(header(source, "build")[0].format(src=source, out=program), shell=True, check=True)
    counts = dict(pair.split("=") for pair in words(source, "calls"))
    gate = {"LD_PRELOAD": build(tmp_path, "attach/gate.c", "gcc -shared -fPIC", name="gate.so")}
    with subprocess.Popen([program], cwd=tmp_path, env=os.environ | gate, stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE) as hazard:
        hazard.stderr.readline()
        with attached(perflaw, hazard.pid, "--every", "1", *(word for name in counts for word in ("-f", name))):
            output = hazard.communicate(timeout=120)[0]
    assert (hazard.returncode, output) == outcome([program], tmp_path)
    found = functions(perflaw)
    for function in counts.keys() - set(words(source, "may skip")):
        assert counts[function] in ("?", str(found[function]["calls"])), function


def test_children_forked_meanwhile_are_recorded_and_left_too(perflaw, subject):
    with attached(perflaw, subject.pid, "-f", "work"):
        child = subject("fork")
        while not (perflaw.folder / "calls.perflaw").exists():
            time.sleep(0.02)
    assert not bench.changed_code(child) and "perflaw-session" not in Path(f"/proc/{child}/maps").read_text()
    assert f"such as {child}, are not recorded" in perflaw("record", "-p", subject.pid, "--for", "10ms").stderr


def test_a_stopped_recorder_holds_up_the_loading_of_a_library_only_briefly(perflaw, subject, tmp_path):
    plugin = bench.build_plugin(tmp_path)
    with attached(perflaw, subject.pid, "-f", "work") as recorder:
        recorder.send_signal(signal.SIGSTOP)
        os.waitpid(recorder.pid, os.WUNTRACED)
        try:
            assert subject(f"plugin {plugin}") == 2
        finally:
            recorder.send_signal(signal.SIGCONT)
    assert "gave up waiting" in recorder.said and subject.is_as_it_was()


def test_a_stopped_process_stays_stopped(perflaw, tmp_path):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as cat:
        cat.stdin.write(b"a")
        cat.stdin.flush()
        assert cat.stdout.read(1) == b"a"
        cat.send_signal(signal.SIGSTOP)
        try:
            os.waitpid(cat.pid, os.WUNTRACED)
            perflaw("record", "-p", cat.pid, "-f", "write@libc", "--for", "10ms")
            while "T (stopped)" not in (status := Path(f"/proc/{cat.pid}/status").read_text()):
                assert "S (sleeping)" not in status
        finally:
            cat.send_signal(signal.SIGCONT)
        assert cat.communicate(b"b")[0] == b"b"


def test_a_thread_that_will_not_stop_holds_the_others_only_briefly(perflaw, subject):
    subject("vfork")
    with subprocess.Popen([perflaw.path, "record", "-p", str(subject.pid)], cwd=perflaw.folder, stderr=subprocess.PIPE,
                          text=True) as recorder:
        while recorder.poll() is None and "tracing stop" not in Path(f"/proc/{subject.pid}/status").read_text():
            time.sleep(0.01)
        assert subject("go") == 0
        assert "one of its threads does not stop" in recorder.communicate()[1]
    assert subject.is_as_it_was()


def test_marked_regions_are_said_to_need_a_start(perflaw, tmp_path):
    source = "#include <perflaw.h>\n#include <stdio.h>\n"
    source += 'int main() { while (getchar() > 0) { perflaw_end(perflaw_begin("line")); dprintf(1, "1\\n"); } }'
    with Obedient(build(tmp_path, source, f"gcc -O2 -g -I{ROOT}/include")) as marked:
        assert "marked regions are not recorded" in refusal(perflaw, marked.pid, "-f", "line")


def test_the_first_thread_may_have_exited(perflaw, subject):
    subject("retire")
    assert subject("work 1") == 1
    with attached(perflaw, subject.pid, "-f", "work"):
        subject("work 3")
    assert functions(perflaw)["work"]["calls"] == 3 and subject("work 1") == 1


def test_the_end_of_the_process_ends_the_recording(perflaw, subject):
    with attached(perflaw, subject.pid, "-f", "work") as recorder:
        subject("work 4")
        subject.process.stdin.write("exit 3\n")
        assert subject.process.wait() == 3
        recorder.wait(timeout=60)
    assert "the process has ended" in recorder.said
    assert functions(perflaw)["work"]["calls"] == 4 and perflaw.json("info")["runs"][0]["status"] == 3


def test_rotated_profiles_add_up(perflaw, subject, tmp_path):
    calls = 0
    with attached(perflaw, subject.pid, "-f", "work", "--rotate", "1s"):
        while not list(tmp_path.glob("calls-*.perflaw")):
            calls += subject("work 10")
            time.sleep(0.02)
        calls += subject("work 10")
    profiles = list(tmp_path.glob("calls-*.perflaw"))
    assert len(profiles) >= 2 and sum(functions(perflaw, each)["work"]["calls"] for each in profiles) == calls
    assert subject.is_as_it_was()


def test_a_binary_that_was_replaced_is_read_from_the_process(perflaw, program, tmp_path):
    copy = shutil.copy(program, tmp_path / "server")
    with Obedient(copy) as subject:
        os.replace(shutil.copy("/bin/true", tmp_path / "newer"), copy)
        with attached(perflaw, subject.pid, "-f", "work@server"):
            subject("work 9")
    assert functions(perflaw)["work"]["calls"] == 9 and "size" in functions(perflaw)["work"]["features"]


CONTAINER = """set -e; mount -t tmpfs none root; cd root; mkdir app old
debug=usr/lib/debug/.build-id/$(readelf -n "$1" | sed -n 's|.*Build ID: \\(..\\)|\\1/|p').debug
install -D "$1" "$debug"; strip -g "$1" -o app/server; cp ../plugin.so app/real.so; ln -s /app/real.so app/plugin.so
cp --parents -L $(ldd "$1" | grep -o '/[^ ]*') .
pivot_root . old; exec /app/server"""


def test_a_process_in_a_container_is_recorded_from_outside(perflaw, program, tmp_path):
    private = ["unshare", "--map-root-user", "--mount", "--ipc", "--net", "--pid", "--fork", "--kill-child"]
    if subprocess.run([*private, "true"]).returncode:
        pytest.skip("needs user namespaces")
    bench.build_plugin(tmp_path)
    (tmp_path / "root").mkdir()
    there = ["env", "-C", tmp_path, "PATH=/usr/sbin:/usr/bin"]
    with Obedient(*there, *private, "sh", "-c", CONTAINER, "sh", program) as subject:
        pid = int(Path(f"/proc/{subject.pid}/task/{subject.pid}/children").read_text())
        with attached(perflaw, pid, "-f", "work", "-f", "probed_in_plugin@real.so"):
            assert subject("work 11") == 11 and subject("plugin /app/plugin.so") == 2
        assert subject("work 1") == 1 and "perflaw-session" not in Path(f"/proc/{pid}/maps").read_text()
    found = functions(perflaw)
    assert (found["work"]["calls"], found["probed_in_plugin"]["calls"]) == (11, 1)
    assert "size" in found["work"]["features"]


@pytest.fixture
def public(perflaw, program):
    """A copy of perflaw and of the program, in a folder that any user may use."""
    with tempfile.TemporaryDirectory() as name:
        folder, built = Path(name), Path(perflaw.path).parents[1]
        folder.chmod(0o777)
        for part in "bin/perflaw", "lib/perflaw/libperflaw-agent.so":
            (folder / part).parent.mkdir(parents=True)
            shutil.copy(built / part, folder / part)
        shutil.copy(program, folder)
        copy = Perflaw(folder)
        copy.path = str(folder / "bin/perflaw")
        yield copy


def as_nobody(perflaw, *words):
    return subprocess.run([*NOBODY, perflaw.path, *map(str, words)], cwd=perflaw.folder, capture_output=True, text=True)


@needs_root
def test_a_user_needs_no_more_than_a_debuggers_rights(public, subject):
    with Obedient(*NOBODY, public.folder / "obedient") as own:
        if not YAMA.exists() or YAMA.read_text() == "0\n":
            with attached(public, own.pid, "-f", "work", prefix=NOBODY):
                own("work 6")
            assert functions(public)["work"]["calls"] == 6 and own.is_as_it_was()
        own(f"deny {REBOOT}")
        assert re.search("seccomp|Yama", as_nobody(public, "record", "-p", own.pid).stderr)
    assert "another user, root; run perflaw with sudo" in as_nobody(public, "record", "-p", subject.pid).stderr


@needs_root
def test_only_the_processes_user_may_open_the_shared_memory(perflaw, public):
    with Obedient(*NOBODY, public.folder / "obedient") as subject, attached(perflaw, subject.pid, "-f", "work"):
        start, end = (int(n, 16) for n in re.search(r"(\w+)-(\w+) .*perflaw-session", subject.maps()).groups())
        memory = os.stat(f"/proc/{subject.pid}/map_files/{start:x}-{end:x}")
        assert (memory.st_uid, stat.S_IMODE(memory.st_mode)) == (65534, 0o600)


def test_filters_are_checked_for_each_call_that_an_attached_agent_makes():
    made = {name for source in (ROOT / "src/guest/agent").glob("*.c")
            for name in re.findall(r"pl_syscall\(\s*SYS_(\w+)", source.read_text())}
    checked = set(re.findall(r"(?:CALL\(|SYS_)(\w+)", (ROOT / "src/capture/attach/seccomp.c").read_text()))
    at_start_or_exec = {"shmctl", "shmat", "geteuid", "getuid", "access", "getrlimit", "openat", "read"}
    assert made - checked == at_start_or_exec | {"rt_tgsigqueueinfo"}  # which is for dying


@reads_filters
def test_a_filter_that_would_kill_is_named_and_one_that_would_not_is_no_obstacle(perflaw, subject):
    for order in f"forbid {REBOOT}", f"forbid {RESTART_SYSCALL}", f"deny {PROCESS_VM_READV}", "nap":
        subject(order)
    with attached(perflaw, subject.pid, "-f", "work"):
        subject("work 2")
    assert functions(perflaw)["work"]["calls"] == 2
    subject(f"forbid {MEMFD_CREATE}")
    assert "seccomp filter would kill it for calling memfd_create" in refusal(perflaw, subject.pid)
    assert subject.is_as_it_was()


@reads_filters
def test_a_filter_that_makes_the_loading_fail_is_named(perflaw, subject):
    subject(f"deny {MEMFD_CREATE}")
    assert re.search("cannot make a memfd.*seccomp", refusal(perflaw, subject.pid))
    assert subject.is_as_it_was()


@reads_filters
def test_a_sandbox_that_is_entered_meanwhile_still_gets_its_code_back(perflaw, subject):
    with attached(perflaw, subject.pid, "-f", "work") as recorder:
        subject(f"forbid {MEMFD_CREATE}")
    assert "runs on with its own code, but holds perflaw's shared memory" in recorder.said
    assert subject("work 2") == 2 and not bench.changed_code(subject.pid)


@pytest.mark.parametrize("order", ["deny", "forbid"])
def test_a_filter_on_perflaw_itself_is_named(perflaw, program, subject, order):
    done = subprocess.run([program, order, str(PTRACE), perflaw.path, "record", "-p", str(subject.pid)],
                          cwd=perflaw.folder, env=os.environ | {"ASAN_OPTIONS": "detect_leaks=0"}, capture_output=True)
    assert done.returncode == 125 and b"perflaw runs under a seccomp filter" in done.stderr


def test_another_tracer_or_recorder_is_named(perflaw, subject, tmp_path):
    with attached(perflaw, subject.pid, "-f", "work") as recorder:
        assert f"recording it already, as process {recorder.pid}" in refusal(perflaw, subject.pid, "-o", "second")
    source = "#include <sys/ptrace.h>\n#include <unistd.h>\n"
    source += 'int main() { ptrace(PTRACE_TRACEME); write(1, "", 1); pause(); }'
    with subprocess.Popen([build(tmp_path, source)], stdout=subprocess.PIPE) as traced:
        traced.stdout.read(1)
        said = perflaw("record", "-p", traced.pid, status=None).stderr
        traced.kill()
    assert f"(process {os.getpid()}), and can have only one tracer" in said


def test_a_mistyped_pattern_leaves_the_process_untouched(perflaw, subject):
    before = subject.maps()
    assert re.search("'wrok'.*work", refusal(perflaw, subject.pid, "-f", "wrok"))
    assert subject.maps() == before and not list(perflaw.folder.iterdir())


def test_a_static_program_is_refused_but_can_be_sampled(perflaw, tmp_path):
    source = "#include <unistd.h>\nint main() { write(1, \"\", 1); for (;;) continue; }"
    with subprocess.Popen([build(tmp_path, source, "gcc -O2 -g -static")], stdout=subprocess.PIPE) as static:
        static.stdout.read(1)
        refused = perflaw("record", "-p", static.pid, status=None)
        sampled = perflaw("record", "-p", static.pid, "--sample", "--for", "300ms", status=None)
        static.kill()
    assert refused.returncode == 125 and "linked statically" in refused.stderr
    assert "cannot sample" in sampled.stderr or perflaw.json("graph")["functions"][0]["name"] == "main"


def test_python_is_recorded_natively_and_told_so(perflaw):
    script = "import sys\nfor line in sys.stdin: print(len(sorted(line)) > 0 and 1, flush=True)"
    with Obedient("/usr/bin/python3", "-c", script) as python, attached(perflaw, python.pid, "-f", "read@libc"):
        assert python("again") == 1
    assert "for Python functions, start the program under perflaw" in perflaw("info").stdout
    assert functions(perflaw)["read"]["calls"] > 0


@pytest.mark.parametrize("options, message", [
    (["-p", "redis"], "-p takes the id of one process"),
    (["-p", "12 34"], "-p takes the id of one process"),
    (["-p", "2000000000"], "no such process"),
    (["-p", "2000000000", "--", "true"], "leave out the command"),
    (["-p", "2000000000", "--simulate"], "--simulate must start the program itself"),
    (["-p", "2000000000", "--each", "n=1,2"], "--each must start the program itself"),
    (["-p", "2000000000", "--for", "soon"], "--for takes a time"),
    (["--for", "1s", "--simulate", "--", "true"], "leave out --for"),
])
def test_bad_options_name_the_fix(perflaw, options, message):
    assert message in perflaw("record", *options, status=125).stderr


def test_for_ends_the_recording_of_a_command_which_runs_on(perflaw, program):
    with subprocess.Popen([perflaw.path, "run", "-f", "work", "--for", "2s", "--", program], cwd=perflaw.folder,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True,
                          bufsize=1) as run:
        run.stdin.write("work 300\n")
        assert run.stdout.readline() == "300\n"
        while "work.time" not in (line := run.stderr.readline()):
            assert line
        [child] = [pid for pid in Path(f"/proc/{run.pid}/task/{run.pid}/children").read_text().split()
                   if Path(f"/proc/{pid}/comm").read_text() == "obedient\n"]
        assert "it was started under perflaw" in refusal(perflaw, child, "-o", "second")
        run.stdin.write("work 50\n")
        assert run.stdout.readline() == "50\n"
        assert "work.time" not in run.communicate("exit 7\n")[1] and run.returncode == 7
    assert functions(perflaw)["work"]["calls"] == 300


def test_for_does_not_prolong_a_shorter_command(perflaw, program):
    perflaw("record", "-f", "work", "--for", "1h", "--", program, input="exit 5\n", status=5)
    assert "ended with status 5" in perflaw("info").stdout
