// How each function stands against the baseline.
import { report } from "data.js";
import { element } from "dom.js";

/** Worst first. The verdict on a whole run stands for its functions, which can then only be costlier or cheaper. */
const STATUSES = {
    broken: { mark: "✕", class: "bad" },
    costlier: { mark: "▲", class: "doubtful" },
    improved: { mark: "▼", class: "good" },
    cheaper: { mark: "▼", class: "good" },
    new: { mark: "+", class: "doubtful" },
    gone: { mark: "−", class: "muted" },
    untested: { mark: "?", class: "doubtful" },
    "no clear change": { mark: "≈", class: "muted" },
    holds: { mark: "✓", class: "muted" },
};
const MOST_CHANGED_PARTS = 3;

/**
 * @param {Entry} entry
 * @returns {keyof typeof STATUSES}
 */
export function statusOf({ info, verdicts }) {
    const verdict = verdicts.at(0);
    if (!info) return "gone";
    if (!verdict) return info.is_new ? "new" : "untested";
    if (verdict.status !== "holds") return verdict.status;
    if (verdict.ratio !== undefined) return verdict.ratio > 1 ? "costlier" : "cheaper";
    return verdict.is_covered || isInDoubt(verdict) ? "no clear change" : "holds";
}

/** @param {Verdict} verdict */
export function isInDoubt({ reasons }) {
    return reasons.some(({ effect }) => effect === "doubtful");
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
export function badge(status) {
    const look = STATUSES[status];
    return element("span", `badge ${look.class}`, element("span", { "aria-hidden": "true" }, look.mark), " ", status);
}

/** @param {Entry} entry */
export function statusMarkup(entry) {
    const words = entry.info && entry.verdicts.at(0)?.words;
    return [badge(statusOf(entry)), words && ` ${words}`];
}

/**
 * The pairs of an old and a new case in which the law changed, furthest first.
 * @param {Entry} entry
 */
export function changedParts({ change, verdicts }) {
    const blamed = verdicts.filter(({ kind }) => kind === "law").flatMap(({ reasons }) => reasons)
        .filter(({ effect, old_case: index }) => effect !== "note" && index >= 0).map((reason) => reason.old_case);
    /** @param {ChangePart} part */
    const distance = ({ ratio = 1 }) => Math.abs(Math.log(ratio));
    const parts = (change?.parts ?? []).filter((part) => !blamed.length || blamed.includes(part.old_case))
        .sort((a, b) => distance(b) - distance(a));
    const moved = parts.filter((part) => distance(part) > Math.log1p(report.baseline?.tolerance ?? 0));
    return (moved.length || !blamed.length ? moved : parts).slice(0, MOST_CHANGED_PARTS);
}

/**
 * The case of the new law that changed most, if any did.
 * @param {Entry} entry
 */
export function changedCase(entry) {
    const hasMoved = entry.verdicts.at(0)?.ratio !== undefined;
    return hasMoved ? entry.law?.cases[changedParts(entry).at(0)?.new_case ?? -1] : undefined;
}
