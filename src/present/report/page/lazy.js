// Long lists are drawn a screenful at a time, as the reader reaches their end.

/** @type {WeakMap<Element, IntersectionObserver>} */
const observers = new WeakMap();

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
    };
    // The margin below is for a row that Tab is about to reach; the one above, for a jump past the end.
    const observer = new IntersectionObserver((changes) => changes.some((change) => change.isIntersecting) && more(),
        { rootMargin: `100000px 0px ${height}px 0px` });
    observers.get(parent)?.disconnect();
    observers.set(parent, observer);
    parent.replaceChildren();
    more();
}
