// Lines of the program's source.
import { element } from "dom.js";

/** @param {Excerpt[] | undefined} excerpts */
export function excerptsMarkup(excerpts) {
    return excerpts?.map(({ file, first, lines, marked, is_newer: isNewer }) => element("div", "excerpt",
        element("p", "muted small", element("code", {}, file),
            isNewer && element("span", "doubtful", " ⚠ Modified after the recording, so the lines may have moved.")),
        element("pre", { tabindex: "0" }, lines.map((text, i) =>
            element(marked.includes(first + i) ? "mark" : "span", { "data-line": `${first + i}` }, `${text}\n`)))));
}
