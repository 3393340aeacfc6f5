// The callers and callees of one function, linked to their laws.
import { clockText, report, timeEntry } from "data.js";
import { card, element } from "dom.js";
import { baseName, countText } from "format.js";
import { functionLink } from "route.js";
import { oneLine } from "summary.js";

/**
 * @param {Arc[]} arcs
 * @param {"caller" | "callee"} end The one to name.
 * @param {number} [ownNs] The time in the function's own code.
 */
function arcTable(arcs, end, ownNs) {
    const whole = arcs.reduce((sum, arc) => sum + arc.ns, ownNs ?? 0);
    /** @param {number} ns */
    const time = (ns) => element("td", "number", element("span",
        { class: "meter", style: `--share: ${100 * ns / whole || 0}%` }, ns ? clockText(ns) : "–"));
    const rows = [...arcs].sort((a, b) => b.ns - a.ns).map((arc) => {
        const law = timeEntry(arc[end])?.law;
        const bound = timeEntry(arc.callee)?.info?.calls_is_lower_bound ? "≥\u00a0" : "";
        const place = arc.line &&
            element("span", { class: "muted small", title: `Called at ${arc.line}` }, baseName(arc.line));
        return element("tr", {},
            element("td", {}, functionLink(arc[end]), " ", place,
                law && element("div", "small", oneLine(law))),
            element("td", "number", arc.calls ? bound + countText(arc.calls) : "–"), time(arc.ns));
    });
    return element("div", { class: "arcs", tabindex: "0" }, element("table", {},
        element("thead", {}, element("tr", {},
            element("th", {}, "Function"), element("th", "number", "Calls"),
            element("th", "number", report.is_simulated ? "Instructions" : "Time"))),
        element("tbody", {},
            ownNs !== undefined &&
                element("tr", {}, element("td", "muted", "its own code"), element("td"), time(ownNs)),
            rows)));
}

/**
 * @param {Graph} graph
 * @param {string} name
 */
export function neighbours(graph, name) {
    const callers = graph.arcs.filter((arc) => arc.callee === name);
    const callees = graph.arcs.filter((arc) => arc.caller === name);
    const own = graph.functions.find((each) => each.name === name)?.self_ns;
    return element("div", "tiles",
        callers.length > 0 && card("callers", "Callers", arcTable(callers, "caller")),
        callees.length > 0 && card("callees", "Callees", arcTable(callees, "callee", own)));
}
