// The owner's comments on a checkout's lines. They stay in this browser's storage until they are sent or deleted.

/** @import {Changes, LineComment, Review} from "./types.d.ts" */

import { explain, post, Refusal, request } from "./api.js";
import { drafts } from "./drafts.js";
import { count } from "./format.js";
import { isLive, live } from "./live.js";

const noPrompt = "Could not make the prompt:";

/** @param {LineComment[]} comments */
const textsOf = (comments) => JSON.stringify(comments.map(({ id, text }) => [id, text]).sort());

export class Comments {
  /** @type {LineComment[]} */
  all = [];
  /** @type {{id: string, where: "diff" | "list"} | undefined} The comment whose text box is open. */
  editing;
  /** @type {Review | undefined} The server's latest prompt. */
  review;
  /** @type {LineComment[]} What was last deleted, while that can be undone. */
  deleted = [];
  outcome = { text: "", failed: false };
  sending = false;
  #key = "";
  /** The stored text, as it was last read or written. */
  #stored = "";
  /** The state of the files and the agent when the comments' lines were last looked for. */
  #versions = "";
  #requests = 0;

  /** @param {string} agent */
  constructor(agent) {
    this.agent = agent;
  }

  close() {
    this.#requests++; // A late answer would overwrite what the next screen has stored.
    this.editing = undefined;
  }

  /** Takes what another tab or an earlier screen has stored since. */
  #read() {
    const stored = drafts.get(this.#key) ?? "";
    if (stored === this.#stored) return;
    this.#stored = stored;
    this.all = JSON.parse(stored || "[]");
    if (!this.all.some(({ id }) => id === this.editing?.id)) this.editing = undefined;
  }

  #write() {
    this.#stored = this.written.length > 0 ? JSON.stringify(this.written) : "";
    drafts.set(this.#key, this.#stored);
  }

  get written() {
    return this.all.filter((comment) => comment.text.trim());
  }

  /**
   * Takes the checkout's comments from storage, and looks for their lines whenever a file has changed.
   * @param {Changes} changes
   */
  follow({ checkout, files }) {
    const row = live.list?.rows.find(({ id }) => id === this.agent); // Its state decides whether it takes a prompt.
    const key = `comments ${checkout}`;
    const versions = JSON.stringify([key, isLive(), row?.state, files?.map((file) => file.path + file.version)]);
    this.#key = key;
    this.#read();
    if (versions === this.#versions) return;
    this.#versions = versions;
    if (isLive()) this.refresh();
  }

  /** Has the server find the comments' lines and make their prompt. It returns that, unless it failed. */
  async refresh() {
    if (this.written.length === 0) return undefined;
    const own = ++this.#requests;
    try {
      const options = { method: "POST", body: JSON.stringify(this.written), signal: AbortSignal.timeout(60_000) };
      /** @type {Review} */
      const review = await (await request(`agents/${this.agent}/review`, options)).json();
      if (own === this.#requests) this.#take(review);
      return review;
    } catch (error) {
      this.#say(`${noPrompt} ${explain(error)} Your comments are kept.`, true);
      return undefined;
    }
  }

  /** @param {Review} review */
  #take(review) {
    this.review = review;
    this.#read();
    if (this.outcome.text.startsWith(noPrompt)) this.outcome = { text: "", failed: false };
    if (!this.editing) {
      const moved = new Map(review.comments.map((comment) => [comment.id, comment]));
      this.all = this.all.map((comment) => ({ ...(moved.get(comment.id) ?? comment), text: comment.text }));
      this.all.sort((a, b) => a.path.localeCompare(b.path) || a.line - b.line);
      this.#write();
    }
    live.redraw();
  }

  /**
   * @param {string} text
   * @param {boolean} failed
   */
  #say(text, failed) {
    this.outcome = { text, failed };
    live.redraw();
  }

  /**
   * Opens a comment's text box. One without an id is new.
   * @param {LineComment} comment
   * @param {"diff" | "list"} where
   */
  edit(comment, where) {
    const id = comment.id || `${Date.now()}-${Math.random()}`;
    this.all = comment.id
      ? this.all.filter((c) => c.id === id || c.text.trim())
      : [...this.written, { ...comment, id }];
    this.editing = { id, where };
    this.deleted = [];
    this.#say("", false);
    const box = document.getElementById("comment-text");
    if (!(box instanceof HTMLTextAreaElement)) return;
    box.focus();
    box.setSelectionRange(box.value.length, box.value.length);
    box.form?.scrollIntoView({ block: "nearest" });
  }

  /**
   * Stores what is typed. Nothing else shows it, so the page is not drawn again.
   * @param {string} text
   */
  type(text) {
    const comment = this.all.find(({ id }) => id === this.editing?.id);
    if (comment) comment.text = text;
    this.#write();
  }

  /** Closes the text box. A comment with no text is dropped. */
  finish() {
    const wasEditing = this.editing !== undefined;
    this.editing = undefined;
    this.all = this.written;
    live.redraw();
    if (wasEditing) this.refresh();
  }

  /** @param {LineComment[]} comments */
  delete(comments) {
    this.deleted = this.written.filter((comment) => comments.includes(comment));
    this.outcome = { text: "", failed: false };
    this.#replace(this.written.filter((comment) => !comments.includes(comment)));
  }

  undo() {
    const restored = [...this.written, ...this.deleted];
    this.deleted = [];
    this.#replace(restored);
  }

  /** @param {LineComment[]} comments */
  #replace(comments) {
    this.all = comments;
    this.editing = undefined;
    this.#write();
    live.redraw();
    this.refresh();
  }

  /** Sends the comments as one prompt. Those that were changed meanwhile stay. */
  async send() {
    if (this.sending) return;
    this.sending = true;
    this.editing = undefined;
    this.deleted = [];
    this.all = this.written;
    this.#say("Sending…", false);
    const review = await this.refresh();
    try {
      if (review) await this.#send(review);
    } catch (error) {
      const doubt = error instanceof Refusal ? "" : " The prompt may or may not have arrived.";
      this.outcome = { text: `${explain(error)}${doubt} Your comments are kept.`, failed: true };
    }
    this.sending = false;
    live.redraw();
  }

  /** @param {Review} review */
  async #send({ prompt, comments }) {
    await post(`agents/${this.agent}/send`, { text: prompt });
    this.#read();
    this.all = this.all.filter((c) => !comments.some((sent) => sent.id === c.id && sent.text === c.text));
    if (!this.all.some(({ id }) => id === this.editing?.id)) this.editing = undefined;
    this.#write();
    this.outcome = { text: `Sent ${count(comments.length, "comment")}.`, failed: false };
  }

  /** The prompt, if it is that of the comments as they are. */
  get prompt() {
    return this.review && textsOf(this.review.comments) === textsOf(this.written) ? this.review.prompt : undefined;
  }

  /** Copies the prompt, and returns whether that worked. The comments stay. */
  async copy() {
    const prompt = this.prompt ?? (await this.refresh())?.prompt;
    if (prompt === undefined) return false;
    try {
      await navigator.clipboard.writeText(prompt); // A page without TLS has none, except on loopback.
    } catch {
      this.#say("This browser did not allow copying. The prompt is selected, so copy it by hand.", true);
      return false;
    }
    this.#say("Copied. Paste it into the agent's terminal.", false);
    return true;
  }
}
