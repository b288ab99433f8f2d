// Draws a comment, and all of them gathered with the means to send or copy them.

/** @import {Child, LineComment} from "./types.d.ts" */
/** @import {Comments} from "./comments.js" */

import { h } from "./dom.js";
import { count } from "./format.js";
import { isLive, live } from "./live.js";

let promptShown = false;

/**
 * @param {string} text
 * @param {() => void} click
 */
function small(text, click) {
  return h("button.small", { type: "button", "data-key": text, click }, text);
}

/**
 * @param {Comments} comments
 * @param {LineComment} comment
 */
function editor(comments, comment) {
  /** @param {Event} event */
  const keydown = (event) => {
    if (!(event instanceof KeyboardEvent) || event.isComposing) return;
    if (event.key === "Escape" || (event.key === "Enter" && (event.ctrlKey || event.metaKey))) {
      event.stopPropagation(); // Escape would also leave the screen.
      comments.finish();
    }
  };
  /** @param {Event} event */
  const input = (event) => comments.type(/** @type {HTMLTextAreaElement} */ (event.target).value);
  const label = `Your comment on line ${comment.line}`;
  return h(
    "form.comment",
    { "data-key": comment.id, submit: () => comments.finish() },
    h(
      "textarea",
      { id: "comment-text", rows: 3, placeholder: label, "aria-label": label, input, keydown },
      comment.text,
    ),
    h(
      "div.comment-buttons",
      {},
      small("Delete", () => comments.delete([comment])),
      h("button.small.primary", { type: "submit" }, "Done"),
    ),
  );
}

/**
 * @param {Comments} comments
 * @param {LineComment} comment
 * @param {"diff" | "list"} where
 */
export function commentCard(comments, comment, where) {
  if (comments.editing?.id === comment.id && comments.editing.where === where) return editor(comments, comment);
  return h(
    "div.comment",
    { "data-key": comment.id },
    h("p.comment-text", { dir: "auto" }, comment.text),
    h(
      "div.comment-buttons",
      {},
      small("Delete", () => comments.delete([comment])),
      small("Edit", () => comments.edit(comment, where)),
    ),
  );
}

/**
 * @param {Comments} comments
 * @param {LineComment} comment
 * @param {(comment: LineComment) => void} reveal
 */
function gatheredComment(comments, comment, reveal) {
  const place = h("bdi", { dir: "ltr" }, `${comment.path}:${comment.line}`);
  return h(
    "li",
    { "data-key": comment.id },
    comment.outdated
      ? h("p.comment-place", {}, place, " ", h("span.tag.waiting", {}, "the line has changed"))
      : h("button.comment-place", { type: "button", click: () => reveal(comment) }, place),
    h("p.comment-quote", { "data-removed": comment.removed }, comment.quote.trim()),
    commentCard(comments, comment, "list"),
  );
}

/** @param {Comments} comments */
function canSend({ review }) {
  return review ? !review.cannot_send : live.list?.control;
}

/** @param {Comments} comments */
async function copy(comments) {
  if (await comments.copy()) return;
  promptShown = true;
  live.redraw();
  const prompt = document.getElementById("comments-prompt");
  if (prompt) getSelection()?.selectAllChildren(prompt);
}

/**
 * The bar stays in sight while the files scroll.
 * @param {Comments} comments
 */
function bar(comments) {
  const { written, deleted, outcome } = comments;
  const status = deleted.length > 0 ? `Deleted ${count(deleted.length, "comment")}.` : outcome.text;
  if (written.length === 0 && !status) return undefined;
  const show = () => document.getElementById("comments")?.scrollIntoView({ block: "start" });
  const disabled = comments.sending || !isLive();
  return h(
    "div.comments-bar",
    { "data-editing": comments.editing !== undefined },
    h("p", { role: "status", "data-failed": outcome.failed }, status),
    deleted.length > 0 && small("Undo", () => comments.undo()),
    written.length > 0 && [
      h("button", { type: "button", "data-key": "show", click: show }, count(written.length, "comment")),
      canSend(comments)
        ? h("button.primary", { type: "button", disabled, click: () => comments.send() }, "Send comments")
        : h("button.primary", { type: "button", click: () => copy(comments) }, "Copy prompt"),
    ],
  );
}

/**
 * @param {Comments} comments
 * @param {boolean} hasFiles
 * @param {(comment: LineComment) => void} reveal scrolls to a comment's line
 * @returns {Child}
 */
export function gathered(comments, hasFiles, reveal) {
  const listed = comments.all.filter((c) => c.text.trim() || comments.editing?.where === "list");
  const why = comments.review?.cannot_send;
  const togglePrompt = () => {
    promptShown = !promptShown;
    comments.refresh();
    live.redraw();
  };
  const list = [
    h("h3", {}, "Your comments"),
    why && h("p.quiet", {}, `They cannot be sent from here: ${why.replace(/\.?$/, ".")}`),
    h(
      "ul",
      {},
      listed.map((comment) => gatheredComment(comments, comment, reveal)),
    ),
    h(
      "div.comment-buttons",
      {},
      small("Delete all", () => comments.delete(comments.all)),
      small(promptShown ? "Hide the prompt" : "Show the prompt", togglePrompt),
      canSend(comments) && small("Copy", () => copy(comments)),
    ),
    promptShown && h("pre", { id: "comments-prompt", "data-selectable": true }, comments.prompt ?? "…"),
  ];
  return [
    listed.length > 0
      ? h("div.comments", { id: "comments" }, list)
      : hasFiles && h("p.changes-hint", {}, "Open a file and choose a line to comment on it."),
    bar(comments),
  ];
}
