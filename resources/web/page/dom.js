// Builds elements, and updates the page in place so that drafts, selections and scroll positions stay.
// Text only ever becomes a text node or an attribute's value, so nothing an agent writes is markup.

/** @import {Attributes, Child} from "./types.d.ts" */

/** @type {WeakMap<Node, Record<string, (event: Event) => void>>} */
const handlers = new WeakMap();

/**
 * A function is a handler, as in `click`. A name that starts with -- is a CSS variable.
 * `data-key` identifies an element among its siblings.
 * @param {string} selector a tag with its classes, such as "a.row.wide"
 * @param {Attributes} attributes
 * @param {Child[]} children
 * @returns {HTMLElement}
 */
export function h(selector, attributes, ...children) {
  const [tag = "div", ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length > 0) element.className = classes.join(" ");
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") handlers.set(element, { ...handlers.get(element), [name]: value });
    else if (value === undefined || value === false) continue;
    else if (name.startsWith("--")) element.style.setProperty(name, String(value));
    else element.setAttribute(name, value === true ? "" : String(value));
  }
  element.append(...flatten(children));
  return element;
}

/**
 * @param {Child} child
 * @returns {(Node | string)[]}
 */
function flatten(child) {
  if (Array.isArray(child)) return child.flatMap(flatten);
  return child ? [child] : [];
}

/**
 * Sends events to the handlers that the latest render gave their elements.
 * @param {HTMLElement} root
 */
export function listen(root) {
  for (const type of ["click", "input", "submit", "keydown", "pointerdown", "pointermove"]) {
    root.addEventListener(type, (event) => {
      if (type === "submit") event.preventDefault();
      for (const node of event.composedPath()) {
        if (node instanceof Node) handlers.get(node)?.[type]?.(event);
      }
    });
  }
}

/** @param {Node} node */
function keyOf(node) {
  return node instanceof HTMLElement ? `${node.tagName} ${node.dataset.key ?? node.classList[0] ?? ""}` : "text";
}

/**
 * Makes an element's children equal to another's, and keeps every node that is in both.
 * @param {Element} parent
 * @param {Element} wanted
 */
export function patch(parent, wanted) {
  const spare = Map.groupBy([...parent.childNodes], keyOf);
  const children = [...wanted.childNodes].map((next) => {
    const old = spare.get(keyOf(next))?.shift();
    if (old) update(old, next);
    return old ?? next;
  });
  for (const unused of [...spare.values()].flat()) unused.remove();
  const focused = document.activeElement;
  let position = parent.firstChild;
  for (const child of children) {
    if (child === position) position = position.nextSibling;
    else parent.insertBefore(child, position);
  }
  if (focused instanceof HTMLElement && focused !== document.activeElement) focused.focus({ preventScroll: true });
}

/**
 * @param {Node} old
 * @param {Node} next
 */
function update(old, next) {
  if (!(old instanceof HTMLElement && next instanceof HTMLElement)) {
    if (old.nodeValue !== next.nodeValue) old.nodeValue = next.nodeValue;
    return;
  }
  handlers.set(old, handlers.get(next) ?? {});
  for (const name of new Set([...old.getAttributeNames(), ...next.getAttributeNames()])) {
    const value = next.getAttribute(name);
    if (value === old.getAttribute(name)) continue;
    if (name === "style") old.style.cssText = next.style.cssText;
    else if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  // Text that is being selected stays until the selection ends.
  const selection = getSelection();
  if (old.dataset.selectable === undefined || selection?.isCollapsed || !selection?.containsNode(old, true))
    patch(old, next);
}
