// The call graph: a flame graph, and the neighbours of the function chosen in it.
import { report, timeEntry } from "data.js";
import { button, element, fill, keepingFocus, menu, searchBox } from "dom.js";
import { KINDS, boxButton, boxTowards, frameTimeText, framesOf, heightOf, layOut, paintBoxes } from "flame.js";
import { counted, percentText } from "format.js";
import { saveButton } from "image.js";
import { neighbours } from "neighbours.js";
import { functionLink, remember, route } from "route.js";
import { oneLine } from "summary.js";

/** @typedef {import("flame.js").Frame} Frame */

/** With fewer, a function that has a tenth of the time may be drawn a fifth too wide or narrow. */
const ENOUGH_SAMPLES = 200;

/** @param {Stacks} stacks */
function captionOf({ source, samples }) {
    if (source === "probes") {
        return `Widths are ${report.is_simulated ? "instructions" : "wall time"}. Only one caller of each call is ` +
            "known, so a function's cost is split among its callees alike wherever it appears.";
    }
    return `Widths are processor time outside the kernel, from ${counted(samples, "sampled stack")}` +
        `${samples < ENOUGH_SAMPLES ? ", so few that they are only rough" : ""}. Waiting is not in them.`;
}

/**
 * The time in frames that pass @test, with recursion counted once.
 * @param {Frame} frame
 * @param {(frame: Frame) => boolean} test
 * @returns {number}
 */
function timeIn(frame, test) {
    return test(frame) ? frame.ns : frame.callees.reduce((sum, callee) => sum + timeIn(callee, test), 0);
}

/**
 * The frame that the address names: by its id, or else the widest of a function's.
 * @param {Frame[]} frames
 */
function zoomedFrame(frames) {
    const state = route();
    const named = frames.filter((frame) => frame.name === state.get("at")).sort((a, b) => b.ns - a.ns);
    return named.find((frame) => frame.id === Number(state.get("frame"))) ?? named[0] ?? frames[0];
}

/**
 * @param {Graph} graph
 * @param {Frame} frame
 * @param {Frame} whole
 */
function chosenCards(graph, frame, whole) {
    const law = timeEntry(frame.name)?.law;
    return frame !== whole && [
        element("div", "heading", element("h2", "title", functionLink(frame.name)),
            element("span", "muted", `here ${frameTimeText(frame, whole)}`),
            law && element("span", {}, oneLine(law))),
        neighbours(graph, frame.name),
    ];
}

/**
 * @param {HTMLElement} flame
 * @param {import("flame.js").Box[]} boxes One for each child of @flame.
 * @param {KeyboardEvent} event
 */
function moveFocus(flame, boxes, event) {
    const buttons = [...flame.querySelectorAll("button")];
    const from = boxes[buttons.findIndex((each) => each === event.target)];
    if (!event.key.startsWith("Arrow") || event.altKey || !from) return;
    event.preventDefault();
    const to = boxTowards(boxes, from, event.key);
    if (to) buttons[boxes.indexOf(to)].focus();
}

/** @param {Graph} graph */
export function graphView(graph) {
    const flame = element("div",
        { id: "flame", role: "group", "aria-label": "Flame graph. Arrow keys move; Enter zooms." });
    const chosen = element("div", { id: "chosen", class: "stack" });
    const caption = element("p", "muted small");
    const pointed = element("div", { id: "pointed" });
    const found = element("span", { id: "found", class: "muted", "aria-live": "polite" });
    const stacksShown = () => graph.stacks.find(({ source }) => source === route().get("source")) ?? graph.stacks[0];
    /** @type {import("flame.js").Box[]} */
    let boxes = [];
    /** @param {Frame} [frame] */
    const zoom = (frame) => change(frame?.id ? { at: frame.name, frame: `${frame.id}` } : { at: "", frame: "" });
    const draw = () => {
        const frames = framesOf(stacksShown());
        const [whole, zoomed] = [frames[0], zoomedFrame(frames)];
        const query = route().get("search")?.trim().toLowerCase();
        /** @param {Frame} frame */
        const matches = (frame) => frame !== whole && frame.name.toLowerCase().includes(query ?? "");
        boxes = layOut(zoomed);
        flame.style.height = `${heightOf(boxes)}px`;
        fill(flame, boxes.map((box) => {
            const made = boxButton(box, whole);
            made.tabIndex = box.frame === zoomed ? 0 : -1;
            made.classList.toggle("zoomed", box.frame === zoomed && zoomed !== whole);
            made.classList.toggle("faded", Boolean(query) && !matches(box.frame));
            made.addEventListener("click", () => zoom(box.frame));
            for (const type of ["focus", "pointermove"]) made.addEventListener(type, () => fill(pointed, made.title));
            return made;
        }));
        fill(found, query && `${percentText(timeIn(whole, matches) / whole.ns)} of the total`);
        fill(caption, captionOf(stacksShown()));
        fill(pointed, "Point at a function for its name, and choose it to zoom in.");
        fill(chosen, chosenCards(graph, zoomed, whole));
    };
    /** @param {Record<string, string>} changes */
    const change = (changes) => {
        remember(changes);
        keepingFocus(draw);
    };
    flame.addEventListener("keydown", (event) => event.key === "Escape" ? zoom() : moveFocus(flame, boxes, event));
    const key = Object.entries(KINDS).map(([kind, { mark, text }]) => element("span", `box ${kind}`, mark, text));
    const save = saveButton(() => ({
        title: "Call graph",
        caption: `${captionOf(stacksShown())} ${key.slice(1).map((each) => each.textContent).join("; ")}.`,
        width: flame.clientWidth, height: heightOf(boxes),
        paint: (context) => paintBoxes(context, boxes, flame.clientWidth),
    }));
    draw();
    return [
        element("div", "controls", element("h1", {}, "Call graph"),
            searchBox("Highlight functions", route().get("search") ?? "", (search) => change({ search })),
            graph.stacks.length > 1 && menu("source", "From", graph.stacks.map(({ source }) => [source, source]),
                stacksShown().source, (source) => change({ source, frame: "" })),
            button("Zoom out", () => zoom()), found),
        element("figure", "card",
            caption, element("div", "controls small", key), pointed, flame, element("figcaption", {}, save)),
        chosen,
    ];
}
