// Draws the view that the address names.
import { changesView } from "comparison.js";
import { entries, report, shortName } from "data.js";
import { button, element, fill } from "dom.js";
import { graphView } from "graph-view.js";
import { loadLawView } from "law-view.js";
import { overview } from "overview.js";
import { recordingView } from "recording.js";
import { address, route } from "route.js";
import { followTheme } from "theme.js";

const { baseline, graph } = report;
/** @type {{key: string, title: string, draw: () => Child}[]} The first is the default. */
const VIEWS = [
    ...baseline ? [{ key: "changes", title: "Changes", draw: () => changesView(baseline) }] : [],
    { key: "functions", title: "Functions", draw: overview },
    ...graph?.stacks.length ? [{ key: "graph", title: "Call graph", draw: () => graphView(graph) }] : [],
    { key: "recording", title: "Inputs", draw: recordingView },
];

const masthead = /** @type {HTMLElement} */ (document.getElementById("masthead"));
const main = /** @type {HTMLElement} */ (document.getElementById("view"));
const tabs = element("nav", { class: "tabs", "aria-label": "Views" });
const source = report.recordings.length === 1 && report.inputs.length === 1
    ? report.recordings[0].command ?? report.inputs[0] : report.inputs.join(", ");
let latestDrawing = 0;

/** A report on one law opens at that law. */
function chosenFunction() {
    return route().get("function") ?? (entries.length === 1 && !route().has("view") ? entries[0].function : undefined);
}

async function draw() {
    const drawing = ++latestDrawing;
    const name = chosenFunction();
    const view = name === undefined ? VIEWS.find(({ key }) => key === route().get("view")) ?? VIEWS[0] : undefined;
    const content = view?.draw ?? await loadLawView(name ?? "");
    if (drawing !== latestDrawing) return;
    document.title = `${view?.title ?? shortName(name ?? "")} · ${source} · perflaw`;
    fill(tabs, VIEWS.map((each) => element("a",
        { href: address({ view: each.key }), "aria-current": each === view ? "page" : undefined }, each.title)));
    fill(main, content());
}

async function navigate() {
    await draw();
    scrollTo(0, 0);
    main.focus({ preventScroll: true });
}

/** @param {KeyboardEvent} event */
async function searchOnSlash(event) {
    if (event.key !== "/" || event.target instanceof HTMLInputElement || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    if (!main.querySelector("[type=search]")) {
        history.pushState(null, "", address({ view: "functions" }));
        await navigate();
    }
    /** @type {HTMLInputElement | null} */ (main.querySelector("[type=search]"))?.select();
}

main.tabIndex = -1;
const themeButton = button("Light / dark", followTheme(draw));
themeButton.id = "theme";
fill(masthead,
    element("b", {}, "perflaw"), tabs, element("code", { class: "source", title: source }, source), themeButton);
addEventListener("hashchange", navigate);
addEventListener("keydown", searchOnSlash);
await draw();
