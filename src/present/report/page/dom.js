// Builds elements. Strings only ever become text nodes or attribute values, so no name can act as markup.

/**
 * @param {Child} child
 * @returns {(Node | string)[]}
 */
function nodes(child) {
    return Array.isArray(child) ? child.flatMap(nodes) : child ? [child] : [];
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Record<string, string | undefined>} attributes A string is the class.
 * @param {Child[]} children
 */
export function element(tag, attributes = {}, ...children) {
    const made = document.createElement(tag);
    for (const [name, value] of Object.entries(typeof attributes === "string" ? { class: attributes } : attributes)) {
        if (value !== undefined) made.setAttribute(name, value);
    }
    made.append(...nodes(children));
    return made;
}

/**
 * @param {Element} parent
 * @param {Child[]} children
 */
export function fill(parent, ...children) {
    parent.replaceChildren(...nodes(children));
}

/**
 * @param {Child[]} items
 * @param {string} separator
 * @returns {Child[]}
 */
export function joined(items, separator) {
    return items.filter(Boolean).map((item, i) => [i > 0 && separator, item]);
}

/**
 * @param {string} id
 * @param {string} title
 * @param {Child[]} children
 */
export function card(id, title, ...children) {
    return element("section", { class: "card", id }, element("h2", {}, title), children);
}

/**
 * @param {Child} label
 * @param {() => void} onPress
 */
export function button(label, onPress) {
    const made = element("button", { type: "button" }, label);
    made.addEventListener("click", onPress);
    return made;
}

/**
 * @param {string} name
 * @param {Child} label
 * @param {[value: string, text: string][]} options
 * @param {string} chosen
 * @param {(value: string) => void} onChange
 */
export function menu(name, label, options, chosen, onChange) {
    const select = element("select", { name }, options.map(([value, text]) => element("option", { value }, text)));
    select.value = chosen;
    select.addEventListener("change", () => onChange(select.value));
    return element("label", {}, element("span", {}, label), select);
}

/**
 * @param {string} name
 * @param {string} label
 * @param {boolean} checked
 * @param {(checked: boolean) => void} onChange
 */
export function checkbox(name, label, checked, onChange) {
    const input = element("input", { type: "checkbox", name });
    input.checked = checked;
    input.addEventListener("change", () => onChange(input.checked));
    return element("label", {}, input, label);
}

/**
 * The slash key moves to it.
 * @param {string} label
 * @param {string} value
 * @param {(query: string) => void} onInput
 */
export function searchBox(label, value, onInput) {
    const input = element("input", { type: "search", "aria-label": label, placeholder: `${label}  ( / )`, value });
    input.addEventListener("input", () => onInput(input.value));
    return input;
}

/**
 * Calls @redraw, which replaces controls, and gives the focus to the successor of the one that had it.
 * @param {() => void} redraw
 */
export function keepingFocus(redraw) {
    const name = document.activeElement?.getAttribute("name");
    redraw();
    if (name) document.getElementsByName(name)[0]?.focus({ preventScroll: true });
}
