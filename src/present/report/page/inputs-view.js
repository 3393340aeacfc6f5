// Where the calls came from, and what was lost or skipped.
import { report } from "data.js";
import { element } from "dom.js";
import { counted } from "format.js";
import { appendLazily } from "lazy.js";

const LINE_HEIGHT = 20;

/** @param {Recording} recording */
function recordingMarkup({ command, started, runs, notes, skipped }) {
    const list = element("ul");
    appendLazily(list, skipped, (each) => element("li", {}, element("code", {}, each.name), `: ${each.reason}`),
        LINE_HEIGHT);
    return [
        command && element("p", {}, element("code", {}, command)),
        element("p", "muted", `A profile of ${counted(runs, "run")}`, started && `, started ${started}`),
        element("ul", {}, notes.map((note) => element("li", "caveat", note))),
        skipped.length > 0 &&
            element("details", {}, element("summary", {}, `${counted(skipped.length, "function")} skipped`), list),
    ];
}

/**
 * @param {string} name
 * @param {Recording | undefined} recording
 * @param {string} version
 * @param {string} otherwise What it is if it is no profile.
 */
function inputCard(name, recording, version, otherwise = "A table") {
    return element("section", "card input",
        element("h2", "title", version, element("span", "name", name)),
        recording ? recordingMarkup(recording) : element("p", "muted", otherwise));
}

export function inputsView() {
    const { baseline, inputs, recordings, release } = report;
    return [
        element("div", "heading", element("h1", {}, "Inputs"),
            element("p", "muted", `Written by perflaw ${release}. Plots are drawn by Chart.js (MIT licence).`)),
        baseline &&
            inputCard(baseline.name, baseline.recording, "Old: ", baseline.is_law_file ? "A law file" : undefined),
        inputs.map((name) =>
            inputCard(name, recordings.find((recording) => recording.name === name), baseline ? "New: " : "")),
    ];
}
