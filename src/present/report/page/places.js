// Where the reader was at each address, so that going back finds the page as it was left.
import { scrollDownTo } from "lazy.js";

/** @type {Map<string, {top: number, link: string | null | undefined}>} By the address's fragment. */
const places = new Map();

history.scrollRestoration = "manual";

/** @param {string} fragment */
export function leavePlace(fragment) {
    places.set(fragment, { top: scrollY, link: document.activeElement?.getAttribute("href") });
}

/**
 * Scrolls and focuses as the reader left them, or else goes to the top of @main.
 * @param {HTMLElement} main
 * @param {boolean} isReturn
 */
export function enterPlace(main, isReturn) {
    const { top = 0, link = undefined } = isReturn && places.get(location.hash) || {};
    scrollDownTo(top);
    const links = [...main.querySelectorAll("a")].filter((each) => each.getAttribute("href") === link);
    (links.find((each) => each.getBoundingClientRect().bottom > 0) ?? main).focus({ preventScroll: true });
}
