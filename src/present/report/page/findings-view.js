// The first view of a whole program: what is slow and whether it will get worse, with the evidence.
import { scaleOf } from "axes.js";
import { CLOCK, clockText, report, shortName, timeEntry } from "data.js";
import { element } from "dom.js";
import { excerptsMarkup } from "excerpts.js";
import { figure } from "figure.js";
import { loadFit } from "fit.js";
import { baseName, countText, counted, shortened } from "format.js";
import { costsToShow, dots, line, pinned } from "marks.js";
import { readChoices } from "plots.js";
import { functionLink } from "route.js";
import { scatter } from "scatter.js";
import { runsPlot, sweepCard } from "sweep.js";
import { colour, seriesColour } from "theme.js";

/** With fewer, a plot of calls has no shape. */
const FEWEST_CALLS = 5;
const LONGEST_NAME = 40;

/**
 * Sets what is in backticks as code.
 * @param {string} text
 */
function sentenceMarkup(text) {
    return text.split("`").map((part, i) => i % 2 ? element("code", {}, part) : part);
}

/**
 * A function's calls through one run, with the levels that its trend was judged by.
 * @param {Finding} finding
 */
function coursePlot({ function: name, subject, course: { calls, count, levels } }) {
    const points = calls.map(([index, y]) =>
        ({ x: index + 1, y, lines: [`call ${countText(index + 1)}`, clockText(y)] }));
    const trend = levels.map((level, i) => ({ x: count * (i + 0.5) / levels.length, y: level ?? NaN }));
    const x = scaleOf(`call of ${shortened(shortName(subject), LONGEST_NAME)}, in order`, "", [0, count], {});
    const y = scaleOf(CLOCK.name, CLOCK.unit, [...costsToShow(points, false), ...trend.map((point) => point.y)],
        { fromZero: true });
    const above = points.filter((point) => point.y > y.max).length;
    return figure({
        title: `${name}: ${CLOCK.name} of each call${subject === name ? "" : ` of ${subject}`}`,
        caption: [
            "A dot is one of the calls that were measured, with all that it calls.",
            levels.length ? "The line is the usual cost of the calls that show the trend." : "",
            timeEntry(subject)?.info?.calls_is_lower_bound ? "The probe was retired, so later calls are missing." : "",
            above ? `Pinned to the top edge: ${counted(above, "costlier call")}.` : "",
        ].join(" "),
        x, y,
        datasets: [
            dots(pinned(points, y), { borderColor: seriesColour(0, 0.7), backgroundColor: seriesColour(0, 0.45) }),
            line(trend, colour("text"), { spanGaps: true }),
        ],
    });
}

/**
 * @param {Finding} finding
 * @param {Findings} findings
 * @param {Fit | undefined} fit Of its subject, if that law is its evidence.
 */
function evidencePlot(finding, findings, fit) {
    if (fit) return scatter(fit, undefined, readChoices(fit, undefined, new URLSearchParams()));
    const { calls, levels } = finding.course;
    const acrossRuns = (finding.evidence === "runs" || !levels.length) && runsPlot(findings, finding);
    return acrossRuns || (calls.length >= FEWEST_CALLS && coursePlot(finding));
}

/**
 * @param {Finding} finding
 * @param {number} index
 * @param {Child} plot
 */
function findingCard({ function: name, location, headline, sentences, subject, excerpts }, index, plot) {
    return element("section", "card finding",
        element("div", "words",
            element("h2", "title", `${index + 1}. `, functionLink(name, report.wall_time), " ",
                location && element("span", { class: "muted small", title: location }, baseName(location))),
            element("p", "headline", headline),
            sentences.map((sentence) => element("p", "sentence", sentenceMarkup(sentence))),
            subject !== name && element("p", "muted small", "Its growth shows in ", functionLink(subject), "."),
            !plot && element("p", "muted small", "Too few of its calls were measured for a plot."),
            excerpts?.length === 0 && element("p", "muted small", "Its source was not under the folder given."),
            excerptsMarkup(excerpts)),
        plot);
}

/** @param {string} ending Lines of the terminal, in which a command is indented. */
function endingMarkup(ending) {
    return element("div", { id: "ending", class: "stack" }, ending.split("\n").filter(Boolean).map((text) =>
        text.startsWith(" ") ? element("pre", "command", text.trim()) : element("p", {}, sentenceMarkup(text))));
}

/**
 * Reads the calls that the plots need, and returns the function that draws the view.
 * @param {Findings} findings
 * @returns {Promise<() => Child>}
 */
export async function loadFindingsView(findings) {
    const fits = await Promise.all(findings.list.map(({ evidence, subject }) => {
        const entry = evidence === "law" ? timeEntry(subject) : undefined;
        return loadFit(entry?.law, `calls-${entry?.index}`);
    }));
    return () => {
        const [first, ...rest] = findings.list
            .map((finding, i) => findingCard(finding, i, evidencePlot(finding, findings, fits[i])));
        return [
            element("h1", {}, "What is slow, and will it get worse?"),
            report.is_simulated && element("p", "muted",
                "Simulated: costs are counts of instructions, not times, and leave out the kernel and waiting."),
            first, sweepCard(findings), rest, endingMarkup(findings.ending),
        ];
    };
}
