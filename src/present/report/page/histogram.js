// The distribution of the calls of one case, mode by mode, beside the one that the law gives.
import { along, scaleOf, shareAlong } from "axes.js";
import { medianOf, shareBelow } from "evaluate.js";
import { figure } from "figure.js";
import { callsIn, caseTag, quantileOf, totalWeight } from "fit.js";
import { numberText, percentText } from "format.js";
import { likeliest } from "law.js";
import { LAYERS, line } from "marks.js";
import { colour, seriesColour, seriesShape } from "theme.js";

const FEWEST_BINS = 12;
const MOST_BINS = 60;
const TRIMMED_SHARE = 0.01;
const LOG_RATIO = 8;
/** The law's distribution is averaged over the inputs of this many calls. */
const MOST_INPUTS = 500;

/**
 * The share of calls that the law puts below each edge.
 * @param {Case} branch
 * @param {Call[]} calls
 * @param {(call: Call) => number} divisor
 * @param {number[]} edges
 */
function expectedShares(branch, calls, divisor, edges) {
    const some = calls.filter((_, i) => i % Math.ceil(calls.length / MOST_INPUTS) === 0);
    const parts = some.flatMap((call) =>
        branch.components.map((component) => ({ call, component, unit: divisor(call) })));
    const weight = totalWeight(some);
    return edges.map((edge) => parts.reduce((sum, { call, component, unit }) =>
        sum + call.weight * component.probability * shareBelow(component, call.row, edge * unit), 0) / weight);
}

/**
 * @param {Fit} fit
 * @param {Case} branch
 */
export function histogram(fit, branch) {
    const { law } = fit;
    const calls = callsIn(fit, branch);
    const modes = fit.modes.filter((mode) => mode.branch === branch);
    // Dividing by a formula takes out the inputs' own spread, which would blur the modes.
    const main = likeliest(branch);
    const divides = main.terms.length > 0 && calls.every((call) => medianOf(main, call.row) > 0);
    /** @param {Call} call */
    const divisor = (call) => divides ? medianOf(main, call.row) : 1;
    /** @param {Call} call */
    const size = (call) => call.cost / divisor(call);
    const ends = modes.flatMap((mode) => [TRIMMED_SHARE, 1 - TRIMMED_SHARE]
        .map((level) => quantileOf(calls.filter((call) => call.mode === mode), size, level))).filter(Number.isFinite);
    const divisorName = `${modes.length > 1 ? modes[branch.components.indexOf(main)].tag : "the law"}'s median`;
    const log = Math.min(...ends) > 0 && Math.max(...ends) > LOG_RATIO * Math.min(...ends);
    const x = scaleOf(divides ? `${law.metric} over ${divisorName}` : law.metric, law.unit, ends, { log });
    if (divides) x.text = (ratio) => `${numberText(ratio)}×`;

    const bins = Math.round(Math.min(Math.max(2 * Math.sqrt(calls.length), FEWEST_BINS), MOST_BINS));
    const edges = Array.from({ length: bins + 1 }, (_, i) => along(x, i / bins));
    const heights = edges.map(() => 0);
    const weight = totalWeight(calls);
    const stacks = modes.map((mode) => {
        const base = [...heights];
        for (const call of calls.filter((each) => each.mode === mode)) {
            const bin = Math.floor(bins * shareAlong(x, size(call)));
            if (bin >= 0 && bin < bins) heights[bin] += call.weight / weight;
        }
        const outline = edges.slice(1).flatMap((edge, i) => [edges[i], edge].map((end) => ({ x: end, y: heights[i] })));
        return line(outline, seriesColour(mode.style), {
            label: modes.length > 1 ? mode.tag : "calls", pointStyle: seriesShape(mode.style),
            borderWidth: 0, order: LAYERS.band,
            fill: base.some(Boolean) ? "-1" : "origin", backgroundColor: seriesColour(mode.style, 0.6),
        });
    });
    const below = expectedShares(branch, calls, divisor, edges);
    const expected = below.slice(1).map((share, i) => ({ x: along(x, (i + 0.5) / bins), y: share - below[i] }));
    const y = scaleOf("share of calls", "", [...heights, ...expected.map((point) => point.y)], { fromZero: true });
    const where = law.cases.length > 1 ? ` in case ${caseTag(law, branch)}` : "";
    return figure({
        title: `${law.function}: distribution of ${law.metric}${where}`,
        caption: `Bars are the calls${where}; the line is what the law expects. ` +
            (modes.length > 1 ? "No feature tells these modes apart." : ""),
        x, y: { ...y, text: percentText },
        datasets: [...stacks, line(expected, colour("text"), { label: "law", borderWidth: 1.5 })],
    });
}
