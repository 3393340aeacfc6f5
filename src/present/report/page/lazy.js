// Long lists are drawn a screenful at a time, as the reader reaches their end.

/** @type {Map<Element, {observer: IntersectionObserver, more: () => void}>} The lists that have items left to draw. */
const unfinished = new Map();

/**
 * Replaces the children of @parent.
 * @template Item
 * @param {Element} parent
 * @param {Item[]} items
 * @param {(item: Item) => Element} draw
 * @param {number} height The least that an item takes, in pixels.
 */
export function appendLazily(parent, items, draw, height) {
    const more = () => {
        const drawn = parent.childElementCount;
        observer.disconnect();
        parent.append(...items.slice(drawn, drawn + Math.ceil(innerHeight / height)).map(draw));
        const last = parent.lastElementChild;
        if (last && parent.childElementCount < items.length) observer.observe(last);
        else unfinished.delete(parent);
    };
    // The margin below is for a row that Tab is about to reach; the one above, for a jump past the end.
    const observer = new IntersectionObserver((changes) => changes.some((change) => change.isIntersecting) && more(),
        { rootMargin: `100000px 0px ${height}px 0px` });
    unfinished.get(parent)?.observer.disconnect();
    unfinished.set(parent, { observer, more });
    parent.replaceChildren();
    more();
}

/**
 * Draws as much of the lists in the page as it takes to scroll to @top, and scrolls there.
 * @param {number} top
 */
export function scrollDownTo(top) {
    for (const [parent, { more }] of unfinished) {
        if (!parent.isConnected) unfinished.delete(parent);
        while (unfinished.has(parent) && parent.getBoundingClientRect().bottom + scrollY < top + innerHeight) more();
    }
    scrollTo(0, top);
}
