// Reads the data in the page, and joins it by function and metric.
import { compactText, quantityText } from "format.js";

/** @param {string} id Of an element that holds base64. */
export function bytesOf(id) {
    const text = atob(document.getElementById(id)?.textContent ?? "");
    return new Uint8Array(text.length).map((_, i) => text.charCodeAt(i));
}

/**
 * The JSON that ../pack.c put in an element; undefined if there is no such element.
 * @param {string} id
 * @returns {Promise<unknown>}
 */
export async function unpack(id) {
    const bytes = bytesOf(id);
    if (!bytes.length) return undefined;
    // @ts-ignore: TypeScript 4 does not know DecompressionStream.
    return new Response(new Response(bytes).body?.pipeThrough(new DecompressionStream("deflate"))).json();
}

export const report = /** @type {ReportData} */ (await unpack("report"));

/** What findings and the call graph are measured in. */
export const CLOCK = report.is_simulated ? { name: "instructions", unit: "" } : { name: "time", unit: "ns" };

/** @param {number} ns */
export function clockText(ns) {
    return report.is_simulated ? compactText(ns, 3) : quantityText(ns, "ns");
}

const info = new Map(report.functions.map((each) => [each.name, each]));
/** @type {Map<string, Entry[]>} */
const byFunction = new Map();

/** @param {LawKey} key */
function entryFor({ function: name, metric }) {
    const siblings = byFunction.get(name) ?? [];
    byFunction.set(name, siblings);
    let entry = siblings.find((each) => each.metric === metric);
    if (!entry) siblings.push(entry = { function: name, metric, info: info.get(name), verdicts: [] });
    return entry;
}

report.laws.forEach((law, index) => Object.assign(entryFor(law), { law, index }));
// Profiles total every measured call, which is closer than what the stored ones give.
for (const { name, total_ns: total } of report.graph?.functions ?? []) {
    const law = timeEntry(name)?.law;
    if (law && total > 0 && report.recordings.length === report.inputs.length) law.total = total;
}
for (const law of report.baseline?.laws ?? []) entryFor(law).old = law;
for (const change of report.baseline?.changes ?? []) entryFor(change).change = change;
for (const verdict of report.baseline?.verdicts ?? []) entryFor(verdict).verdicts.push(verdict);
for (const path of report.paths) {
    const entry = timeEntry(path.steps[0].function);
    if (entry) entry.path = path;
}
for (const { name } of report.functions) {
    if (byFunction.has(name)) continue;
    entryFor({ function: name, metric: report.laws[0]?.metric ?? report.wall_time ?? "cost" });
}

/** Costliest first. */
export const entries = [...byFunction.values()].flat();

/** @param {string} name */
export function entriesOf(name) {
    return byFunction.get(name) ?? [];
}

/**
 * @param {string} name
 * @param {string | null | undefined} metric
 */
export function entryOf(name, metric) {
    return entriesOf(name).find((entry) => entry.metric === metric);
}

/** @param {string} name */
export function timeEntry(name) {
    return entryOf(name, report.wall_time);
}

/** @param {string} name */
export function shortName(name) {
    return info.get(name)?.short_name ?? name;
}

/** @param {string} name */
export function findingOn(name) {
    return report.findings?.list.find((finding) => finding.function === name);
}
