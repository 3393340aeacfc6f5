// One plot with its caption: Chart.js, the keyboard, and saving.
import { ticksOf } from "axes.js";
import { element } from "dom.js";
import { shortened } from "format.js";
import { saveButton } from "image.js";
import { colour } from "theme.js";

const TICK_WIDTH = 75;
const TOP_MARGIN = 6;
const LONGEST_TITLE = 80;
const PAGE_OF_CALLS = 25;
/** @type {Record<string, number | undefined>} */
const KEY_STEPS = {
    ArrowRight: 1, ArrowLeft: -1, PageDown: PAGE_OF_CALLS, PageUp: -PAGE_OF_CALLS, End: Infinity, Home: -Infinity,
};

/**
 * @typedef {object} Figure
 * @property {string} title
 * @property {string} caption
 * @property {Scale} x
 * @property {Scale} y
 * @property {Dataset[]} datasets Those with a label are in the legend.
 * @property {(plot: Plot) => void} [backdrop] Paints behind the datasets.
 * @property {number} [keyWidth] Room for the colour key of a map, which has no grid.
 * @property {(call: Call) => string[]} [describe]
 * @property {(call: Call) => void} [onChoose]
 */

/**
 * @param {Scale} scale
 * @param {boolean} gridded
 * @returns {NonNullable<import("chart.js").ChartOptions<"line">["scales"]>[string]}
 */
function scaleOptions(scale, gridded) {
    return {
        type: /** @type {"linear"} */ (scale.log ? "logarithmic" : "linear"),
        min: scale.min,
        max: scale.max,
        title: { display: true, text: shortened(scale.title, LONGEST_TITLE), color: colour("text") },
        grid: { color: colour("grid"), borderColor: colour("rule"), drawOnChartArea: gridded },
        ticks: {
            color: colour("muted"), maxRotation: 0, autoSkipPadding: 10, callback: (value) => scale.text(Number(value)),
        },
        afterBuildTicks: (axis) => {
            axis.ticks = ticksOf(scale, axis.isHorizontal() ? axis.chart.width / TICK_WIDTH : undefined)
                .map((value) => ({ value }));
        },
    };
}

/**
 * @param {Figure} spec
 * @param {Point} point
 */
function linesOf({ describe }, { call, lines }) {
    return lines ?? (call && describe?.(call)) ?? [];
}

/**
 * @param {Figure} spec
 * @returns {import("chart.js").ChartOptions<"line">}
 */
function chartOptions(spec) {
    const { x, y, datasets, keyWidth = 0, onChoose } = spec;
    /** @param {{datasetIndex: number, dataIndex: number}} item */
    const lines = ({ datasetIndex, dataIndex }) => linesOf(spec, datasets[datasetIndex].data[dataIndex]);
    const hasLegend = datasets.filter((dataset) => dataset.label).length > 1;
    return {
        animation: false,
        maintainAspectRatio: false,
        devicePixelRatio: Math.max(2, devicePixelRatio),
        layout: { padding: { top: hasLegend ? 0 : TOP_MARGIN, right: keyWidth } },
        scales: { x: scaleOptions(x, !keyWidth), y: scaleOptions(y, !keyWidth) },
        elements: { point: { radius: 0, hitRadius: 0, hoverRadius: 0 } },
        interaction: { mode: "nearest", intersect: true },
        onResize: (plot) => plot.tooltip?.setActiveElements([], { x: 0, y: 0 }),
        onClick: (_, [active]) => {
            const call = active && datasets[active.datasetIndex].data[active.index].call;
            if (call) onChoose?.(call);
        },
        plugins: {
            legend: {
                display: hasLegend,
                align: "start",
                onClick: () => undefined,
                labels: {
                    color: colour("text"), usePointStyle: true, boxWidth: 8, boxHeight: 8,
                    filter: (item) => Boolean(item.text),
                    sort: (a, b) => Number(a.datasetIndex) - Number(b.datasetIndex),
                },
            },
            tooltip: {
                displayColors: false,
                filter: (item, index) => index === 0 && lines(item).length > 0,
                callbacks: { title: ([item]) => item ? lines(item)[0] : "", label: (item) => lines(item).slice(1) },
            },
        },
    };
}

/**
 * Lets keys step through the points from left to right, and says each in @readout for screen readers.
 * @param {Plot} plot
 * @param {Figure} spec
 * @param {HTMLElement} readout
 */
function followKeys(plot, spec, readout) {
    const stops = spec.datasets
        .flatMap(({ data }, datasetIndex) =>
            data.flatMap((point, index) => point.call || point.lines ? { point, datasetIndex, index } : []))
        .sort((a, b) => a.point.x - b.point.x);
    let at = -1;
    /** @param {typeof stops} active */
    const show = (active) => {
        plot.setActiveElements(active);
        plot.tooltip?.setActiveElements(active, { x: 0, y: 0 });
        plot.update();
        readout.textContent = active.flatMap(({ point }) => linesOf(spec, point)).join(", ");
    };
    if (!stops.length) return;
    plot.canvas.tabIndex = 0;
    plot.canvas.setAttribute("role", "application");
    plot.canvas.setAttribute("aria-description",
        `Arrow keys step through the points${spec.onChoose ? ", and Enter opens one" : ""}.`);
    plot.canvas.addEventListener("blur", () => show([]));
    plot.canvas.addEventListener("keydown", (event) => {
        const step = KEY_STEPS[event.key];
        const call = stops[at]?.point.call;
        if (event.key === "Enter" && call) spec.onChoose?.(call);
        if (!step || event.altKey) return;
        event.preventDefault();
        at = Math.min(Math.max(at + step, 0), stops.length - 1);
        show([stops[at]]);
    });
}

/**
 * The caller puts the result in the page at once: the plot takes its size from there.
 * @param {Figure} spec
 */
export function figure(spec) {
    const canvas = element("canvas", { role: "img", "aria-label": spec.title });
    const readout = element("div", { class: "spoken", "aria-live": "polite" });
    queueMicrotask(() => {
        for (const old of Object.values(Chart.instances)) {
            if (!old.canvas.isConnected) old.destroy();
        }
        if (!canvas.isConnected) return;
        Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
        // A hook that returns false cancels the drawing.
        const backdrop = { id: "backdrop", beforeDraw: (/** @type {Plot} */ plot) => void spec.backdrop?.(plot) };
        const plot = new Chart(canvas, {
            type: "line", data: { datasets: spec.datasets }, options: chartOptions(spec), plugins: [backdrop],
        });
        followKeys(plot, spec, readout);
    });
    const save = saveButton(() => {
        const { clientWidth: width, clientHeight: height } = canvas;
        return { ...spec, width, height, paint: (context) => context.drawImage(canvas, 0, 0, width, height) };
    });
    return element("figure", {}, element("div", "frame", canvas), readout,
        element("figcaption", {}, element("span", {}, spec.caption), save));
}
