// Builds elements, and updates the page in place so that drafts, selections and scroll positions stay.
// Text only ever becomes a text node or an attribute's value, so nothing an agent writes is markup.

/** @import {Attributes, Child} from "./types.d.ts" */

/** @type {WeakMap<Node, Record<string, (event: Event) => void>>} */
const handlers = new WeakMap();

/** @type {HTMLElement[]} The elements with a `mount` handler that were built since the last draw. */
let mounting = [];

/**
 * A function is a handler, as in `click`. `mount` is called once, when the element enters the page.
 * A name that starts with -- is a CSS variable.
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
  if (attributes.mount) mounting.push(element);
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

const bubbling = [
  "click",
  "input",
  "change",
  "submit",
  "keydown",
  "focusin",
  "pointerdown",
  "pointermove",
  "pointerup",
];

/**
 * Sends events to the handlers that the latest render gave their elements.
 * @param {HTMLElement} root
 */
export function listen(root) {
  for (const type of bubbling) {
    root.addEventListener(type, (event) => {
      if (type === "submit") event.preventDefault();
      for (const node of event.composedPath()) {
        if (node instanceof Node) handlers.get(node)?.[type]?.(event);
      }
    });
  }
  for (const type of ["scroll", "close", "mount"]) {
    root.addEventListener(type, (event) => handlers.get(/** @type {Node} */ (event.target))?.[type]?.(event), true);
  }
}

/**
 * Makes children the content of root.
 * @param {HTMLElement} root
 * @param {Child} children
 */
export function render(root, children) {
  const focused = document.activeElement;
  const regions = [...root.querySelectorAll('[tabindex="-1"], dialog')].filter((region) => region.contains(focused));
  patch(root, h("div", {}, children));
  // Where what had the focus has gone or been disabled, the nearest region around it takes the focus.
  if (!focused?.isConnected || focused.matches(":disabled")) {
    const region = regions.findLast((region) => region.isConnected);
    if (region instanceof HTMLElement) region.focus({ preventScroll: true });
  }
  const entered = mounting.filter((element) => element.isConnected);
  mounting = [];
  for (const element of entered) element.dispatchEvent(new Event("mount"));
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
function patch(parent, wanted) {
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
    // The user opens a dialog or details, and a text box grows with its text.
    if (value === old.getAttribute(name) || name === "open" || name === "rows") continue;
    if (name === "style") old.style.cssText = next.style.cssText;
    else if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  if (isDraftBox(old) && isDraftBox(next) && old.value !== next.value) {
    old.value = next.value;
    if (old instanceof HTMLTextAreaElement) fit(old);
  }
  // Text that is being selected stays until the selection ends.
  const selection = getSelection();
  if (old.dataset.selectable === undefined || selection?.isCollapsed || !selection?.containsNode(old, true))
    patch(old, next);
}

/**
 * @param {HTMLElement} element
 * @returns {element is HTMLInputElement | HTMLTextAreaElement}
 */
function isDraftBox(element) {
  return element.dataset.draft !== undefined;
}

const maxRows = 8;

/**
 * Makes a text box as high as its text.
 * @param {HTMLTextAreaElement} box
 */
export function fit(box) {
  box.rows = Number(box.dataset.rows ?? 2);
  while (box.value && box.scrollHeight > box.clientHeight && box.rows < maxRows) box.rows++;
}
