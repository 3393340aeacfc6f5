// Saves a plot as a PNG file that makes sense on its own.
import { button, element } from "dom.js";
import { colour } from "theme.js";

const MARGIN = 16;
const LINE_HEIGHT = 18;
const SHARPNESS = 2;
const LONGEST_FILE_NAME = 100;

/**
 * @param {CanvasRenderingContext2D} context
 * @param {string} text
 * @param {number} width
 */
function wrapped(context, text, width) {
    const lines = [""];
    for (const word of text.split(" ")) {
        const longer = `${lines.at(-1)} ${word}`.trimStart();
        if (context.measureText(longer).width <= width) lines[lines.length - 1] = longer;
        else lines.push(word);
    }
    return lines;
}

/**
 * @typedef {object} Picture
 * @property {string} title
 * @property {string} caption
 * @property {number} width
 * @property {number} height
 * @property {(context: CanvasRenderingContext2D) => void} paint
 */

/** @param {Picture} picture */
function save({ title, caption, width, height, paint }) {
    const canvas = element("canvas");
    const context = canvas.getContext("2d");
    if (!context) return;
    const font = `13px ${getComputedStyle(document.body).fontFamily}`;
    context.font = font;
    const lines = wrapped(context, caption, width);
    canvas.width = SHARPNESS * (width + 2 * MARGIN);
    canvas.height = SHARPNESS * (height + 3 * MARGIN + LINE_HEIGHT * (1 + lines.length));
    context.fillStyle = colour("card");
    context.fillRect(0, 0, canvas.width, canvas.height);
    context.scale(SHARPNESS, SHARPNESS);
    context.translate(MARGIN, MARGIN + LINE_HEIGHT);
    context.font = `bold ${font}`;
    context.fillStyle = colour("text");
    context.fillText(title, 0, -LINE_HEIGHT / 2, width);
    context.font = font;
    lines.forEach((line, i) => context.fillText(line, 0, height + LINE_HEIGHT * (i + 1), width));
    paint(context);
    const name = title.replace(/[^\p{L}\p{N}_.]+/gu, "-").slice(0, LONGEST_FILE_NAME);
    element("a", { href: canvas.toDataURL("image/png"), download: `${name}.png` }).click();
}

/** @param {() => Picture} picture */
export function saveButton(picture) {
    const made = button("Save image", () => save(picture()));
    made.className = "save";
    return made;
}
