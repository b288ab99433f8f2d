// Shows one request, and answers that one only. It says that a request is settled only on evidence.

/** @import {Actions} from "./actions.js" */
/** @import {Ask, Child, Peek, Row} from "./types.d.ts" */

import { h } from "./dom.js";
import { draftBox, drafts } from "./drafts.js";
import { live } from "./live.js";
import { literally, reason } from "./parts.js";
import { question, replyTo } from "./question.js";

/** A tap that comes this soon after a request appears was meant for what was there before. */
const armAfter = 700;
/** A request that comes this soon after one was settled elsewhere could be taken for that one. */
const mistakenWithin = 2500;
/** A request that was settled elsewhere stays in its place for this long. */
const settledShownFor = 8000;
/** After an answer, an agent may still seem to wait for this long. */
const logLagsFor = 3000;

/** @param {Ask} ask */
function identity(ask) {
  return ask.id ?? `${ask.tool} ${ask.text}`;
}

/**
 * Why nothing can be known of a request, or "".
 * @param {Ask} ask
 * @param {Row} row
 * @param {Peek} peek
 */
function obstacle(ask, row, peek) {
  if (row.state === "gone") return "The agent has ended";
  if (row.state === "suspended") return "The agent is suspended";
  if (row.word === "stale" || row.state === "unknown") return "The agent cannot be seen";
  // An agent that does not respond lists no id, though its request may still be open.
  const silent = ask.id !== undefined && row.tone === "waiting" && peek.why_not !== undefined && peek.can.length === 0;
  return silent ? "It cannot be answered now" : "";
}

export class RequestCard {
  /** @type {Ask | undefined} */
  #shown;
  #shownAt = 0;
  /** When the shown one was first seen to be settled elsewhere. */
  #settledAt = 0;
  /** It took the place of one that the user may have been about to answer. */
  #held = false;
  /** The last one that was answered here, which the next peek may still list. */
  #answered = { id: "", verdict: "", at: 0 };

  /**
   * @param {string} agent its id
   * @param {Actions} actions
   */
  constructor(agent, actions) {
    this.drafts = `request ${agent} `;
    this.actions = actions;
  }

  /** @param {Ask | undefined} ask */
  #show(ask) {
    if (this.#shown?.id) for (const key of drafts.keys(`${this.drafts}${this.#shown.id} `)) drafts.delete(key);
    this.#shown = ask;
    this.#shownAt = Date.now();
    this.#settledAt = 0;
    this.#held = false;
    if (ask) this.actions.clearOutcome();
    setTimeout(() => live.redraw(), armAfter + 20);
  }

