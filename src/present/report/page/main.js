// Draws the view that the address names.
import { changesView } from "changes-view.js";
import { entries, report, shortName } from "data.js";
import { button, element, fill } from "dom.js";
import { loadFindingsView } from "findings-view.js";
import { graphView } from "graph-view.js";
import { inputsView } from "inputs-view.js";
import { loadLawView } from "law-view.js";
import { scrollDownTo } from "lazy.js";
import { overview } from "overview.js";
import { enterPlace, leavePlace } from "places.js";
import { address, route } from "route.js";
import { followTheme } from "theme.js";

const { baseline, findings, graph } = report;
/**
 * The first is the default. To load one gives the function that draws it.
 * @type {{key: string, title: string, load: () => (() => Child) | Promise<() => Child>}[]}
 */
const VIEWS = [
    ...baseline ? [{ key: "changes", title: "Changes", load: () => () => changesView(baseline) }] : [],
    ...findings ? [{ key: "findings", title: "Findings", load: () => loadFindingsView(findings) }] : [],
    { key: "functions", title: "Functions", load: () => overview },
    ...graph?.stacks.length ? [{ key: "graph", title: "Call graph", load: () => () => graphView(graph) }] : [],
    { key: "recording", title: "Inputs", load: () => inputsView },
];

const masthead = /** @type {HTMLElement} */ (document.getElementById("masthead"));
const main = /** @type {HTMLElement} */ (document.getElementById("view"));
const tabs = new Map(VIEWS.map((view) => [view, element("a", { href: address({ view: view.key }) }, view.title)]));
const source = report.recordings.length === 1 && report.inputs.length === 1
    ? report.recordings[0].command ?? report.inputs[0] : report.inputs.join(", ");
let latestDrawing = 0;
/** @type {HTMLAnchorElement | undefined} */
let currentTab;

/** A report that has nothing to show but one law opens at that law. */
function chosenFunction() {
    const isAlone = entries.length === 1 && !baseline && !findings && !route().has("view");
    return route().get("function") ?? (isAlone ? entries[0].function : undefined);
}

async function draw() {
    const drawing = ++latestDrawing;
    const name = chosenFunction();
    const view = name === undefined ? VIEWS.find(({ key }) => key === route().get("view")) ?? VIEWS[0] : undefined;
    const content = await (view?.load() ?? loadLawView(name ?? ""));
    if (drawing !== latestDrawing) return;
    document.title = `${view?.title ?? shortName(name ?? "")} · ${source} · perflaw`;
    currentTab?.removeAttribute("aria-current");
    currentTab = view && tabs.get(view);
    currentTab?.setAttribute("aria-current", "page");
    fill(main, content());
}

/** Marks this step of the history, and tells whether the reader has been at it before. */
function markVisit() {
    const isReturn = history.state !== null;
    history.replaceState("visited", "");
    return isReturn;
}

/** @param {string} from The fragment that the reader has left. A view's tab leads back to it. */
async function navigate(from) {
    leavePlace(from);
    currentTab?.setAttribute("href", from || "#");
    const isReturn = markVisit();
    await draw();
    enterPlace(main, isReturn || currentTab !== undefined);
}

async function redraw() {
    const top = scrollY;
    await draw();
    scrollDownTo(top);
}

/** @param {KeyboardEvent} event */
async function searchOnSlash(event) {
    if (event.key !== "/" || event.target instanceof HTMLInputElement || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    if (!main.querySelector("[type=search]")) {
        const from = location.hash;
        history.pushState(null, "", address({ view: "functions" }));
        await navigate(from);
    }
    /** @type {HTMLInputElement | null} */ (main.querySelector("[type=search]"))?.select();
}

main.tabIndex = -1;
const themeButton = button("Light / dark", followTheme(redraw));
themeButton.id = "theme";
fill(masthead, element("b", {}, "perflaw"),
    element("nav", { class: "tabs", "aria-label": "Views" }, [...tabs.values()]),
    element("code", { class: "source", title: source }, source), themeButton);
addEventListener("hashchange", ({ oldURL }) => navigate(new URL(oldURL).hash));
addEventListener("keydown", searchOnSlash);
markVisit();
await draw();
