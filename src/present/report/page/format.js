// Numbers and names as people read them.

/** @type {Record<string, string[] | undefined>} */
const UNIT_STEPS = { ns: ["ns", "µs", "ms", "s"], B: ["B", "kB", "MB", "GB"] };
const STEP = 1000;
const LARGEST_PLAIN = 1e15;
const SMALLEST_PLAIN = 1e-6;
/** Inference has already rounded a law's numbers; this many digits show them whole. */
export const ALL_DIGITS = 12;

/**
 * @param {number} value
 * @param {number} digits Significant ones.
 */
export function numberText(value, digits = 3) {
    if (!Number.isFinite(value)) return "–";
    const rounded = Number(value.toPrecision(digits));
    const size = Math.abs(rounded);
    const text = size >= LARGEST_PLAIN || (size > 0 && size < SMALLEST_PLAIN)
        ? rounded.toExponential()
        : rounded.toLocaleString("en-US", { maximumSignificantDigits: digits });
    return text.replace(/^-/, "−");
}

/**
 * "2.5M" for 2,500,000
 * @param {number} value
 * @param {number} digits
 */
export function compactText(value, digits) {
    const [size, suffix] = Math.abs(value) >= 1e9 ? [1e9, "G"] : [1e6, "M"];
    const isLong = Math.abs(value) >= size && Math.abs(value) < LARGEST_PLAIN;
    return isLong ? numberText(value / size, digits) + suffix : numberText(value, digits);
}

/** @param {number} count */
export function countText(count) {
    return Math.round(count).toLocaleString("en-US");
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
    return `${countText(count)} ${noun}${Math.round(count) === 1 ? "" : "s"}`;
}

/**
 * "3.1 µs"
 * @param {number} value
 * @param {string} unit
 */
export function quantityText(value, unit, digits = 3) {
    const steps = UNIT_STEPS[unit];
    if (!steps || !Number.isFinite(value)) return numberText(value, digits);
    let scaled = Number(value.toPrecision(digits));
    let step = 0;
    for (; Math.abs(scaled) >= STEP && step < steps.length - 1; step++) scaled /= STEP;
    return `${numberText(scaled, digits)}\u00a0${steps[step]}`;
}

/** @param {number} share */
export function percentText(share, digits = 2) {
    return `${numberText(100 * share, share > 0.99 && share < 1 ? digits + 1 : digits)}%`;
}

/**
 * @param {number} value
 * @param {(value: number) => string} text
 */
export function signed(value, text) {
    return (value > 0 ? "+" : "") + text(value);
}

/**
 * A feature's value. Whole numbers keep every digit.
 * @param {Value} value
 */
export function valueText(value) {
    if (typeof value !== "number") return value ?? "missing";
    return numberText(value, Number.isInteger(value) && Math.abs(value) < LARGEST_PLAIN ? 15 : 4);
}

/** @param {Seen} seen */
export function seenText({ min, max, labels }) {
    return labels ? labels.join(", ") : min === max ? valueText(min) : `${valueText(min)} to ${valueText(max)}`;
}

/**
 * Cuts the middle out of a long name, whose two ends tell most.
 * @param {string} text
 * @param {number} length
 */
export function shortened(text, length) {
    const half = Math.floor(length / 2);
    return text.length <= length ? text : `${text.slice(0, half - 1)}…${text.slice(-half)}`;
}

/**
 * "sort.c:12" for "/src/lib/sort.c:12"
 * @param {string} path
 */
export function baseName(path) {
    return path.slice(path.lastIndexOf("/") + 1);
}
