// What an agent has changed: its commits, its files with their diffs, and the owner's comments on those.

/** @import {ChangedFile, Changes, Collision, View} from "./types.d.ts" */

import { Comments } from "./comments.js";
import { gathered } from "./comments-view.js";
import { DiffView } from "./diff.js";
import { h } from "./dom.js";
import { age, count } from "./format.js";
import { landButton } from "./land.js";
import { live } from "./live.js";
import { collision } from "./parts.js";
import { Resource } from "./resource.js";

/** @type {Map<string, Set<string>>} The files that are open in each checkout. They outlive a screen. */
const openFiles = new Map();
/** So many commits are shown unasked. */
const fewCommits = 3;
/** So many files are listed at a time. */
const manyFiles = 100;

/** @param {{added?: number, removed?: number}} change */
export function lines({ added = 0, removed = 0 }) {
  return h("span.lines", {}, h("span.added", {}, `+${added}`), " ", h("span.removed", {}, `−${removed}`));
}

/**
 * The name comes first and is never cut. The folder is cut at its start.
 * @param {ChangedFile} file
 */
function fileName({ path, short, from }) {
  const folder = path.slice(0, Math.max(path.lastIndexOf("/"), 0));
  const where = from ? `${folder && `${folder} `}← ${from}` : short !== path && folder;
  return h(
    "span.file-name",
    {},
    h("bdi", {}, short),
    where && h("span.file-folder", {}, h("bdi", { dir: "ltr" }, where)),
  );
}

/**
 * @param {string} id
 * @returns {View}
 */
export function changesView(id) {
  /** @type {Resource<Changes>} */
  const changes = new Resource(`agents/${id}/changes`, 10_000).follow(id);
  /** @type {Resource<Collision[]>} */
  const collisions = new Resource(`agents/${id}/collisions`, 30_000).follow(id);
  const comments = new Comments(id);
  /** @type {Map<string, DiffView>} */
  const diffs = new Map();
  /** @type {Changes | undefined} */
  let shown;
  let allCommits = false;
  let fileLimit = manyFiles;
  const listMore = () => {
    fileLimit += manyFiles;
    live.redraw();
  };

  /** @param {Changes} c */
  const openIn = (c) => {
    const only = c.files?.length === 1 ? c.files[0] : undefined;
    const open = openFiles.get(c.checkout) ?? new Set(only && [only.path]);
    if (c.files) openFiles.set(c.checkout, open);
    return open;
  };

  /**
   * @param {Changes} c
   * @param {ChangedFile} file
   */
  const drawFile = (c, file) => {
    const open = openIn(c);
    const diff = open.has(file.path) ? (diffs.get(file.path) ?? new DiffView(id, file.path, comments)) : undefined;
    if (diff) diffs.set(file.path, diff);
    /** @param {Event} event */
    const click = (event) => {
      if (!open.delete(file.path)) open.add(file.path);
      diff?.close();
      diffs.delete(file.path);
      comments.finish();
      /** @type {HTMLElement} */ (event.target).closest(".file-head")?.scrollIntoView({ block: "nearest" });
    };
    const said = comments.all.filter((comment) => comment.path === file.path).length;
    return h(
      "li.changed-file",
      { "data-key": file.path },
      h(
        "button.file-head",
        { type: "button", "aria-expanded": String(diff !== undefined), title: file.path, click },
        h("span.file-status", { "data-status": file.status, role: "img", "aria-label": file.status }, file.letter),
        fileName(file),
        h(
          "span.file-facts",
          {},
          file.binary ? "binary" : file.added + file.removed > 0 && lines(file),
          said > 0
            ? h("span.file-comments", {}, count(said, "comment"))
            : file.uncommitted && h("span", {}, "uncommitted"),
        ),
      ),
      diff?.render(file),
    );
  };

  /** @param {Changes} c */
  const drawCommits = ({ commits = [], more_commits = 0 }) => {
    const listed = allCommits ? commits : commits.slice(0, fewCommits);
    const rest = commits.length - listed.length + more_commits;
    const showAll = () => {
      allCommits = true;
      live.redraw();
    };
    return h(
      "ul.commits",
      { "aria-label": "Commits" },
      listed.map((commit) =>
        h(
          "li",
          { "data-key": commit.id },
          h("code", {}, commit.id),
          h("bdi", {}, commit.subject),
          h("span.quiet", {}, age(commit.time)),
        ),
      ),
      rest > 0 && allCommits && h("li.quiet", {}, `and ${count(rest, "earlier commit")}`),
      rest > 0 &&
        !allCommits &&
        h("li", {}, h("button.small", { type: "button", click: showAll }, `Show ${count(rest, "earlier commit")}`)),
    );
  };

  /** @param {Changes} latest */
  const draw = (latest) => {
    // Nothing moves under a comment that is being written.
    const c = comments.editing && shown ? shown : latest;
    shown = c;
    comments.follow(c);
    /** @param {string} path */
    const open = (path) => {
      openIn(c).add(path);
      fileLimit = Math.max(fileLimit, 1 + (c.files ?? []).findIndex((file) => file.path === path));
      live.redraw();
      return diffs.get(path);
    };
    return [
      h(
        "p.changes-summary",
        {},
        h(c.files ? "span" : "span.quiet", {}, c.summary),
        c.added + c.removed > 0 && lines(c),
      ),
      c.commits && drawCommits(c),
      c.files &&
        h(
          "ul.changed-files",
          { "aria-label": "Changed files" },
          c.files.slice(0, fileLimit).map((file) => drawFile(c, file)),
          c.files.length > fileLimit
            ? h("li.diff-note", {}, h("button.small", { type: "button", click: listMore }, "Show more files"))
            : c.more_files !== undefined && h("li.diff-note", {}, `and ${count(c.more_files, "more file")}`),
        ),
      gathered(comments, c.files !== undefined, (comment) => open(comment.path)?.reveal(comment)),
      c.commits && landButton(id),
    ];
  };

  return {
    render: () =>
      h(
        "div.changes",
        {},
        (collisions.value?.length ?? 0) > 0 && h("ul.collisions", {}, collisions.value?.map(collision)),
        changes.show("the changes", draw),
      ),
    close() {
      changes.close();
      collisions.close();
      comments.close();
      for (const diff of diffs.values()) diff.close();
    },
  };
}
