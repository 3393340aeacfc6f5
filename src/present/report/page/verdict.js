// The verdict on one law: its reasons, its formulas before and after, and the path to the cause.
import { report } from "data.js";
import { element, joined } from "dom.js";
import { baseName } from "format.js";
import { conditionsText } from "formula.js";
import { modesMarkup } from "law-tree.js";
import { functionLink } from "route.js";
import { badge, changedParts, statusMarkup, statusOf } from "status.js";

/** The effects that decide a verdict. */
const CHANGES = ["worse", "better"];
/** The steps of a long path before these are folded away. */
const LAST_STEPS = 6;

/**
 * @param {Verdict[]} verdicts
 * @param {boolean} inFull With notes and examples.
 */
export function reasonsMarkup(verdicts, inFull) {
    return element("ul", "reasons", verdicts.map((verdict) => {
        const list = verdict.reasons.filter(({ effect }) => inFull || effect !== "note")
            .map(({ effect, message, examples }) => element("li", CHANGES.includes(effect) ? {} : "muted", message,
                inFull && examples.length > 0 && element("details", "small", element("summary", {}, "Examples"),
                    examples.map((example) => element("div", {}, example)))));
        return verdicts.length === 1 && ["law", "totals"].includes(verdict.kind) ? list
            : element("li", {}, badge(verdict.status), " ", element("code", {}, verdict.title),
                element("ul", {}, list));
    }));
}

/**
 * Formula against formula, as `perflaw diff` has it.
 * @param {Entry} entry
 */
function differences({ change, law, old }) {
    const parts = change?.parts.map(({ old_case: before, new_case: now, words }) => {
        const tests = [...law?.cases[now].when ?? [], ...old?.cases[before].when ?? []];
        const when = [...new Set(tests.map((test) => conditionsText([test])))].join(" and ");
        return when ? `when ${when}, ${words}` : words;
    });
    const all = [...new Set(parts), ...change?.crossings ?? []];
    return all.length > 0 && element("p", "muted small", "Law against law: ", joined(all, "; "), ".");
}

/** @param {Path | undefined} path */
export function pathMarkup(path) {
    if (!path) return undefined;
    /** @param {Path["steps"]} steps */
    const list = (steps) => element("ol", "path", steps.map(({ function: name, location, words }, depth) =>
        element("li", { style: `--depth: ${depth}` }, functionLink(name, report.wall_time), " ", words, " ",
            location && element("span", { class: "muted small", title: location }, baseName(location)))));
    const folded = path.steps.length > LAST_STEPS + 1 ? path.steps.length - LAST_STEPS : 0;
    return element("div", "explained",
        element("h3", "caption", path.is_change ? "Where the change starts" : "Where the cost lies now"),
        element("p", {}, path.conclusion, " ", element("span", "muted", path.notes.join(" "))),
        folded > 0 && element("details", {}, element("summary", {}, `The first ${folded} steps`),
            list(path.steps.slice(0, folded))),
        list(path.steps.slice(folded)));
}

/**
 * Nothing without a verdict.
 * @param {Entry} entry
 */
export function verdictCard(entry) {
    return entry.verdicts.length > 0 && element("section", { class: `card verdict ${statusOf(entry)}`, id: "verdict" },
        element("div", {}, element("div", {}, statusMarkup(entry)), reasonsMarkup(entry.verdicts, true),
            differences(entry)),
        pathMarkup(entry.path));
}

/**
 * @param {string} version
 * @param {Law | undefined} law
 * @param {number} index Of a case.
 */
function caseLine(version, law, index) {
    const branch = law?.cases[index];
    return law && branch && element("div", "one-line", element("span", "version muted", version),
        element("div", {}, branch.when.length > 0 && element("span", "muted", `when ${conditionsText(branch.when)}:`),
            modesMarkup(law, branch, [])));
}

/**
 * @param {Entry} entry
 * @param {boolean} withPath
 */
export function changeCard(entry, withPath) {
    const told = entry.verdicts.filter((verdict) => !verdict.is_covered);
    return element("section", `card verdict ${statusOf(entry)}`,
        element("div", {},
            element("div", "heading",
                element("h3", {}, functionLink(entry.function, entry.metric),
                    element("span", "muted", `.${entry.metric}`)),
                element("span", {}, statusMarkup(entry))),
            reasonsMarkup(told, false),
            changedParts(entry).map((part) => element("div", "formulas",
                caseLine("old", entry.old, part.old_case), caseLine("now", entry.law, part.new_case)))),
        withPath && pathMarkup(entry.path));
}
