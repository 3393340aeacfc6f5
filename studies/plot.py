"""Draws a study's figure with gnuplot."""
import subprocess
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

import debian
from study import Call

Points = list[tuple[float, float]]
COLOURS = ["0072b2", "d55e00", "009e73", "cc79a7"]  # Okabe and Ito's, which colour-blind readers can tell apart
NS_PER_MS = 1e6
LONG_AXIS = 600  # as the ratio of its ends


@dataclass
class Panel:
    title: str
    x_label: str
    y_label: str
    logarithmic: str = "xy"
    series: list[tuple[str, Points]] = field(default_factory=list)  # each with its style

    def dots(self, label: str, colour: int, points: Points) -> None:
        self.series.append((f"with points pt 7 ps 0.4 lc rgb '#b0{COLOURS[colour]}' notitle", points))
        self.series.append((f"with points pt 7 lc rgb '#{COLOURS[colour]}' title '{label}'", []))

    def line(self, colour: int, points: Points) -> None:
        """Through the median at each x."""
        groups = defaultdict(list)
        for x, y in points:
            groups[x].append(y)
        self.series.append((f"with lines lw 2 lc rgb '#{COLOURS[colour]}' notitle",
                            [(x, median(groups[x])) for x in sorted(groups)]))

    def calls(self, label: str, colour: int, calls: list[Call], feature: str, metric: str, law: bool = True) -> None:
        """Dots for the calls, in milliseconds, and a line for what their law predicts."""
        def points(column: str) -> Points:
            return [(float(call[feature]), float(call[column]) / NS_PER_MS)
                    for call in calls if call.get(feature) and call[column]]
        self.dots(label, colour, points(metric))
        if law:
            self.line(colour, points("p50"))


def law_panel(calls: list[Call], function: str, metric: str, feature: str) -> Panel:
    panel = Panel(f"{function}.{metric}", feature, "ms")
    panel.calls("calls", 0, calls, feature, metric)
    return panel


def ticks(panel: Panel, axis: str) -> str:
    """On a short logarithmic axis gnuplot would label one power of ten, or none."""
    values = [point["xy".index(axis)] for _, points in panel.series for point in points]
    if axis not in panel.logarithmic or not 0 < max(values) < LONG_AXIS * min(values):
        return f"set {axis}tics autofreq"
    return f"set {axis}tics ({', '.join(f'{step}e{power}' for power in range(-6, 9) for step in (1, 2, 5))})"


def draw(path: Path, *panels: Panel) -> None:
    debian.install("gnuplot-nox", "fonts-dejavu-core")
    lines = [f"set terminal pngcairo noenhanced size {440 * len(panels)},380 font 'DejaVu Sans,9'",
             f"set multiplot layout 1,{len(panels)}", "set key top left Left reverse samplen 1", "set border 3",
             "set tics nomirror", "set format '%g'",
             "set grid lc rgb '#cccccc'", "set autoscale fix", "set offsets graph .04, graph .04"]
    for panel in panels:
        lines += [f"set title '{panel.title}'", f"set xlabel '{panel.x_label}'", f"set ylabel '{panel.y_label}'",
                  "unset logscale", f"set logscale {panel.logarithmic}" if panel.logarithmic else "",
                  ticks(panel, "x"), ticks(panel, "y"),
                  "plot " + ", ".join(("'-' " if points else "keyentry ") + style for style, points in panel.series)]
        lines += ["\n".join(f"{x} {y}" for x, y in points) + "\ne" for _, points in panel.series if points]
    path.write_bytes(subprocess.check_output(["gnuplot"], input="\n".join(lines).encode()))
