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
    this.actions.clearOutcome();
    this.#picked = (ask?.questions ?? []).map(() => new Set());
    setTimeout(() => live.redraw(), armAfter + 20);
  }

  /**
   * @param {Peek} peek
   * @param {boolean} current whether peek was read just now
   * @param {boolean} waits whether the list says that the agent waits for an answer
   */
  render(peek, current, waits) {
    const open = peek.request ? [peek.request, ...(peek.queued ?? [])] : [];
    if (!this.#shown && open[0]) this.#show(open[0]);
    const shown = this.#shown;
    if (!shown) return undefined;
    // What may be done with it can change while it is open.
    const ask = open.find((now) => identity(now) === identity(shown)) ?? shown;
    this.#shown = ask;
    // An agent that does not respond lists no id, though its request may still be open.
    const unknown = ask.id !== undefined && waits && peek.why_not !== undefined && peek.can.length === 0;
    const others = open.filter((other) => identity(other) !== identity(ask));
    const settled = (others.length === open.length && !unknown) || this.#verdict !== "";
    const answerable = ask.id !== undefined && peek.can.includes("answer");
    const disabled =
      settled || !answerable || !current || this.actions.disabled || Date.now() - this.#shownAt < armAfter;
    const title = { question: "Question", plan: "Plan to approve" }[ask.kind] ?? "Permission";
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
        (settled || (others.length > 0 && !unknown)) &&
          h(
            "button.small",
            { type: "button", click: next },
            others.length > 0 ? `Next request (${others.length})` : "Dismiss",
          ),
      ),
      // Not in the heading, which is cut to one line: an MCP tool's name is most of what is approved.
      ask.kind === "permission" && ask.tool && h("p.literal", {}, h("strong", {}, ask.tool)),
      ask.questions?.length
        ? ask.questions.map((question, i) => this.#question(ask, question, i))
        : peek.hidden
          ? h("p.quiet", { "data-key": "hidden" }, "Its text is hidden, so it cannot be approved here.")
          : ask.text && literally("pre.literal", "The request", ask.text),
      ask.note && h("p.problem", {}, ask.note),
      ask.cannot_approve &&
        !peek.hidden &&
        h("p.problem", {}, `It cannot be approved from here: ${ask.cannot_approve}.`),
      ask.cannot_deny && h("p.problem", {}, `It cannot be denied from here: ${ask.cannot_deny}.`),
      ask.id === undefined
        ? h("p.quiet", {}, peek.why_not ?? "Answer it in its terminal.")
        : this.#buttons(ask, disabled),
      unknown && !settled && h("p.problem", {}, peek.why_not),
    );
  }

  /**
   * @param {Ask} ask
   * @param {Question} question
   * @param {number} i
   */
  #question(ask, question, i) {
    // Typed words are sent in place of the choices, so then none may look picked.
    const typed = Boolean(drafts.get(`${ask.id} ${i}`)?.trim());
    const picked = (!typed && this.#picked[i]) || new Set();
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
            disabled: ask.id === undefined || typed,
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
        if (this.#shown?.id === ask.id) this.#verdict = verdict;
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
        h(
          "button",
          { type: "button", disabled: disabled || Boolean(ask.cannot_deny), click: deny },
          isQuestion ? "Decline" : "Deny",
        ),
        h(
          "button.primary",
          { type: "button", disabled: disabled || Boolean(ask.cannot_approve) || !complete, click: accept },
          isQuestion ? "Answer" : "Approve once",
        ),
      ),
    ];
  }
}
