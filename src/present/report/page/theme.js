// Light and dark, and the marks of plots. Series differ in shape as well as colour.
import { element } from "dom.js";

/** @type {[import("chart.js").PointStyle, string][]} */
const SHAPES = [["circle", "●"], ["triangle", "▲"], ["rect", "■"], ["rectRot", "◆"], ["cross", "✚"]];
const SERIES_COLOURS = 7;
const systemDark = matchMedia("(prefers-color-scheme: dark)");

/** @param {string} name A custom property of base.css, whose value is #rrggbb. */
export function colour(name, opacity = 1) {
    const alpha = Math.round(255 * opacity).toString(16).padStart(2, "0");
    return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim() + alpha;
}

/** @param {Mode | undefined} mode */
export function modeColour(mode, opacity = 1) {
    return colour(mode ? `series-${mode.style % SERIES_COLOURS}` : "muted", opacity);
}

/** @param {Mode | undefined} mode */
export function modeShape(mode) {
    return mode ? SHAPES[mode.style % SHAPES.length][0] : "star";
}

/** @param {Mode} mode */
export function modeMarker(mode) {
    const style = `color: var(--series-${mode.style % SERIES_COLOURS})`;
    return element("span", "marker",
        element("span", { style, "aria-hidden": "true" }, SHAPES[mode.style % SHAPES.length][1]), " ", mode.tag);
}

/**
 * Follows the system's theme, and returns a function that switches to the other one.
 * @param {() => void} redraw
 */
export function followTheme(redraw) {
    const { classList } = document.documentElement;
    /** @param {boolean} dark */
    const change = (dark) => {
        classList.toggle("dark", dark);
        redraw();
    };
    classList.toggle("dark", systemDark.matches);
    systemDark.addEventListener("change", () => change(systemDark.matches));
    return () => change(!classList.contains("dark"));
}
