// The worktrees' verdicts and collisions, by repository.

/** @import {Checkout, Child, View, Worktrees} from "./types.d.ts" */

import { h } from "./dom.js";
import { age, clock, count, literal } from "./format.js";
import { jobEnded, removeWorktree } from "./land.js";
import { live } from "./live.js";
import { shortPaths } from "./names.js";
import { code, collision, empty, problems } from "./parts.js";
import { figures, LongList } from "./report.js";
import { Resource } from "./resource.js";

/** @type {Record<string, string>} */
const tones = { in_use: "working", unsaved: "waiting", missing: "failed", unknown: "failed", merged: "finished" };

const firstCollisions = 3;

/** @param {Checkout} tree */
function use({ agents, last_used }) {
  return agents.length > 0 ? count(agents.length, "agent") : last_used && `used ${age(last_used)} ago`;
}

/** @param {Checkout} tree */
function details(tree) {
  return h(
    "div.opened",
    {},
    figures("dl.values", {
      Folder: tree.folder,
      Base: tree.base && literal(tree.base) + (tree.behind ? `, ${tree.behind} behind` : ""),
      "Pull request": tree.pull?.note && literal(tree.pull.note),
      Prune: tree.verdict !== "main" && (tree.keep ? `keeps it: ${literal(tree.keep)}` : "may remove it"),
    }),
    h(
      "div.tools",
      {},
      tree.agents.map((id, i) => h("a.button", { href: `#/agent/${id}` }, `Open ${tree.labels?.[i]}`)),
      tree.pull?.url?.startsWith("https://") &&
        h("a.button", { href: tree.pull.url, target: "_blank", rel: "noreferrer" }, "Open the pull request"),
      tree.verdict !== "main" &&
        tree.verdict !== "missing" &&
        h("button", { type: "button", click: () => removeWorktree(tree.path, tree.folder) }, "Remove"),
    ),
  );
}

/** @returns {View} */
export function worktreesView() {
  /** @type {Resource<Worktrees>} */
  const report = new Resource("worktrees", 60_000);
  jobEnded.add(report.refresh);
  const list = new LongList();
  let opened = "";
  let allCollisions = false;

  // A turn that ends has probably changed a worktree. Reading them all is costly, so it is not done at each change.
  const statesNow = () => live.list?.rows.map((row) => row.id + row.state).join();
  let states = statesNow();
  const timer = setInterval(() => {
    if (document.hidden || !report.current || states === statesNow()) return;
    states = statesNow();
    report.refresh();
  }, 5000);

  /**
   * @param {Checkout} tree
   * @param {string} name
   */
  const item = (tree, name) => {
    const click = () => {
      opened = opened === tree.path ? "" : tree.path;
      live.redraw();
    };
    return h(
      "li",
      { "data-key": tree.path },
      h(
        "button.line.worktree",
        { type: "button", "aria-expanded": String(opened === tree.path), click },
        h("strong", {}, name),
        h("span.checked-out.quiet", {}, literal(tree.branch ?? "")),
        h("span.verdict", {}, h(`span.tag.${tones[tree.verdict] ?? "rest"}`, {}, tree.description)),
        h(
          "span.work.quiet",
          {},
          tree.work === "none" ? "no changes" : tree.work,
          tree.pull && [" · ", h(`span.${tree.pull.tone}`, {}, tree.pull.text)],
        ),
        h("span.use.quiet", {}, use(tree)),
      ),
      opened === tree.path && details(tree),
    );
  };

  /**
   * @param {Worktrees} value
   * @param {(path: string) => string} nameOf
   * @returns {Child}
   */
  const collisionsCard = ({ collisions }, nameOf) => {
    const shown = allCollisions ? collisions : collisions.slice(0, firstCollisions);
    const click = () => {
      allCollisions = true;
      live.redraw();
    };
    return h(
      "div.card",
      { "data-key": "collisions" },
      h("h2", {}, "Collisions"),
      h(
        "ul.collisions",
        {},
        shown.map((c) => collision({ ...c, worktrees: c.worktrees.map(nameOf) })),
      ),
      shown.length < collisions.length &&
        h("button.more-rows", { type: "button", click }, `Show all ${collisions.length}`),
    );
  };

  /** @param {Worktrees} value */
  const draw = (value) => {
    const { worktrees, errors } = value;
    if (worktrees.length === 0) {
      const advice = ["A repository is listed once an agent has worked in it. ", code("reconciler worktrees DIR")];
      return [empty("No worktrees to show", advice, " lists any other."), problems(errors)];
    }
    const short = shortPaths(worktrees.map((tree) => tree.folder));
    const names = new Map(worktrees.map((tree, i) => [tree.path, short[i]]));
    const nameOf = (/** @type {string} */ path) => names.get(path) ?? path;
    const byRepo = (/** @type {Checkout[]} */ shown) =>
      [...Map.groupBy(shown, (tree) => tree.repo_name)].map(([repo, trees]) =>
        h(
          "div.card.listing",
          { "data-key": `repo ${repo}` },
          h("h2", {}, repo || "Could not be read"),
          h(
            "ul.lines-list",
            {},
            trees.map((tree) => item(tree, nameOf(tree.path))),
          ),
        ),
      );
    const wordsOf = (/** @type {Checkout} */ tree) =>
      [tree.folder, tree.repo_name, tree.branch, tree.description, tree.pull?.text].concat(tree.labels);
    return [
      h(
        "div.read",
        {},
        h("span.quiet", {}, `Read at ${clock(value.read_at)}`),
        h("button", { type: "button", click: report.refresh }, "Read again"),
      ),
      problems(errors),
      value.collisions.length > 0 && collisionsCard(value, nameOf),
      list.show("worktrees", worktrees, wordsOf, byRepo),
      h("p.footnote", {}, code("reconciler worktrees prune"), " removes the merged ones, after a closer look."),
    ];
  };

  return {
    render: () => h("section.report.wide", { "data-key": "worktrees" }, report.show("the worktrees", draw)),
    close: () => {
      clearInterval(timer);
      jobEnded.delete(report.refresh);
      report.close();
    },
  };
}
