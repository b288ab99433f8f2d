// Draws a reply that the server has parsed. Each kind has a fixed element with no attribute from the reply,
// so there is no link to follow and no image to load.

/** @import {Child, Markdown} from "./types.d.ts" */

import { h } from "./dom.js";

const elements = new Map([
  ["paragraph", "p"],
  ["heading", "h4"],
  ["quote", "blockquote"],
  ["list", "ul"],
  ["rule", "hr"],
  ["row", "tr"],
  ["cell", "td"],
  ["strong", "strong"],
  ["emphasis", "em"],
  ["struck", "s"],
  ["code", "code"],
  ["address", "span.address"],
]);

/**
 * @param {Markdown[] | undefined} nodes
 * @returns {Child}
 */
export function markdown(nodes) {
  return nodes?.map((node) => {
    const children = markdown(node.children);
    const element = elements.get(node.kind ?? "");
    if (node.kind === "item") return h("li", {}, h("span.quiet", {}, node.text), h("div", {}, children));
    if (node.kind === "code_block") return h("pre", { tabindex: 0 }, node.text);
    if (node.kind === "table") return h("div.wide", { tabindex: 0 }, h("table", {}, h("tbody", {}, children)));
    return element ? h(element, {}, node.text, children) : node.text;
  });
}
