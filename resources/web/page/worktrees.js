// The worktrees' verdicts and collisions. Nothing here changes a repository.

/** @import {Checkout, View, Worktrees} from "./types.d.ts" */

import { lines } from "./changes.js";
import { h } from "./dom.js";
import { age, baseName, count, literal } from "./format.js";
import { code, collision, empty, problems } from "./parts.js";
import { Resource } from "./resource.js";

/** @type {Record<string, string>} */
const tones = { in_use: "working", unsaved: "waiting", missing: "failed", unknown: "failed", merged: "finished" };

/** @param {Checkout} tree */
function item(tree) {
  const work = [tree.ahead && count(tree.ahead, "commit"), tree.uncommitted && `${tree.uncommitted} uncommitted`]
    .filter(Boolean)
    .join(", ");
  const use =
    tree.agents.length > 0 ? count(tree.agents.length, "agent") : tree.last_used && `used ${age(tree.last_used)} ago`;
  return h(
    "li.worktree",
    { "data-key": tree.path },
    h(
      "span.path",
      { title: literal(tree.path) },
      baseName(tree.path),
      h("span.quiet", {}, ` ${literal(tree.branch ?? "")}`),
    ),
    h("span.verdict", {}, h(`span.tag.${tones[tree.verdict] ?? "rest"}`, {}, tree.description)),
    h("span.work", {}, work && [work, " ", lines(tree)]),
    h("span.use.quiet", {}, use),
    h("span.keep.quiet", {}, tree.keep ? literal(tree.keep) : "prune may remove it"),
  );
}

/** @param {Worktrees} report */
function draw({ worktrees, collisions, errors }) {
  if (worktrees.length === 0) {
    return [
      empty(
        "No worktrees to show",
        "A repository is listed once an agent has worked in it. ",
        code("reconciler worktrees DIR"),
        " lists any other.",
      ),
      problems(errors),
    ];
  }
  const repos = Map.groupBy(worktrees, (tree) => tree.repo ?? tree.repo_dir ?? tree.path);
  return [
    collisions.length > 0 &&
      h(
        "div.card",
        { "data-key": "collisions" },
        h("h2", {}, "Collisions"),
        h("ul.collisions", {}, collisions.map(collision)),
      ),
    [...repos].map(([repo, trees]) =>
      h("div.card", { "data-key": `repo ${repo}` }, h("h2", {}, literal(repo)), h("ul", {}, trees.map(item))),
    ),
    h("p.quiet", {}, code("reconciler worktrees prune"), " removes the merged ones, after a closer look."),
    problems(errors),
  ];
}

/** @returns {View} */
export function worktreesView() {
  /** @type {Resource<Worktrees>} */
  const report = new Resource("worktrees", 60_000);
  const refresh = () => h("div.tools", {}, h("button", { type: "button", click: () => report.load() }, "Read again"));
  return {
    render: () => h("section.report", { "data-key": "worktrees" }, refresh(), report.show("the worktrees", draw)),
    close: () => report.close(),
  };
}
