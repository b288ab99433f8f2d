// What an agent has changed: the files, its collisions and, on request, the diff.

/** @import {Changes, View} from "./types.d.ts" */

import { h } from "./dom.js";
import { count, literal } from "./format.js";
import { live } from "./live.js";
import { collision, literally } from "./parts.js";
import { Resource } from "./resource.js";

/** @param {{added?: number, removed?: number}} change */
export function lines({ added = 0, removed = 0 }) {
  return h("span.lines", {}, h("span.added", {}, `+${added}`), " ", h("span.removed", {}, `−${removed}`));
}

/** @param {{diff: string, cut: boolean}} result */
function drawDiff({ diff, cut }) {
  /** @type {Record<string, string>} */
  const kinds = { "+": "span.added", "-": "span.removed", "@": "span.quiet", d: "span.file" };
  return [
    literally(
      "pre.diff",
      "The diff",
      diff.split(/(?<=\n)/).map((line) => h(kinds[line[0] ?? ""] ?? "span", {}, line)),
    ),
    cut && h("p.problem", {}, "The diff is cut here, at 512 KiB. See the rest with git."),
  ];
}

/**
 * @param {string} id
 * @returns {View}
 */
export function changesView(id) {
  /** @type {Resource<Changes>} */
  const changes = new Resource(`agents/${id}/changes`, 15_000);
  /** @type {Resource<{diff: string, cut: boolean}> | undefined} */
  let diff;
  const toggle = () => {
    diff?.close();
    diff = diff ? undefined : new Resource(`agents/${id}/diff`, 30_000);
    live.redraw();
  };
  /** @param {Changes} c */
  const from = (c) => (c.since ? "since the session began" : `against ${literal(c.base ?? "the last commit")}`);
  /** @param {Changes} c */
  const draw = (c) => [
    c.collisions && h("ul.collisions", {}, c.collisions.map(collision)),
    c.files
      ? [
          h("p.summary", {}, `${count(c.ahead, "commit")} ${from(c)}, ${c.uncommitted} uncommitted `, lines(c)),
          h(
            "ul.files",
            {},
            c.files.map((file) =>
              h(
                "li",
                {},
                h("span.path", {}, literal(file.path), file.uncommitted && h("span.quiet", {}, " uncommitted")),
                lines(file),
              ),
            ),
            c.more_files !== undefined && h("li.quiet", {}, `and ${c.more_files} more`),
          ),
          h(
            "button",
            { type: "button", "aria-expanded": String(diff !== undefined), click: toggle },
            diff ? "Hide the diff" : "Show the diff",
          ),
          diff?.show("the diff", drawDiff),
        ]
      : h("p.quiet", {}, `Nothing has changed ${from(c)}.`),
  ];
  return {
    render: () => changes.show("the changes", draw),
    close() {
      changes.close();
      diff?.close();
    },
  };
}
