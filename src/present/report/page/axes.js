// What calls can be plotted against, and the scales that show them.
import { quantileOf } from "fit.js";
import { ALL_DIGITS, compactText, numberText, quantityText, shortened } from "format.js";
import { numberIn } from "law.js";

export const CALL_ORDER = "(call order)";
export const PREDICTION = "(prediction)";
export const MISSING = "(missing)";
/** A scale starts logarithmic if its ends are this far apart, and half the calls would crowd its start. */
const LOG_RATIO = 15;
const TOP_LEVEL = 0.98;
const CROWDED_SHARE = 0.15;
const LEAST_POSITIVE_SHARE = 0.95;
const JITTER = 0.5;
const GOLDEN_RATIO = (1 + Math.sqrt(5)) / 2;
/** A range narrower than this part of its values is one value with rounding errors. */
const LEAST_WIDTH = 1e-11;
/** As PL_LARGEST_VALUE. Scales leave out values past it or its inverse, which would overflow them. */
export const LARGEST_VALUE = 1e100;
const MARGIN = 0.04;
const FEWEST_TICKS = 6;
const MOST_TICKS = 9;
const LEAST_RATIO_FOR_LOG_TICKS = 6;
const LONGEST_LABEL = 18;

/**
 * @param {Fit} fit
 * @param {string} name A feature, PREDICTION or, like any other name, CALL_ORDER.
 * @returns {Axis}
 */
export function axisOf(fit, name) {
    const column = fit.sample.features.find((each) => each.name === name);
    if (!column) {
        return name === PREDICTION
            ? { name, unit: fit.law.unit, at: (call) => call.median }
            : { name: CALL_ORDER, unit: "", at: (call) => call.place + 1 };
    }
    if (!column.labels) return { name, feature: name, unit: "", at: (call) => numberIn(call.row, name) };
    const labels = [...column.labels].sort().concat(column.values.includes(null) ? [MISSING] : []);
    /** @param {Call} call */
    const at = ({ row, place }) =>
        labels.indexOf(String(row(name) ?? MISSING)) + JITTER * (place * GOLDEN_RATIO % 1 - 0.5);
    return { name, feature: name, unit: "", labels, at };
}

/**
 * @param {Call[]} calls
 * @param {(call: Call) => number} valueOf
 * @param {boolean} [besideLog] The other scale is logarithmic, and on two such scales a power is a straight line.
 */
export function suitsLog(calls, valueOf, besideLog = false) {
    const known = calls.filter((call) => !Number.isNaN(valueOf(call)));
    const positive = known.filter((call) => valueOf(call) > 0);
    const [low, middle, high] = [0, 0.5, TOP_LEVEL].map((level) => quantileOf(positive, valueOf, level));
    return positive.length >= LEAST_POSITIVE_SHARE * known.length && high >= LOG_RATIO * low &&
        (besideLog || middle - low < CROWDED_SHARE * (high - low));
}

/**
 * The value a share of the way along a scale.
 * @param {{min: number, max: number, log: boolean}} scale
 * @param {number} share
 */
export function along({ min, max, log }, share) {
    return log ? min * (max / min) ** share : min + share * (max - min);
}

/**
 * The inverse of along().
 * @param {{min: number, max: number, log: boolean}} scale
 * @param {number} value
 */
export function shareAlong({ min, max, log }, value) {
    return log ? Math.log(value / min) / Math.log(max / min) : (value - min) / (max - min);
}

/**
 * A scale that shows @values. It is linear if none of them is positive.
 * @param {string} title
 * @param {string} unit
 * @param {number[]} values
 * @param {{log?: boolean, fromZero?: boolean, beyond?: number}} options @beyond is further room at the top.
 * @returns {Scale}
 */
export function scaleOf(title, unit, values, { log: wantsLog = false, fromZero = false, beyond = 0 }) {
    const sane = values.filter((value) => Math.abs(value) <= LARGEST_VALUE)
        .map((value) => Math.abs(value) < 1 / LARGEST_VALUE ? 0 : value);
    const log = wantsLog && sane.some((value) => value > 0);
    const shown = sane.filter((value) => !log || value > 0);
    if (!shown.length || (fromZero && !log)) shown.push(0);
    const range = { min: shown.reduce((a, b) => Math.min(a, b)), max: shown.reduce((a, b) => Math.max(a, b)), log };
    const positive = range.min >= 0;
    if (range.max - range.min <= LEAST_WIDTH * Math.abs(range.max)) {
        const room = Math.abs(range.min) / 2 || 1;
        [range.min, range.max] = [range.min - room, range.max + room];
    }
    const min = Math.max(along(range, -MARGIN), positive && (fromZero || range.min > 0) ? 0 : -Infinity);
    const max = along(range, 1 + MARGIN + beyond);
    const digits = Math.min(3 + Math.max(0, Math.floor(Math.log10(Math.abs(max) / (max - min)))), ALL_DIGITS);
    /** @param {number} value */
    const text = (value) => unit ? quantityText(value, unit, digits) : compactText(value, digits);
    return { title, min, max, log, text };
}

/**
 * @param {Axis} axis
 * @param {number[]} values
 * @param {{log: boolean, beyond?: number}} options
 * @returns {Scale}
 */
export function axisScale({ name, feature, labels, unit }, values, options) {
    const title = feature ?? (name === CALL_ORDER ? "stored calls, in order" : "the law's prediction");
    if (!labels) return scaleOf(title, unit, values, options);
    /** @param {number} index */
    const text = (index) => shortened(labels[index] ?? numberText(index), LONGEST_LABEL);
    return { title, min: -0.5, max: labels.length - 0.5, log: false, labels, text };
}

/**
 * Round values along a scale.
 * @param {Scale} scale
 * @param {number} most About how many there is room for.
 */
export function ticksOf({ min, max, log, labels }, most = MOST_TICKS) {
    if (labels) return [...labels.keys()];
    /** @param {number} from @param {number} to */
    const integers = (from, to) => Array.from({ length: to - from + 1 }, (_, i) => from + i);
    if (log && max / min > LEAST_RATIO_FOR_LOG_TICKS) {
        const powers = integers(Math.floor(Math.log10(min)), Math.floor(Math.log10(max)));
        const [fine, coarse] = [[1, 2, 5], [1]].map((steps) => powers
            .flatMap((power) => steps.map((step) => step * 10 ** power)).filter((tick) => tick >= min && tick <= max));
        return fine.length <= most || coarse.length < 2 ? fine : coarse;
    }
    const least = (max - min) / Math.max(most, FEWEST_TICKS);
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * ([1, 2, 5].find((each) => each * power >= least) ?? 10);
    return integers(Math.ceil(min / step), Math.floor(max / step)).map((i) => i * step);
}
