// A law written out: its tree of cases, and the evidence for it.
import { card, element } from "dom.js";
import { modesOf } from "fit.js";
import { counted, percentText, seenText, valueText } from "format.js";
import { conditionMarkup, conditionsText, formulaMarkup, spreadText, tailText, variable } from "formula.js";
import { trustMarkup, trustOf } from "summary.js";
import { modeMarker } from "theme.js";

const MOST_RIVALS = 4;

/**
 * @param {Law} law
 * @param {Case} branch
 * @param {Mode[]} marked The modes that plots show.
 */
export function modesMarkup(law, branch, marked) {
    return element("div", "modes", branch.components.map((component) => {
        const mode = marked.find((each) => each.component === component);
        const tail = tailText(component.spread);
        return element("div", "mode",
            mode && modeMarker(mode),
            branch.components.length > 1 && element("span", "chance", percentText(component.probability)),
            element("span", {}, formulaMarkup(component, law.unit), " ",
                law.stored_calls !== 1 && [
                    element("span", "spread", spreadText(component.spread, law.unit)),
                    tail && [" ", element("span", "muted small", `(${tail})`)],
                ]));
    }));
}

/**
 * Neighbouring cases that start with the same @depth + 1 conditions share a branch.
 * @param {Law} law
 * @param {Case[]} cases
 * @param {number} depth
 * @param {Mode[]} marked
 * @returns {HTMLElement}
 */
function branches(law, cases, depth, marked) {
    /** @param {Case} branch */
    const keyOf = (branch) => conditionsText(branch.when.slice(depth, depth + 1));
    /** @type {Case[][]} */
    const groups = [];
    for (const branch of cases) {
        const last = groups.at(-1);
        if (last && keyOf(branch) && keyOf(last[0]) === keyOf(branch)) last.push(branch);
        else groups.push([branch]);
    }
    return element("ul", "tree", groups.map((group) => {
        const [first] = group;
        const tests = first.when.slice(depth, group.length > 1 ? depth + 1 : undefined)
            .map((test, i) => [element("span", "muted", i || depth ? " and " : "when "), conditionMarkup(test)]);
        const share = group.length === 1 && first.share !== undefined && ` ${percentText(first.share)} of calls`;
        const head = element("div", {}, tests.length ? tests : element("span", "muted", "otherwise"),
            element("span", "muted small share", share));
        return group.length > 1 ? element("li", {}, head, branches(law, group, depth + 1, marked))
            : element("li", "leaf", head, modesMarkup(law, first, marked));
    }));
}

/**
 * @param {Law} law
 * @param {boolean} plotted Whether to show the marks that its modes have in plots.
 */
export function lawTree(law, plotted) {
    const modes = modesOf(law);
    const marked = plotted && modes.length > 1 ? modes : [];
    return law.cases.some((branch) => branch.when.length)
        ? branches(law, law.cases, 0, marked) : modesMarkup(law, law.cases[0], marked);
}

/**
 * @param {Law} law
 * @returns {Child[]}
 */
function caveats(law) {
    const modes = modesOf(law);
    const ties = modes.flatMap(({ tag, component }) => component.ties.slice(0, 1).map((tie) => [
        modes.length > 1 && `In ${tag}, `, formulaMarkup(tie.rival, law.unit), " fits about as well",
        tie.settled_at !== undefined &&
            ["; calls with ", variable(tie.feature), ` near ${valueText(tie.settled_at)} would settle it`], ".",
    ]));
    const lookalikes = [...new Set(law.lookalikes.map((pair) => pair.feature))].map((feature) => {
        const pairs = law.lookalikes.filter((pair) => pair.feature === feature);
        return [
            variable(feature), " could as well be ",
            pairs.slice(0, MOST_RIVALS).map((pair, i) => [i > 0 && " or ", variable(pair.rival)]),
            pairs.length > MOST_RIVALS && ` or ${pairs.length - MOST_RIVALS} more`,
            pairs.every((pair) => pair.identical) && ", equal to it in every call",
            "; calls that vary one but not the other would settle it.",
        ];
    });
    return [...ties, ...lookalikes, ...law.notes.map((note) => `${note.replace(/^[a-z]+ /, capitalised)}.`)];
}

/** @param {string} word Left as it is unless it is plain English, and so no feature's name. */
function capitalised(word) {
    return /^(the|no|most) $/.test(word) ? word[0].toUpperCase() + word.slice(1) : word;
}

/** @param {Law} law */
export function evidenceCard(law) {
    const explained = law.seen.length > 0 && law.explained !== undefined && percentText(Math.min(law.explained, 0.999));
    return card("evidence", "Evidence",
        element("p", {}, trustMarkup(law), `: ${trustOf(law)[1]}.`),
        element("ul", "small",
            element("li", {}, `Inferred from ${counted(law.stored_calls, "stored call")}.`,
                explained && ` Its features explain ${explained} of the variation.`),
            law.seen.map((seen) => element("li", {}, "Seen: ", variable(seen.feature), ` = ${seenText(seen)}`)),
            caveats(law).map((caveat) => element("li", "caveat", caveat))));
}
