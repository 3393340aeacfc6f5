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

/** @param {number | undefined} style Undefined for what is in no series. */
export function seriesColour(style, opacity = 1) {
    return colour(style === undefined ? "muted" : `series-${style % SERIES_COLOURS}`, opacity);
}

/** @param {number | undefined} style */
export function seriesShape(style) {
    return style === undefined ? "star" : SHAPES[style % SHAPES.length][0];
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
