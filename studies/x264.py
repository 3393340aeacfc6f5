#!/usr/bin/env python3
"""x264: what the time to encode a frame depends on, how its threads wait, and resolutions predicted unseen.

No feature is named to perflaw. The runs are shuffled, so that a change in the machine's speed favours no setting.
"""
import itertools
import random
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import debian
import programs
from plot import Panel, draw, law_panel
from study import Call, Study, features_of, options

SEEN = ["320x180", "352x288", "480x270", "480x360", "640x360", "640x480", "960x540"]
LEFT_OUT = ["800x450", "1344x756"]
# At the clip's own size, its blocks fall on those of the encoder that made it, and twice as many can be skipped.
OWN_SIZE = "1280x720"
PRESETS = ["ultrafast", "veryfast", "medium"]
THREADS, MANY_THREADS = [1, 2, 4], [1, 2, 3, 4, 5, 6, 8, 10]
# The frames of one run share the machine's mood, so a setting needs several runs.
REPEATS = range(3)
FRAMES, KEYFRAME_INTERVAL = 48, 12
# Each thread's first frame waits less than its later ones, so a short clip would show mostly the start.
FRAMES_FOR_WAITING = 240
CLIP_PACKAGE, CLIP = "python3-imageio", "usr/lib/python3/dist-packages/imageio/resources/images/cockatoo.mp4"
ENCODE = "slices_write"
MOST_ERROR = 0.15


@dataclass(frozen=True)
class Run:
    resolution: str
    preset: str
    threads: int
    frames: int
    repeat: int

    @property
    def profile(self) -> str:
        return f"{self.resolution}-{self.preset}-{self.threads}-{self.frames}-{self.repeat}.perflaw"


def scaled_clip(folder: Path, run: Run) -> Path:
    name = f"{run.resolution}-{run.frames}.y4m"
    if not (folder / CLIP).exists():
        debian.unpack(folder, CLIP_PACKAGE)
    return programs.make(folder / name, folder,
                         f"ffmpeg -v error -y -i {CLIP} -frames:v {run.frames} -s {run.resolution} -pix_fmt yuv420p"
                         " part.y4m", f"mv part.y4m {name}")


def record(study: Study, x264: Path, run: Run) -> bool:
    """Whether the recorded encoder wrote the same video as a plain one."""
    command = [str(x264), "--quiet", "--no-progress", f"--preset={run.preset}", f"--threads={run.threads}",
               f"--keyint={KEYFRAME_INTERVAL}", "-o", "-", str(scaled_clip(study.cases / "clips", run))]
    recorder = [study.perflaw, "record", "-f", ENCODE, "-m", "time,cpu,lock_wait", "-o", run.profile]
    plain, recorded = (subprocess.run(words, cwd=study.folder, check=True, capture_output=True).stdout
                       for words in (command, [*recorder, "--", *command]))
    return plain == recorded


def error_of_total(calls: list[Call], metric: str) -> float:
    return sum(float(call["p50"]) for call in calls) / sum(float(call[metric]) for call in calls) - 1


def predict(study: Study, runs: list[Run], resolution: str, metric: str) -> float:
    """Says how far off the law is for one resolution, and returns the error of the total."""
    by_preset = {preset: study.predicted("x264.laws", ENCODE, metric, *(
        run.profile for run in runs if (run.resolution, run.preset) == (resolution, preset))) for preset in PRESETS}
    calls = [call for calls in by_preset.values() for call in calls]
    study.say(f"{ENCODE}.{metric} at {resolution}: {error_of_total(calls, metric):+.1%} over {len(calls)} frames ("
              + ", ".join(f"{preset} {error_of_total(calls, metric):+.1%}" for preset, calls in by_preset.items())
              + f"); one frame: {median(abs(error_of_total([call], metric)) for call in calls):.1%} at the median")
    return error_of_total(calls, metric)


def study_work(study: Study, runs: list[Run]) -> Panel:
    seen = [run.profile for run in runs if run.resolution in SEEN]
    study.show("infer", "--no-plot", "-m", "cpu,time", "-o", "x264.laws", *seen)
    for resolution in [*LEFT_OUT, OWN_SIZE]:
        error = predict(study, runs, resolution, "cpu")
        predict(study, runs, resolution, "time")
        if resolution in LEFT_OUT:
            study.expect(abs(error) <= MOST_ERROR, f"the CPU time at {resolution} is predicted within {MOST_ERROR:.0%}")
    panel = Panel(f"{ENCODE}.cpu; 1450, 3600 and 4032 were left out", "macroblocks in the frame", "ms")
    for colour, preset in enumerate(PRESETS):
        calls = study.predicted("x264.laws", ENCODE, "cpu", *(run.profile for run in runs if run.preset == preset))
        panel.calls(preset, colour, calls, "h.mb.i_mb_count", "cpu")
    return panel


def study_waiting(study: Study, runs: list[Run]) -> Panel:
    profiles = [run.profile for run in runs]
    study.show("infer", "--no-plot", "-m", "lock_wait", "-o", "waiting.laws", *profiles)
    study.expect(any("thread" in feature for feature in features_of(study.law(ENCODE, "lock_wait", *profiles))),
                 "waiting has a law in the number of threads")
    panel = law_panel(study.predicted("waiting.laws", ENCODE, "lock_wait", *profiles), ENCODE, "lock_wait",
                      "h.param.i_threads")
    panel.logarithmic = ""
    return panel


def main() -> int:
    arguments = options(__doc__).parse_args()
    study = Study("x264", arguments)
    debian.install("ffmpeg")
    x264 = programs.x264(study.cases)
    grid = [Run(*settings)
            for settings in itertools.product([*SEEN, *LEFT_OUT, OWN_SIZE], PRESETS, THREADS, [FRAMES], REPEATS)]
    crowds = [Run("480x270", "medium", threads, FRAMES_FOR_WAITING, repeat)
              for threads in MANY_THREADS for repeat in REPEATS]
    runs = random.Random(arguments.seed).sample(grid + crowds, len(grid + crowds))
    print(f"Encoding {len(runs)} times plain, and as often recorded", flush=True)
    differing = [run for run in runs if not record(study, x264, run)]
    study.say(f"{len(runs) - len(differing)} of {len(runs)} recorded runs wrote the same video as plain ones")
    # With threads, plain x264 differs from itself in about one run of 400.
    study.expect(all(run.threads > 1 and record(study, x264, run) for run in differing),
                 "any others had threads, and wrote the same video when repeated")
    draw(study.folder / "x264.png", study_work(study, [run for run in runs if run in grid]),
         study_waiting(study, [run for run in runs if run in crowds]))
    return study.finish("-m", "cpu", *(run.profile for run in runs if run in grid and run.resolution in SEEN))


if __name__ == "__main__":
    sys.exit(main())
