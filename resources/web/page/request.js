// Shows one request, and answers that one only. When it is settled elsewhere it stays in its place
// and says so. Another request takes its place only when the user asks for that.

/** @import {Actions} from "./actions.js" */
/** @import {Ask, Peek, Question} from "./types.d.ts" */

import { draftBox, drafts } from "./actions.js";
import { h } from "./dom.js";
import { live } from "./live.js";
import { literally } from "./parts.js";

/** A tap that comes this soon after a request appears was meant for what was there before. */
const armAfter = 700;

/** @param {Ask} ask */
function identity(ask) {
  return ask.id ?? `${ask.tool} ${ask.text}`;
}

export class RequestCard {
  /** @type {Ask | undefined} */
  #shown;
  #shownAt = 0;
  /** How the user settled it here, if they did. */
  #verdict = "";
  /** @type {Set<number>[]} The choices picked for each question, counted from 1. */
  #picked = [];

  /** @param {Actions} actions */
  constructor(actions) {
    this.actions = actions;
  }

  /** @param {Ask | undefined} ask */
  #show(ask) {
    this.#shown = ask;
    this.#shownAt = Date.now();
    this.#verdict = "";
    this.#picked = (ask?.questions ?? []).map(() => new Set());
    setTimeout(() => live.redraw(), armAfter + 20);
  }

  /**
   * @param {Peek} peek
   * @param {boolean} current whether peek was read just now
   */
  render(peek, current) {
    const open = peek.request ? [peek.request, ...(peek.queued ?? [])] : [];
    if (!this.#shown && open[0]) this.#show(open[0]);
    const ask = this.#shown;
    if (!ask) return undefined;
    const others = open.filter((other) => identity(other) !== identity(ask));
    const settled = others.length === open.length || this.#verdict !== "";
    const answerable = ask.id !== undefined && peek.can.includes("answer");
    const disabled =
      settled || !answerable || !current || this.actions.disabled || Date.now() - this.#shownAt < armAfter;
    const titles = { question: "Question", plan: "Plan to approve" };
    const title =
      ask.kind === "question" || ask.kind === "plan" ? titles[ask.kind] : `Permission for ${ask.tool ?? "a tool"}`;
    const ended = this.#verdict || (this.actions.busy ? "" : "Settled elsewhere");
    const next = () => {
      this.#show(others[0]);
      live.redraw();
    };
    return h(
      "div.request",
      { "data-key": identity(ask), "data-settled": settled },
      h(
        "div.request-head",
        {},
        h("h3", { "aria-live": "polite" }, settled && ended ? `✓ ${ended}` : `▲ ${title}`),
        (settled || others.length > 0) &&
          h(
            "button.small",
            { type: "button", click: next },
            others.length > 0 ? `Next request (${others.length})` : "Dismiss",
          ),
      ),
      ask.questions?.length
        ? ask.questions.map((question, i) => this.#question(ask, question, i))
        : literally("pre.literal", "The request", ask.text ?? "Its text is hidden by [privacy] show_text."),
      ask.id === undefined
        ? h("p.quiet", {}, peek.why_not ?? "Answer it in its terminal.")
        : this.#buttons(ask, disabled),
    );
  }

  /**
   * @param {Ask} ask
   * @param {Question} question
   * @param {number} i
   */
  #question(ask, question, i) {
    const picked = this.#picked[i] ?? new Set();
    /** @param {number} number */
    const pick = (number) => {
      const was = picked.delete(number);
      if (!question.multiple) picked.clear();
      if (!was) picked.add(number);
      live.redraw();
    };
    return h(
      "fieldset.question",
      {},
      h("legend", {}, question.text, question.multiple && h("span.quiet", {}, " Pick any.")),
      (question.choices ?? []).map((text, n) =>
        h(
          "button.option",
          {
            type: "button",
            "aria-pressed": String(picked.has(n + 1)),
            disabled: ask.id === undefined,
            click: () => pick(n + 1),
          },
          h("span.sign", { "aria-hidden": "true" }, picked.has(n + 1) ? "●" : "○"),
          h("span", {}, text, question.notes?.[n] !== text && h("span.note", {}, question.notes?.[n])),
        ),
      ),
      ask.id !== undefined && draftBox(`${ask.id} ${i}`, "Or answer in your own words"),
    );
  }

  /**
   * @param {Ask} ask
   * @param {boolean} disabled
   */
  #buttons(ask, disabled) {
    const replies = this.#picked.map((picked, i) => {
      const text = drafts.get(`${ask.id} ${i}`)?.trim();
      return text ? { text } : { choices: [...picked] };
    });
    const isQuestion = ask.kind === "question";
    const complete = !isQuestion || replies.every((reply) => reply.text || reply.choices?.length);
    const reasonKey = `${ask.id} reason`;
    /**
     * @param {object} answer
     * @param {string} verdict
     */
    const send = async (answer, verdict) => {
      if (await this.actions.run("answer", { request: ask.id, ...answer }, `${verdict}.`)) {
        if (this.#shown === ask) this.#verdict = verdict;
        live.redraw();
      }
    };
    const deny = () => send({ deny: true, message: drafts.get(reasonKey)?.trim() }, "Denied");
    const accept = () => (isQuestion ? send({ replies }, "Answered") : send({ approve: true }, "Approved"));
    return [
      !isQuestion && draftBox(reasonKey, "If you deny it, tell the agent why (optional)"),
      h(
        "div.verdicts",
        {},
        h("button", { type: "button", disabled, click: deny }, isQuestion ? "Decline" : "Deny"),
        h(
          "button.primary",
          { type: "button", disabled: disabled || !complete, click: accept },
          isQuestion ? "Answer" : "Approve once",
        ),
      ),
    ];
  }
}
