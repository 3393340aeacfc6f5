// How far each call lies from the law. A trend here is something that the law misses.
import { axisScale, scaleOf } from "axes.js";
import { figure } from "figure.js";
import { counted, percentText, quantityText, signed } from "format.js";
import { dotsByMode, isPlottable, line } from "marks.js";
import { callsIn, describer, quantileOf } from "study.js";
import { colour } from "theme.js";

const TRIMMED_SHARE = 0.02;
const HEADROOM = 1.5;
const LEAST_RELATIVE_REACH = 0.01;
const CALLS_PER_STRETCH = 20;
const MOST_STRETCHES = 12;

/**
 * The median residual in stretches of equally many calls.
 * @param {Call[]} calls
 * @param {Axis} axis
 * @param {(call: Call) => number} residual
 */
function trend(calls, axis, residual) {
    const sorted = [...calls].sort((a, b) => axis.at(a) - axis.at(b));
    const length = axis.labels ? 0 : Math.min(Math.floor(calls.length / CALLS_PER_STRETCH), MOST_STRETCHES);
    return Array.from({ length }, (_, i) => {
        const stretch = sorted.slice(i * calls.length / length, (i + 1) * calls.length / length);
        return { x: quantileOf(stretch, axis.at, 0.5), y: quantileOf(stretch, residual, 0.5) };
    });
}

/**
 * @param {Study} study
 * @param {Choices} choices
 * @param {(call: Call) => void} onChoose
 */
export function residuals(study, { axis, branch, logX }, onChoose) {
    const { law } = study;
    const covered = callsIn(study, branch).filter((call) => call.mode);
    const relative = covered.every((call) => call.mode?.component.spread.kind === "relative" && call.median !== 0);
    /** @param {Call} call */
    const residual = ({ cost, median }) => (cost - median) / (relative ? Math.abs(median) : 1);
    const points = covered.map((call) => ({ x: axis.at(call), y: residual(call), call }))
        .filter((point) => isPlottable(point, logX, false));
    const calls = points.map((point) => point.call);
    const [low, high] = [TRIMMED_SHARE, 1 - TRIMMED_SHARE]
        .map((level) => HEADROOM * quantileOf(calls, residual, level));
    const shown = points.filter((point) => point.y >= Math.min(low, 0) && point.y <= Math.max(high, 0));
    const reach = relative ? LEAST_RELATIVE_REACH : 1;
    const x = axisScale(axis, points.map((point) => point.x), { log: logX });
    const y = scaleOf("off the law by", "", [-reach, reach, ...shown.map((point) => point.y)], {});
    y.text = (value) => signed(value, relative ? percentText : (size) => quantityText(size, law.unit));
    const inside = points.filter((point) => point.y >= y.min && point.y <= y.max);
    const medians = trend(calls, axis, residual);
    return figure({
        title: `${law.function}: residuals of ${law.metric}`,
        caption: [
            medians.length > 1 ? "The line is the running median; it stays near 0 where the law fits." : "",
            inside.length < points.length ? `Off the plot: ${counted(points.length - inside.length, "call")}.` : "",
        ].join(" "),
        x, y, onChoose,
        datasets: [
            ...dotsByMode(study, inside),
            line([{ x: x.min, y: 0 }, { x: x.max, y: 0 }], colour("muted"), { borderWidth: 1 }),
            line(medians, colour("text")),
        ],
        describe: describer(study, axis.feature),
    });
}
