// What changed since the baseline.
import { entries, report } from "data.js";
import { element, joined } from "dom.js";
import { baseName, counted, numberText } from "format.js";
import { conditionsText } from "formula.js";
import { appendLazily } from "lazy.js";
import { address, functionLink } from "route.js";
import { oneLine } from "summary.js";

/** Worst first. */
const STATUSES = {
    broken: { mark: "✕", class: "bad" },
    improved: { mark: "▼", class: "good" },
    untested: { mark: "?", class: "doubtful" },
    new: { mark: "+", class: "muted" },
    holds: { mark: "✓", class: "muted" },
};
const CARD_HEIGHT = 120;

/**
 * @param {Entry} entry
 * @returns {keyof typeof STATUSES}
 */
export function statusOf(entry) {
    return entry.verdicts.at(0)?.status ?? "new";
}

/**
 * Greater for worse, and among equals for a larger change.
 * @param {Entry} entry
 */
export function severityOf(entry) {
    const size = Math.abs(Math.log(entry.verdicts.at(0)?.ratio || 1));
    return size / (1 + size) - Object.keys(STATUSES).indexOf(statusOf(entry));
}

/** @param {keyof typeof STATUSES} status */
function badge(status) {
    const look = STATUSES[status];
    return element("span", `badge ${look.class}`, element("span", { "aria-hidden": "true" }, look.mark), " ", status);
}

/** @param {Entry} entry */
export function statusMarkup(entry) {
    const { status, ratio, words } = entry.verdicts.at(0) ?? {};
    const moved = ratio !== undefined && (status === "broken" || status === "improved");
    return [
        badge(statusOf(entry)), moved && element("span", { title: `Typically ${words}` }, ` ${numberText(ratio, 2)}×`),
    ];
}

/**
 * @param {Entry} entry
 * @param {boolean} withExamples
 */
function reasons({ verdicts }, withExamples) {
    return element("ul", "reasons", verdicts.map((verdict) => {
        const list = verdict.reasons.map(({ effect, message, examples }) =>
            element("li", effect === "worse" || effect === "better" ? {} : "muted", message,
                withExamples && examples.length > 0 && element("details", "small", element("summary", {}, "Examples"),
                    examples.map((example) => element("div", {}, example)))));
        return verdict.kind === "law" && verdicts.length === 1 ? list
            : element("li", {}, badge(verdict.status), " ", element("code", {}, verdict.title),
                element("ul", {}, list));
    }));
}

/**
 * Formula against formula, as `perflaw diff` has it.
 * @param {Entry} entry
 */
function differences({ change, law }) {
    const parts = change?.parts.map(({ new_case: index, words }) => {
        const when = conditionsText(law?.cases[index].when ?? []);
        return when ? `when ${when}, ${words}` : words;
    });
    const all = [...new Set(parts), ...change?.crossings ?? []];
    return all.length > 0 && element("p", "muted small", "Law against law: ", joined(all, "; "), ".");
}

/** @param {Entry} entry */
function pathMarkup({ path }) {
    return path && element("div", "explained",
        element("h3", "caption", path.is_change ? "Where the change starts" : "Where the cost lies now"),
        element("ol", "path", path.steps.map(({ function: name, location, words }, depth) =>
            element("li", { style: `--depth: ${depth}` }, functionLink(name, report.wall_time), " ", words, " ",
                location && element("span", { class: "muted small", title: location }, baseName(location))))),
        element("p", {}, path.conclusion, " ", element("span", "muted", path.notes.join(" "))));
}

/**
 * Nothing without a verdict.
 * @param {Entry} entry
 */
export function verdictCard(entry) {
    return entry.verdicts.length > 0 && element("section", { class: `card verdict ${statusOf(entry)}`, id: "verdict" },
        element("div", {}, badge(statusOf(entry)), reasons(entry, true), differences(entry)), pathMarkup(entry));
}

/** @param {Entry} entry */
function changeCard(entry) {
    /** @param {string} version @param {Law | undefined} law */
    const line = (version, law) => law &&
        element("div", "one-line", element("span", "version muted", version), oneLine(law));
    return element("section", `card verdict ${statusOf(entry)}`,
        element("div", {},
            element("div", "heading",
                element("h2", "title", functionLink(entry.function, entry.metric),
                    element("span", "muted", `.${entry.metric}`)),
                badge(statusOf(entry))),
            reasons(entry, false), line("old", entry.old), line("now", entry.law)),
        pathMarkup(entry));
}

/** @param {Baseline} baseline */
export function changesView(baseline) {
    const changed = entries.filter((entry) => !["holds", "new"].includes(statusOf(entry)))
        .sort((a, b) => severityOf(b) - severityOf(a));
    const added = entries.filter((entry) => entry.law && statusOf(entry) === "new").length;
    const list = element("div", { id: "changes", class: "stack" });
    appendLazily(list, changed, changeCard, CARD_HEIGHT);
    return [
        element("div", "heading", element("h1", {}, "Changes since ", element("span", "name", baseline.name)),
            element("p", { id: "summary" }, baseline.summary, added > 0 && `; ${counted(added, "new law")}`, ". ",
                element("a", { href: address({ view: "functions" }) }, "See every function."))),
        changed.length ? list : element("p", "notice", "Nothing changed by more than the tolerance."),
    ];
}
