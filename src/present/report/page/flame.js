// The flame graph: each function below its caller, as wide as its time.
import { clockText, findingOn, report, shortName, timeEntry } from "data.js";
import { element } from "dom.js";
import { percentText } from "format.js";
import { statusOf } from "status.js";
import { STEEP_ORDER, growthOf, isCredible } from "summary.js";
import { colour } from "theme.js";

const ROW_HEIGHT = 22;
/** Frames with less of the width are left out until a zoom widens them. */
const LEAST_WIDTH = 0.002;
const LEAST_LABELLED_WIDTH = 0.02;
const LABEL_INDENT = 4;

/** @typedef {{id: number, name: string, ns: number, caller?: Frame, callees: Frame[]}} Frame */
/** @typedef {{frame: Frame, depth: number, left: number, width: number}} Box Its place, in shares of the width. */

/** Each has a mark as well as a colour. */
export const KINDS = {
    plain: { mark: "", text: report.baseline ? "no change found" : "no credible growth" },
    mild: report.baseline ? { mark: "▼ ", text: "costs less" } : { mark: "↗ ", text: "grows with its input" },
    hot: report.baseline ? { mark: "▲ ", text: "costs more" } : { mark: "⇈ ", text: "grows faster than n log n" },
};

/** @type {Record<string, keyof typeof KINDS | undefined>} */
const KINDS_BY_STATUS = { broken: "hot", costlier: "hot", improved: "mild", cheaper: "mild" };

/**
 * @param {string} name
 * @returns {keyof typeof KINDS}
 */
function kindOf(name) {
    const entry = timeEntry(name);
    if (report.baseline) return (entry && KINDS_BY_STATUS[statusOf(entry)]) ?? "plain";
    const order = findingOn(name)?.power ?? (entry?.law && isCredible(entry.law) ? growthOf(entry.law).order : 0);
    return order > STEEP_ORDER ? "hot" : order > 0 ? "mild" : "plain";
}

/**
 * By id. The first holds all the others.
 * @param {Stacks} stacks
 */
export function framesOf(stacks) {
    const whole = stacks.source === "samples" ? "(whole run)" : "(all probed calls)";
    /** @type {Frame[]} */
    const frames = [{ id: 0, name: whole, ns: 0, callees: [] }];
    for (const [callerId, name, ns] of stacks.frames) {
        const frame = { id: frames.length, name, ns, caller: frames[callerId], callees: [] };
        frames.push(frame);
        frame.caller.callees.push(frame);
        if (callerId === 0) frames[0].ns += ns;
    }
    for (const frame of frames) frame.callees.sort((a, b) => b.ns - a.ns);
    return frames;
}

/**
 * The callers of @zoomed at full width, then itself and what it calls.
 * @param {Frame} zoomed
 */
export function layOut(zoomed) {
    /** @type {Frame[]} */
    const callers = [];
    for (let frame = zoomed.caller; frame; frame = frame.caller) callers.unshift(frame);
    /** @type {Box[]} */
    const boxes = callers.map((frame, depth) => ({ frame, depth, left: 0, width: 1 }));
    /** @param {Frame} frame @param {number} depth @param {number} left */
    const place = (frame, depth, left) => {
        const width = frame.ns / zoomed.ns;
        if (!(width >= LEAST_WIDTH)) return;
        boxes.push({ frame, depth, left, width });
        frame.callees.reduce((start, callee) => {
            place(callee, depth + 1, start);
            return start + callee.ns / zoomed.ns;
        }, left);
    };
    place(zoomed, callers.length, 0);
    return boxes;
}

/** @param {Box[]} boxes */
export function heightOf(boxes) {
    return ROW_HEIGHT * boxes.reduce((rows, box) => Math.max(rows, box.depth + 1), 0);
}

/** @param {Box} box */
function labelOf({ frame, width }) {
    return width < LEAST_LABELLED_WIDTH ? "" : KINDS[kindOf(frame.name)].mark + shortName(frame.name);
}

/**
 * @param {Frame} frame
 * @param {Frame} whole
 */
export function frameTimeText(frame, whole) {
    return `${clockText(frame.ns)}, ${percentText(frame.ns / whole.ns)} of the total`;
}

/**
 * @param {Box} box
 * @param {Frame} whole
 */
export function boxButton(box, whole) {
    const { frame, depth, left, width } = box;
    const title = `${frame.name}: ${frameTimeText(frame, whole)}`;
    return element("button", {
        type: "button", class: `box ${kindOf(frame.name)}`, name: `frame ${frame.id}`, tabindex: "-1", title,
        "aria-label": title,
        style: `left: ${100 * left}%; width: ${100 * width}%; top: ${ROW_HEIGHT * depth}px; height: ${ROW_HEIGHT}px`,
    }, labelOf(box));
}

/**
 * The same boxes, for an image.
 * @param {CanvasRenderingContext2D} context
 * @param {Box[]} boxes
 * @param {number} fullWidth
 */
export function paintBoxes(context, boxes, fullWidth) {
    context.textBaseline = "middle";
    for (const box of boxes) {
        const [left, top] = [box.left * fullWidth, box.depth * ROW_HEIGHT];
        context.save();
        context.beginPath();
        context.rect(left, top, box.width * fullWidth - 1, ROW_HEIGHT - 1);
        context.clip();
        context.fillStyle = colour(`flame-${kindOf(box.frame.name)}`);
        context.fill();
        context.fillStyle = colour("text");
        context.fillText(labelOf(box), left + LABEL_INDENT, top + ROW_HEIGHT / 2);
        context.restore();
    }
}

/**
 * The box that an arrow key leads to.
 * @param {Box[]} boxes
 * @param {Box} from
 * @param {string} key
 */
export function boxTowards(boxes, from, key) {
    const row = boxes.filter((box) => box.depth === from.depth);
    switch (key) {
    case "ArrowUp": return boxes.find((box) => box.frame === from.frame.caller);
    case "ArrowDown": return boxes.find((box) => box.frame.caller === from.frame);
    case "ArrowLeft": return row[row.indexOf(from) - 1];
    case "ArrowRight": return row[row.indexOf(from) + 1];
    default: return undefined;
    }
}
