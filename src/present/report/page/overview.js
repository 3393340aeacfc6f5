// The table of all functions.
import { entries, findingOn, report } from "data.js";
import { button, element, fill, keepingFocus, menu, searchBox } from "dom.js";
import { countText, counted, quantityText } from "format.js";
import { featuresOf } from "law.js";
import { appendLazily } from "lazy.js";
import { address, functionLink, remember, route } from "route.js";
import { changedCase, severityOf, statusMarkup } from "status.js";
import { caseInOneLine, growthMarkup, growthOf, trustMarkup, trustOf } from "summary.js";

const ROW_HEIGHT = 34;

/**
 * @typedef {object} TableColumn
 * @property {string} key
 * @property {string} title
 * @property {string} [hint]
 * @property {(entry: Entry, greatestTotal: number) => Child} cell
 * @property {(entry: Entry) => number | string | undefined} [rank] Numbers sort greatest first, text from A.
 */

/** @type {TableColumn} */
const TOTAL = {
    key: "total", title: "Total", hint: "Of all calls, callees included",
    cell: totalCell, rank: ({ law }) => law?.total,
};
/** @type {TableColumn[]} */
const COLUMNS = [
    {
        key: "name", title: "Function",
        cell: (entry) => functionLink(entry.function, entry.metric), rank: (entry) => entry.function,
    },
    ...report.baseline ? [{ key: "verdict", title: "Verdict", cell: statusMarkup, rank: severityOf }] : [],
    {
        key: "calls", title: "Calls",
        cell: ({ info }) => info && `${info.calls_is_lower_bound ? "≥\u00a0" : ""}${countText(info.calls)}`,
        rank: ({ info }) => info?.calls,
    },
    TOTAL,
    {
        key: "law", title: "Law",
        cell: (entry) => entry.law ? caseInOneLine(entry.law, changedCase(entry))
            : element("span", "muted", entry.info ? "no call measured" : "no calls now"),
    },
    {
        key: "growth", title: "Growth", hint: "Of a finding's total, or else the law's fastest-growing term",
        cell: growthCell, rank: (entry) => totalGrowth(entry)?.power ?? (entry.law && growthOf(entry.law).order),
    },
    {
        key: "trust", title: "Trust", hint: "By the number of calls, the error on held-out calls, and open doubts",
        cell: ({ law }) => law && trustMarkup(law), rank: ({ law }) => law && trustOf(law)[0],
    },
];

/** @param {Entry} entry */
function totalGrowth({ function: name, metric }) {
    return metric === report.wall_time ? findingOn(name) : undefined;
}

/** @param {Entry} entry */
function growthCell(entry) {
    const growth = totalGrowth(entry)?.growth;
    return growth ? element("b", {}, `${growth} in all`) : entry.law && growthMarkup(entry.law, entry.info);
}

/**
 * @param {Entry} entry
 * @param {number} greatest
 */
function totalCell({ law, info }, greatest) {
    return law?.total !== undefined && element("span",
        { class: "meter", style: `--share: ${100 * law.total / greatest || 0}%` },
        info?.calls_is_lower_bound && "≥\u00a0", quantityText(law.total, law.unit));
}

/**
 * @param {Entry} entry
 * @param {number} greatest
 */
function entryRow(entry, greatest) {
    return element("tr", {}, COLUMNS.map(({ key, cell }) => {
        const made = element("td", key, cell(entry, greatest));
        // These may be too narrow for their text.
        if (key === "law" || key === "verdict") made.title = made.textContent ?? "";
        return made;
    }));
}

/**
 * Whether each word of @query is in the function's name, its file or a feature of its law.
 * @param {Entry} entry
 * @param {string} query
 */
function matches(entry, query) {
    const text = [entry.function, entry.info?.short_name, entry.info?.location, ...featuresOf(entry.law?.cases ?? [])]
        .join(" ").toLowerCase();
    return query.toLowerCase().split(/[\s*]+/).every((word) => text.includes(word));
}

