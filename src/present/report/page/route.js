// The page's state lives in the fragment of its address, so that links and reloads keep it.
import { entriesOf, shortName } from "data.js";
import { element } from "dom.js";

export function route() {
    return new URLSearchParams(location.hash.slice(1));
}

/** @param {Record<string, string>} state */
export function address(state) {
    return `#${new URLSearchParams(state)}`;
}

/**
 * Changes the address without a new view or a step in the history. An empty value removes its key.
 * @param {Record<string, string>} changes
 */
export function remember(changes) {
    const state = Object.entries({ ...Object.fromEntries(route()), ...changes }).filter(([, value]) => value);
    history.replaceState(history.state, "", address(Object.fromEntries(state)));
}

/**
 * A function's name, as a link if the report has a view of it.
 * @param {string} name
 * @param {string} [metric]
 */
export function functionLink(name, metric) {
    const href = address(metric ? { function: name, metric } : { function: name });
    return entriesOf(name).length
        ? element("a", { class: "name", href, title: name }, shortName(name))
        : element("span", { class: "name", title: name }, shortName(name));
}
