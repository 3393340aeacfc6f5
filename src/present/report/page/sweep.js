// Functions' totals against the size of the run.
import { scaleOf } from "axes.js";
import { hatchUnseen } from "curves.js";
import { CLOCK, clockText, findingOn, shortName } from "data.js";
import { card, element, fill, keepingFocus, menu } from "dom.js";
import { figure } from "figure.js";
import { shortened, valueText } from "format.js";
import { dots, line } from "marks.js";
import { remember, route } from "route.js";
import { colour, seriesColour, seriesShape } from "theme.js";

/** A finding tells of ten times the job. */
const FORESEEN_FACTOR = 10;
const FORESEEN_DASH = [5, 4];
const LONGEST_LEGEND = 32;

/**
 * The median total at each size.
 * @param {[size: number, ns: number][]} runs
 * @returns {Point[]}
 */
function medians(runs) {
    /** @type {Map<number, number[]>} */
    const bySize = new Map(runs.map(([size]) => [size, []]));
    for (const [size, ns] of [...runs].sort((a, b) => a[1] - b[1])) bySize.get(size)?.push(ns);
    return [...bySize].sort(([a], [b]) => a - b)
        .map(([x, totals]) => ({ x, y: (totals[(totals.length - 1) >> 1] + totals[totals.length >> 1]) / 2 }));
}

/**
 * @param {Findings} findings
 * @param {Series} series
 * @param {string} size
 * @param {boolean} withRuns Each run as a dot, beside the line through their medians.
 * @returns {Dataset[]}
 */
function seriesDatasets({ list, sweep }, series, size, withRuns) {
    const runs = series.runs[sweep?.sizes.indexOf(size) ?? 0];
    const rank = list.findIndex((finding) => finding.function === series.function);
    const finding = list[rank] ?? undefined;
    const name = shortName(series.function);
    /** @param {Point} point */
    const told = ({ x, y }) => ({ x, y, lines: [name, `${size} = ${valueText(x)}`, clockText(y)] });
    const curve = medians(runs).map(told);
    const stroke = finding ? seriesColour(rank) : colour("muted", 0.6);
    const marks = { pointStyle: seriesShape(finding && rank), backgroundColor: stroke };
    const last = curve.at(-1);
    const power = finding?.evidence === "runs" && series.size === size ? finding.power : undefined;
    return [
        line(curve, stroke, {
            ...marks, label: finding && `${rank + 1}. ${shortened(name, LONGEST_LEGEND)}`, borderWidth: finding ? 2 : 1,
            pointRadius: withRuns ? 0 : finding ? 4 : 2, pointHitRadius: 4, pointHoverRadius: 6,
        }),
        withRuns ? dots(runs.map(([x, y]) => told({ x, y })), { ...marks, borderColor: stroke }) : [],
        last && power !== undefined
            ? line([{ x: last.x, y: last.y }, { x: last.x * FORESEEN_FACTOR, y: last.y * FORESEEN_FACTOR ** power }],
                stroke, { borderDash: FORESEEN_DASH })
            : [],
    ].flat();
}

/**
 * @param {Findings} findings
 * @param {Series[]} shown
 * @param {string} size
 */
function totalsPlot(findings, shown, size) {
    const isAlone = shown.length === 1;
    const datasets = shown.flatMap((series) => seriesDatasets(findings, series, size, isAlone));
    const points = datasets.flatMap(({ data }) => data);
    const largest = Math.max(...points.filter((point) => point.lines).map((point) => point.x));
    const isForeseen = datasets.some((dataset) => dataset.borderDash);
    const hasOthers = shown.some((series) => !findingOn(series.function));
    return figure({
        title: `${isAlone ? shown[0].function : "Each function"}: total ${CLOCK.name} against ${size}`,
        caption: [
            isAlone ? "A dot is one run" : "A line is the median over the runs of each size",
            "in which the function took long enough to measure.",
            "On these log scales, steeper means faster growth.",
            isForeseen ? "Dashes carry a measured power to ten times the job." : "",
            isForeseen && !isAlone ? "A function without them may grow faster or slower." : "",
            hasOthers ? "Thin lines are other functions." : "",
        ].join(" "),
        x: scaleOf(size, "", points.map((point) => point.x), { log: true }),
        y: scaleOf(`own ${CLOCK.name} in a run`, CLOCK.unit, points.map((point) => point.y), { log: true }),
        datasets,
        backdrop: (plot) => hatchUnseen(plot, NaN, isForeseen ? largest : NaN),
    });
}

/**
 * @param {Findings} findings
 * @param {Finding} finding
 */
export function runsPlot(findings, finding) {
    const { sweep } = findings;
    const series = sweep?.series.find((each) => each.function === finding.function);
    return sweep && series && totalsPlot(findings, [series], series.size ?? sweep.sizes[0]);
}

/**
 * Nothing unless several functions were measured in runs of different sizes.
 * @param {Findings} findings
 */
export function sweepCard(findings) {
    if (!findings.sweep || findings.sweep.series.length < 2) return undefined;
    const { sizes, series } = findings.sweep;
    const holder = element("div", "stack");
    const draw = () => {
        const size = sizes.find((each) => each === route().get("size")) ?? sizes[0];
        fill(holder,
            sizes.length > 1 && menu("size", "Against", sizes.map((each) => [each, each]), size, (chosen) => {
                remember({ size: chosen });
                keepingFocus(draw);
            }),
            totalsPlot(findings, series, size));
    };
    draw();
    return card("sweep", "Which will overtake the rest", holder);
}