/**
 * Entries without a rank come last in both directions.
 * @param {Entry[]} list
 * @param {TableColumn} column
 * @param {boolean} reversed
 */
function sorted(list, { rank }, reversed) {
    return list.map((entry) => ({ entry, by: rank?.(entry) })).sort(({ by: a }, { by: b }) => {
        if (a === undefined || b === undefined) return Number(a === undefined) - Number(b === undefined);
        return (reversed ? -1 : 1) * (typeof a === "string" ? a.localeCompare(String(b)) : Number(b) - a);
    }).map(({ entry }) => entry);
}

/**
 * @param {TableColumn} order
 * @param {boolean} reversed
 * @param {(changes: Record<string, string>) => void} change
 */
function headRow(order, reversed, change) {
    return element("tr", {}, COLUMNS.map((column) => {
        const { key, title, hint } = column;
        const rising = reversed !== (key === "name");
        const arrow = column === order && element("span", { "aria-hidden": "true" }, rising ? " ↑" : " ↓");
        const sorter = button([title, arrow],
            () => change({ sort: key, reversed: column === order && !reversed ? "1" : "" }));
        sorter.name = `sort ${key}`;
        const direction = column !== order ? undefined : rising ? "ascending" : "descending";
        return element("th", { class: key, title: hint, "aria-sort": direction }, column.rank ? sorter : title);
    }));
}

/**
 * Arrow keys lead from the search box through the rows; Enter in the box opens the first.
 * @param {KeyboardEvent} event
 * @param {HTMLElement} search
 * @param {HTMLElement} body
 */
function moveFocus(event, search, body) {
    const stops = [search, ...body.querySelectorAll("a")];
    const at = stops.findIndex((stop) => stop === event.target);
    if (at === 0 && event.key === "Enter") stops[1]?.click();
    if (at < 0 || (event.key !== "ArrowDown" && event.key !== "ArrowUp")) return;
    event.preventDefault();
    stops[at + (event.key === "ArrowDown" ? 1 : -1)]?.focus();
}

export function overview() {
    const title = element("h1", {}, "Functions");
    if (!entries.length) {
        return [title, element("p", "notice", "No calls were recorded. Use a workload that calls the functions, or ",
            element("a", { href: address({ view: "recording" }) }, "see what was skipped"), ".")];
    }
    const metrics = [...new Set(entries.map((entry) => entry.metric))];
    const chosenMetric = () => metrics.find((metric) => metric === route().get("metric")) ?? metrics[0];
    const [head, body] = [element("thead"), element("tbody")];
    const count = element("span", { class: "muted", id: "count", "aria-live": "polite" });
    const draw = () => {
        const state = route();
        const order = COLUMNS.find(({ key }) => key === state.get("sort")) ?? TOTAL;
        const metric = chosenMetric();
        const all = entries.filter((entry) => entry.metric === metric);
        const found = all.filter((entry) => matches(entry, state.get("search") ?? ""));
        const greatest = all.reduce((most, { law }) => Math.max(most, law?.total ?? 0), 0);
        fill(head, headRow(order, state.has("reversed"), change));
        fill(count, found.length < all.length && `${countText(found.length)} of `, counted(all.length, "function"));
        const rows = sorted(found, order, state.has("reversed"));
        appendLazily(body, rows, (entry) => entryRow(entry, greatest), ROW_HEIGHT);
    };
    /** @param {Record<string, string>} changes */
    const change = (changes) => {
        remember(changes);
        keepingFocus(draw);
    };
    const search = searchBox("Search functions, files and features", route().get("search") ?? "",
        (query) => change({ search: query }));
    const view = element("div", "stack",
        element("div", "controls", title, search,
            metrics.length > 1 && menu("metric", "Metric", metrics.map((metric) => [metric, metric]), chosenMetric(),
                (metric) => change({ metric })),
            count),
        element("div", "card flush", element("table", { id: "functions" }, head, body)));
    view.addEventListener("keydown", (event) => moveFocus(event, search, body));
    draw();
    return view;
}
