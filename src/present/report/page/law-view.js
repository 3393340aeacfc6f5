// The view of one function: its law, plots, calls and neighbours.
import { costliestCalls } from "calls.js";
import { entriesOf, entryOf, findingOn, report, shortName } from "data.js";
import { card, element, joined } from "dom.js";
import { loadFit } from "fit.js";
import { counted, quantityText } from "format.js";
import { evidenceCard, lawTree } from "law-tree.js";
import { neighbours } from "neighbours.js";
import { plots } from "plots.js";
import { address, route } from "route.js";
import { changedCase } from "status.js";
import { verdictCard } from "verdict.js";
import { whatIfCard } from "what-if.js";

/** @param {Entry} entry */
function heading({ function: name, metric, info, law, old }) {
    const siblings = entriesOf(name);
    const location = info?.location ?? old?.location;
    const source = report.graph?.stacks.find(({ frames }) => frames.some(([, each]) => each === name))?.source;
    const finding = findingOn(name);
    const tabs = siblings.length > 1 && element("nav", { class: "tabs", "aria-label": "Metric" }, siblings.map((each) =>
        element("a", {
            href: address({ function: name, metric: each.metric }),
            "aria-current": each.metric === metric ? "page" : undefined,
        }, each.metric)));
    return element("div", "heading",
        element("h1", { class: "name", title: name }, shortName(name), !tabs && element("span", "muted", `.${metric}`)),
        tabs,
        element("p", "muted", joined([
            info && `${info.calls_is_lower_bound ? "at least " : ""}${counted(info.calls, "call")}`,
            law?.total !== undefined && `${quantityText(law.total, law.unit)} in all`,
            location && element("code", { id: "location" }, location),
            source && element("a", { href: address({ view: "graph", source, at: name }) }, "in the call graph"),
            finding && element("a", { href: address({ view: "findings" }) }, `finding: ${finding.headline}`),
        ], " · ")));
}

/** @param {Law} law */
function growthLines(law) {
    return law.growth.map(({ text }) => element("p", "growth", text));
}

/**
 * Why a function has no inputs, and how to get them.
 * @param {FunctionInfo | undefined} info
 */
function inputsNotice(info) {
    if (!info || info.inputs === "recorded") return undefined;
    const recording = report.recordings.at(0);
    const command = recording?.longest_command ?? recording?.command;
    const pattern = /^[\w:.]+$/.test(info.name) ? info.name : `'${info.name.replaceAll("'", "'\\''")}'`;
    const run = report.is_simulated ? "perflaw run --simulate" : "perflaw run";
    const advice = !command ? "The table needs a column for each of them."
        : info.inputs === "unreadable"
            ? "It has none that perflaw can find. If its cost depends on a value in memory, --feature names that."
            : ["In a whole program only the costliest functions get them. To record these, name it:",
                element("pre", "command", `${run} -f ${pattern} -- ${command}`)];
    return element("div", { id: "no-inputs", class: "stack" }, element("b", "doubtful", "Inputs not recorded"), advice,
        command && !info.location &&
            element("p", {}, "Their names take debug information: build with -g, or install the debug package."));
}

/** @param {Entry} entry */
function lawCards({ law, old, info }) {
    const absent = info ? "No call was measured, so there is no law." : "This recording has no calls of it.";
    return element("div", "tiles",
        card("law", old ? "Law now" : "Law",
            law ? [growthLines(law), lawTree(law, true)] : element("p", "notice", absent), inputsNotice(info)),
        old && card("old-law", "Old law", growthLines(old), lawTree(old, false)));
}

/**
 * Reads the function's calls, and returns the function that draws its view.
 * @param {string} name
 * @returns {Promise<() => Child>}
 */
export async function loadLawView(name) {
    const entry = entryOf(name, route().get("metric")) ?? entriesOf(name).at(0);
    if (!entry) {
        return () => [
            element("h1", "name", name),
            element("p", "notice", "This report has no such function. ",
                element("a", { href: address({ view: "functions" }) }, "See those that it has.")),
        ];
    }
    const fit = await loadFit(entry.law, `calls-${entry.index}`);
    const comparable = entry.old?.unit === entry.law?.unit ? entry.old : undefined;
    const old = await loadFit(comparable, `old-calls-${entry.index}`);
    return () => {
        const top = [heading(entry), verdictCard(entry), lawCards(entry)];
        const arcs = report.graph && neighbours(report.graph, name);
        if (!fit) return [top, arcs];
        const { main, more, showWhatIf, onChoose } = plots(fit, old);
        return [
            top,
            element("div", "with-aside", main,
                element("div", "aside",
                    whatIfCard(fit, old?.law, changedCase(entry), showWhatIf), evidenceCard(fit.law))),
            more,
            costliestCalls(fit, onChoose),
            arcs,
        ];
    };
}
