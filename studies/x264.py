#!/usr/bin/env python3
"""x264: what the time to encode a frame depends on, how its threads wait, and two resolutions predicted unseen.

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
from plot import Panel, draw
from study import Call, Study, features_of, options, selection

SEEN = ["320x180", "352x288", "480x270", "480x360", "640x360", "640x480", "960x540"]
LEFT_OUT = ["800x450", "1280x720"]
PRESETS = ["ultrafast", "veryfast", "medium"]
THREADS = [1, 2, 3, 4, 6]
FRAMES, KEYFRAME_INTERVAL = 48, 12
CLIP_PACKAGE, CLIP = "python3-imageio", "usr/lib/python3/dist-packages/imageio/resources/images/cockatoo.mp4"
ENCODE, WAIT = "slices_write", "x264_8_threadpool_wait"
MOST_ERROR = 0.15


@dataclass(frozen=True)
class Run:
    resolution: str
    preset: str
    threads: int

    @property
    def profile(self) -> str:
        return f"{self.resolution}-{self.preset}-{self.threads}.perflaw"


def scaled_clip(folder: Path, resolution: str) -> Path:
    if not (folder / CLIP).exists():
        debian.unpack(folder, CLIP_PACKAGE)
    return programs.make(folder / f"{resolution}.y4m", folder,
                         f"ffmpeg -v error -y -i {CLIP} -frames:v {FRAMES} -s {resolution} -pix_fmt yuv420p part.y4m",
                         f"mv part.y4m {resolution}.y4m")


def record(study: Study, x264: Path, run: Run) -> bool:
    """Whether the recorded encoder wrote the same video as a plain one."""
    command = [str(x264), "--quiet", "--no-progress", f"--preset={run.preset}", f"--threads={run.threads}",
               f"--keyint={KEYFRAME_INTERVAL}", "-o", "-", str(scaled_clip(study.cases / "clips", run.resolution))]
    recorder = [study.perflaw, "record", *selection([ENCODE, WAIT]), "-m", "time,cpu,lock_wait", "-o", run.profile]
    plain, recorded = (subprocess.run(words, cwd=study.folder, check=True, capture_output=True).stdout
                       for words in (command, [*recorder, "--", *command]))
    return plain == recorded


def error_of_total(calls: list[Call], metric: str) -> float:
    return sum(float(call["p50"]) for call in calls) / sum(float(call[metric]) for call in calls) - 1


def judge_prediction(study: Study, runs: list[Run], metric: str) -> list[float]:
    """Says how far off the law is for each resolution that was left out, and returns the errors of their totals."""
    errors = []
    for resolution in LEFT_OUT:
        by_preset = {preset: study.predicted("x264.laws", ENCODE, metric, *(
            run.profile for run in runs if (run.resolution, run.preset) == (resolution, preset))) for preset in PRESETS}
        calls = [call for calls in by_preset.values() for call in calls]
        errors.append(error_of_total(calls, metric))
        study.say(f"{ENCODE}.{metric} at {resolution}: {errors[-1]:+.1%} over {len(calls)} frames ("
                  + ", ".join(f"{preset} {error_of_total(calls, metric):+.1%}" for preset, calls in by_preset.items())
                  + f"); one frame: {median(abs(error_of_total([call], metric)) for call in calls):.1%} at the median")
    return errors


def plot(study: Study, runs: list[Run]) -> None:
    work = Panel(f"{ENCODE}.cpu (3600 and 1450 were left out)", "macroblocks in the frame", "ms")
    waiting = Panel(f"{ENCODE}.lock_wait, at 960x540", "--threads", "ms", logarithmic="")
    for colour, preset in enumerate(PRESETS):
        own = [run for run in runs if run.preset == preset]
        calls = study.predicted("x264.laws", ENCODE, "cpu", *(run.profile for run in own))
        work.calls(preset, colour, calls, "h.mb.i_mb_count", "cpu")
        calls = study.predicted("x264.laws", ENCODE, "lock_wait",
                                *(run.profile for run in own if run.resolution == "960x540"))
        waiting.calls(preset, colour, calls, "h.param.i_threads", "lock_wait")
    draw(study.folder / "x264.png", work, waiting)


def main() -> int:
    arguments = options(__doc__).parse_args()
    study = Study("x264", arguments)
    debian.install("ffmpeg")
    x264 = programs.x264(study.cases)
    runs = [Run(*settings) for settings in itertools.product(SEEN + LEFT_OUT, PRESETS, THREADS)]
    random.Random(arguments.seed).shuffle(runs)
    print(f"Encoding {len(runs)} times plain, and as often recorded", flush=True)
    same = sum(record(study, x264, run) for run in runs)

    seen = [run.profile for run in runs if run.resolution in SEEN]
    study.show("infer", "--no-plot", "-o", "x264.laws", *seen)
    errors = judge_prediction(study, runs, "cpu")
    judge_prediction(study, runs, "time")
    study.expect(same == len(runs), f"{same} of {len(runs)} recorded runs wrote the same video as plain ones")
    study.expect(all(abs(error) <= MOST_ERROR for error in errors),
                 f"the left-out CPU times are predicted within {MOST_ERROR:.0%}")
    study.expect(any("thread" in feature for feature in features_of(study.law(ENCODE, "lock_wait", *seen))),
                 "waiting has a law in the number of threads")
    plot(study, runs)
    return study.finish(*seen)


if __name__ == "__main__":
    sys.exit(main())
