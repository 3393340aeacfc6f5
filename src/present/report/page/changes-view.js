// What changed since the baseline: the verdict, the excess by function, and what was not tested.
import { entries, entryOf } from "data.js";
import { card, element, joined } from "dom.js";
import { excerptsMarkup } from "excerpts.js";
import { countText, counted, numberText, percentText, quantityText, signed } from "format.js";
import { appendLazily } from "lazy.js";
import { address, functionLink } from "route.js";
import { badge, changedCase, isInDoubt, severityOf, statusOf } from "status.js";
import { changeCard, pathMarkup, reasonsMarkup } from "verdict.js";

/** With less of the cost untested, a verdict needs no reservation. */
const LEAST_UNTESTED_SHARE = 0.01;
/** A smaller change in the machine's speed is not worth a mention. */
const LEAST_MACHINE_CHANGE = 0.05;
const MOST_ROWS = 12;
const MOST_NAMES = 30;
const CARD_HEIGHT = 120;

/** @param {MetricChange} metric */
function untestedShare({ untested }) {
    return Math.min(untested.reduce((sum, part) => sum + part.share, 0), 1);
}

/**
 * Whether a whole run may, within two standard errors, have grown by twice the tolerance.
 * @param {Job} job
 * @param {number} tolerance
 */
function leavesRoom({ excess }, tolerance) {
    return excess !== undefined && excess.value + 2 * (excess.error ?? Infinity) > 2 * tolerance * excess.expected;
}

/**
 * Budgets and shapes tell what should be, and not what was.
 * @param {Verdict} verdict
 */
function isOfThePast({ kind }) {
    return kind === "law" || kind === "totals";
}

/**
 * @param {Baseline} baseline
 * @returns {[status: Status, headline: string]}
 */
function outcome({ jobs, verdicts, metrics, tolerance, is_same_file: isSameFile }) {
    const all = [...jobs, ...verdicts.filter((verdict) => !verdict.is_covered)];
    const broken = all.filter(({ status }) => status === "broken");
    const [worst] = [...metrics].sort((a, b) => untestedShare(b) - untestedShare(a));
    const gap = worst && untestedShare(worst) >= LEAST_UNTESTED_SHARE
        ? `, but ${percentText(untestedShare(worst))} of the ${worst.metric} was not tested` : "";
    const moved = new Set(metrics.flatMap(({ excesses }) => excesses.map((each) => each.function))).size;
    if (broken.some(isOfThePast)) return ["broken", "It costs more than before"];
    if (broken.length) return ["broken", `A ${broken[0].kind} is broken`];
    if (isSameFile) return ["holds", "Nothing changed"];
    if (all.every(({ status }) => status === "untested")) return ["untested", "Nothing could be tested"];
    if (all.some(({ status }) => status === "improved")) return ["improved", `Some costs fell${gap}`];
    if (gap) return ["untested", `No change was found${gap}`];
    if (moved) return ["holds", `Nothing is broken, but ${counted(moved, "function")} changed`];
    if (all.some(isInDoubt) || jobs.some((job) => leavesRoom(job, tolerance))) {
        return ["untested", "No clear change, but one is not ruled out"];
    }
    return ["holds", all.some(isOfThePast) ? "Nothing changed" : "Every contract holds"];
}

/** @param {Job} job */
function jobMarkup(job) {
    const { machine_ratio: machine = 1, expectation } = job;
    return element("div", {},
        element("h2", "title", "The whole run's ", job.metric, " ", badge(job.status)),
        reasonsMarkup([job], true),
        expectation && element("p", {}, `In all ${expectation}.`),
        job.status !== "untested" && Math.abs(machine - 1) > LEAST_MACHINE_CHANGE && element("p", "muted small",
            `The usual function takes ${numberText(machine)} times as long as before. `,
            "That is put down to the machine, and is no part of the change."));
}

/** @param {Baseline} baseline */
function outcomeCard(baseline) {
    const [status, headline] = outcome(baseline);
    return element("section", { class: `card outcome ${status}`, id: "outcome" },
        element("h1", {}, headline),
        element("p", { id: "summary", class: "muted" }, "Against ", element("span", "name", baseline.name),
            baseline.is_same_file && ", which is the same file", `: ${baseline.summary}.`),
        baseline.jobs.map(jobMarkup));
}

/** @param {ExcessRow} row */
function callsText({ old_calls: before, calls: now }) {
    if (before === undefined || now === undefined || !(before || now)) return "";
    return before === now ? countText(now) : `${countText(before)} → ${countText(now)}`;
}

