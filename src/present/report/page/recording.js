// Where the calls came from, and what was lost or skipped.
import { report } from "data.js";
import { element } from "dom.js";
import { counted } from "format.js";
import { appendLazily } from "lazy.js";

const LINE_HEIGHT = 20;

/** @param {Recording} recording */
function recordingCard({ name, command, started, notes, skipped }) {
    const list = element("ul");
    appendLazily(list, skipped, (each) => element("li", {}, element("code", {}, each.name), `: ${each.reason}`),
        LINE_HEIGHT);
    return element("section", "card",
        element("h2", "title name", name),
        command && element("p", {}, element("code", {}, command)),
        started && element("p", "muted", `Started ${started}`),
        element("ul", {}, notes.map((note) => element("li", "caveat", note))),
        skipped.length > 0 && [element("h3", {}, `${counted(skipped.length, "function")} skipped`), list]);
}

export function recordingView() {
    const tables = report.inputs.filter((name) => !report.recordings.some((recording) => recording.name === name));
    return [
        element("div", "heading", element("h1", {}, "Inputs"),
            element("p", "muted", `Written by perflaw ${report.release}. Plots are drawn by Chart.js (MIT licence).`)),
        tables.map((name) =>
            element("section", "card", element("h2", "title name", name), element("p", "muted", "A table."))),
        report.recordings.map(recordingCard),
    ];
}