  /**
   * Moves on from a request that is no longer open.
   * @param {Ask[]} open
   * @param {Row} row
   * @param {Peek} peek
   */
  #advance(open, row, peek) {
    const shown = this.#shown;
    if (!shown) return open[0] && this.#show(open[0]);
    // What may be done with it can change while it is open.
    const same = open.find((ask) => identity(ask) === identity(shown));
    this.#shown = same ?? shown;
    // While the list says that the agent waits, an empty peek proves nothing.
    if (same || this.actions.busy || obstacle(shown, row, peek) || (row.tone === "waiting" && !open[0] && !shown.id)) {
      if (same) this.#settledAt = 0;
      return;
    }
    this.#settledAt ||= Date.now();
    const settledFor = Date.now() - this.#settledAt;
    if (!open[0] && settledFor < settledShownFor) return;
    this.#show(open[0]);
    // One without an id had no buttons, and is often this one, read from the transcript a moment earlier.
    this.#held = shown.id !== undefined && settledFor < mistakenWithin;
  }

  /**
   * @param {Row} row
   * @param {Peek} peek
   * @param {boolean} current whether peek was read just now
   */
  render(row, peek, current) {
    const justAnswered = Date.now() - this.#answered.at < settledShownFor ? this.#answered : undefined;
    const listed = peek.request ? [peek.request, ...(peek.queued ?? [])] : [];
    // Until the agent's state catches up, its transcript gives the answered request again, without an id.
    const logLags = Date.now() - this.#answered.at < logLagsFor;
    const open = listed.filter((ask) => (ask.id === undefined ? !logLags : ask.id !== justAnswered?.id));
    if (current) this.#advance(open, row, peek);
    const ask = this.#shown;
    if (!ask) return undefined;
    const settled = this.#settledAt > 0;
    const blocked = settled ? "" : obstacle(ask, row, peek);
    const locked = settled || blocked !== "" || ask.id === undefined;
    const unready = !current || this.#held || this.actions.disabled || Date.now() - this.#shownAt < armAfter;
    const kind = { question: "Question", plan: "Plan to approve" }[ask.kind] ?? "Permission";
    const ending = this.actions.inDoubt ? "No longer open" : "Settled elsewhere";
    const key = `${this.drafts}${ask.id} `;
    return h(
      "div.request",
      { "data-key": `request ${identity(ask)}`, "data-closed": settled || blocked !== "" },
      h(
        "div.request-head",
        {},
        h("h3", { "aria-live": "polite" }, settled ? ending : blocked || `▲ ${kind}`),
        settled || row.state === "gone"
          ? this.#button("Dismiss", () => this.#show(undefined))
          : h(
              "span.quiet",
              {},
              justAnswered && `✓ ${justAnswered.verdict} the last. `,
              open.length > 1 && `${open.length - 1} more`,
            ),
      ),
      this.#held && this.#holdNotice(),
      // Not in the heading: an MCP tool's name is most of what is approved.
      ask.kind === "permission" && ask.tool && h("p.literal", {}, h("strong", {}, ask.tool)),
      ask.questions?.length
        ? ask.questions.map((asked, i) => question(asked, key + i, locked))
        : peek.hidden
          ? h("p.quiet", { "data-key": "hidden" }, "Its text is hidden, so it cannot be approved here.")
          : ask.text && literally("pre.literal", "The request", ask.text),
      !settled && this.#limits(ask, peek, blocked),
      ask.id !== undefined && this.#verdicts(ask, key, locked || unready || !peek.can.includes("answer")),
    );
  }

  /**
   * @param {string} text
   * @param {() => void} change
   */
  #button(text, change) {
    const click = () => {
      change();
      live.redraw();
    };
    return h("button.small", { type: "button", click }, text);
  }

  #holdNotice() {
    const release = () => {
      this.#held = false;
    };
    return h(
      "div.bar",
      {},
      h("p", {}, "The last one is no longer open. This is a new request."),
      this.#button("Continue", release),
    );
  }

  /**
   * @param {Ask} ask
   * @param {Peek} peek
   * @param {string} blocked
   * @returns {Child}
   */
  #limits(ask, peek, blocked) {
    // The first line is about answering. Others are about other actions.
    const elsewhere = (live.list?.control && peek.why_not?.split("\n")[0]) || "Answer it in its terminal.";
    return [
      ask.note && h("p.problem", {}, ask.note),
      ask.cannot_approve &&
        !peek.hidden &&
        h("p.problem", {}, `It cannot be approved from here: ${ask.cannot_approve}.`),
      ask.cannot_deny && h("p.problem", {}, `It cannot be denied from here: ${ask.cannot_deny}.`),
      ask.id === undefined ? !blocked && reason(elsewhere) : blocked && peek.why_not && reason(peek.why_not),
    ];
  }

  /**
   * @param {Ask} ask
   * @param {string} key what the keys of its drafts begin with
   * @param {boolean} disabled
   */
  #verdicts(ask, key, disabled) {
    const isQuestion = ask.kind === "question";
    const replies = () => (ask.questions ?? []).map((_, i) => replyTo(key + i));
    const complete = !isQuestion || replies().every((reply) => reply.text || reply.choices?.length);
    /**
     * @param {object} answer
     * @param {string} verdict
     */
    const send = async (answer, verdict) => {
      const remember = () => {
        this.#answered = { id: identity(ask), verdict, at: Date.now() };
        this.#show(undefined);
      };
      await this.actions.run("answer", { request: ask.id, ...answer }, `✓ ${verdict}.`, remember);
    };
    const deny = () => send({ deny: true, message: drafts.get(`${key}reason`)?.trim() }, "Denied");
    const accept = () => (isQuestion ? send({ replies: replies() }, "Answered") : send({ approve: true }, "Approved"));
    return [
      !isQuestion && draftBox(`${key}reason`, "Reason, if you deny it", 1),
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