/** @param {MetricChange} metric */
function excessCard({ metric, unit, is_whole: isWhole, excesses }) {
    const sorted = [...excesses].sort((a, b) => Math.abs(b.own.value) - Math.abs(a.own.value));
    const rows = sorted.slice(0, MOST_ROWS).map((row) => {
        const { expected, value, error } = row.own;
        const entry = entryOf(row.function, metric);
        const status = entry && statusOf(entry);
        const style = `--share: ${100 * Math.abs(value / sorted[0].own.value) || 0}%`;
        return element("tr", {},
            element("td", {}, functionLink(row.function, metric), " ",
                (status === "new" || status === "gone") && badge(status)),
            element("td", "number", element("span", { class: `meter ${value > 0 ? "rose" : ""}`, style },
                element("b", {}, signed(value, (size) => quantityText(size, unit))),
                error ? ` ±${quantityText(error, unit, 2)}` : "")),
            element("td", "number wide-only", quantityText(expected, unit)),
            isWhole && element("td", "number wide-only", callsText(row)));
    });
    return rows.length > 0 && card(`excess-${metric}`, `Excess ${metric} by function`,
        element("table", "excess",
            element("thead", {}, element("tr", {}, element("th", {}, "Function"), element("th", "number", "Excess"),
                element("th", "number wide-only", "Expected"),
                isWhole && element("th", "number wide-only", "Calls"))),
            element("tbody", {}, rows)),
        element("p", "muted small", "What the calls cost beyond what was expected for their inputs, ",
            isWhole ? "without their callees. Changes of under 1% of the run are left out." : "with their callees.",
            sorted.length > MOST_ROWS && ` ${countText(sorted.length - MOST_ROWS)} smaller ones are not listed.`));
}

/** @param {MetricChange} change */
function untestedCard(change) {
    const { metric } = change;
    const shares = new Map(change.untested.map((part) => [part.function, part.share]));
    const named = entries.filter((entry) => entry.metric === metric && statusOf(entry) === "untested" &&
        entry.verdicts.some((verdict) => !verdict.is_covered)).map((entry) => entry.function);
    const costly = [...shares].filter(([, share]) => share >= LEAST_UNTESTED_SHARE / 2).map(([name]) => name);
    const names = [...new Set([...costly, ...named])].sort((a, b) => (shares.get(b) ?? 0) - (shares.get(a) ?? 0));
    const items = names.slice(0, MOST_ROWS).map((name) => {
        const entry = entryOf(name, metric);
        const notes = (entry?.verdicts ?? []).filter((verdict) => !verdict.is_covered).flatMap(({ reasons }) => reasons)
            .filter(({ effect }) => effect === "note").map(({ message }) => message);
        const why = notes.join("; ") || (entry && !entry.verdicts.length && "the baseline has no law for it");
        return element("li", {}, functionLink(name, metric), ` ${percentText(shares.get(name) ?? 0)}`,
            why && element("span", "muted", `: ${why}`));
    });
    return items.length > 0 && card(`untested-${metric}`,
        `Not tested: ${percentText(untestedShare(change))} of the ${metric}`, element("ul", {}, items),
        names.length > MOST_ROWS && element("p", "muted small", `And ${countText(names.length - MOST_ROWS)} more.`));
}

/**
 * @param {"new" | "gone"} status
 * @param {string} title
 */
function namesCard(status, title) {
    const names = [...new Set(entries.filter((entry) => statusOf(entry) === status).map((entry) => entry.function))];
    return names.length > 0 && card(status, `${title} (${countText(names.length)})`,
        element("p", {}, joined(names.slice(0, MOST_NAMES).map((name) => functionLink(name)), ", "),
            names.length > MOST_NAMES && [", and ",
                element("a", { href: address({ view: "functions", sort: "verdict" }) }, "more")]));
}

/**
 * Those with a verdict of their own that is no plain pass, and those whose own cost moved a whole run.
 * @param {Baseline} baseline
 */
function changedEntries({ metrics }) {
    /** @param {Entry} entry */
    const excessOf = ({ function: name, metric }) => metrics.find((each) => each.metric === metric)?.excesses
        .find((each) => each.function === name)?.own.value;
    /** @param {Verdict} verdict */
    const isTold = (verdict) => !verdict.is_covered &&
        (verdict.status === "broken" || verdict.status === "improved" || isInDoubt(verdict));
    return entries.map((entry) => ({ entry, excess: excessOf(entry) ?? 0 }))
        .filter(({ entry, excess }) => entry.verdicts.some(isTold) ||
            (excess * Math.log(entry.verdicts.at(0)?.ratio ?? 1) > 0 && changedCase(entry)))
        .sort((a, b) => Math.floor(severityOf(b.entry)) - Math.floor(severityOf(a.entry)) ||
            Math.abs(b.excess) - Math.abs(a.excess))
        .map(({ entry }) => entry);
}

/** @param {Baseline} baseline */
export function changesView(baseline) {
    const changed = changedEntries(baseline);
    const causes = baseline.jobs.filter((job) => job.cause)
        .map((job) => element("section", { class: "card", id: "cause" }, pathMarkup(job.cause),
            excerptsMarkup(job.excerpts)));
    const list = element("div", { id: "changes", class: "stack" });
    appendLazily(list, changed, (entry) => changeCard(entry, !causes.length), CARD_HEIGHT);
    return [
        outcomeCard(baseline),
        element("div", "tiles", baseline.metrics.map(excessCard), causes),
        !baseline.is_same_file && baseline.metrics.map(untestedCard),
        element("div", "tiles", namesCard("new", "New, or not recorded before"),
            namesCard("gone", "Gone, or not recorded now")),
        changed.length > 0 && [element("h2", {}, "Laws that changed"), list],
    ];
}
