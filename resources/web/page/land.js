// Lands an agent or removes a worktree: the plan, the confirmation, the progress and the result.
// The job runs in the server, so it goes on while this page sleeps, reloads or shows another screen.

/** @import {Child, JobState, Plan, Row} from "./types.d.ts" */

import { Actions } from "./actions.js";
import { explain, post, Refusal } from "./api.js";
import { h } from "./dom.js";
import { isLive, live } from "./live.js";
import { dialog } from "./overlays.js";
import { controlAdvice, literally } from "./parts.js";
import { Resource } from "./resource.js";

/** The jobs that this tab has started, as a list of Subject with ticket. The number is the format's version. */
const storageKey = "jobs.1";

/** @typedef {{title: string, verb: string, path: string, agent?: string, worktree?: string}} Subject */

/** @type {Set<Flow>} */
const flows = new Set();

/** @type {Set<() => void>} Called when a job has ended. */
export const jobEnded = new Set();

function store() {
  const jobs = [...flows].filter((flow) => flow.job).map(({ subject, ticket }) => ({ subject, ticket }));
  try {
    sessionStorage.setItem(storageKey, JSON.stringify(jobs));
  } catch {
    // The storage is full. Asking for the plan again also leads to the job.
  }
}

/** @param {string[]} lines */
function steps(lines) {
  return h(
    "div.steps",
    {},
    lines.map((line) => h(line.startsWith("  ") ? "p.item" : "p", {}, line.trim())),
  );
}

/**
 * @param {string} label
 * @param {() => void} click
 * @param {string} selector
 */
function button(label, click, selector = "button", disabled = false) {
  return h(selector, { type: "button", "data-key": label, click, disabled }, label);
}

class Flow {
  options = { squash: false, keep: false };
  /** @type {Plan | undefined} */
  plan;
  /** @type {Resource<JobState> | undefined} */
  job;
  ticket = "";
  error = "";
  shown = true;
  starting = false;
  told = false;
  #ended = false;
  #readings = 0;

  /** @param {Subject} subject */
  constructor(subject) {
    this.subject = subject;
    this.actions = new Actions(`agents/${subject.agent}`);
    flows.add(this);
  }

  async readPlan() {
    const reading = ++this.#readings;
    const { path, worktree } = this.subject;
    this.plan = undefined;
    this.error = "";
    live.redraw();
    if (!live.list?.control) return;
    try {
      const plan = /** @type {Plan} */ (await post(path, worktree ? { path: worktree } : this.options, 600_000));
      if (reading !== this.#readings) return;
      this.plan = plan;
      if (plan.running) this.follow(plan.ticket ?? "");
    } catch (error) {
      if (reading === this.#readings) this.error = explain(error);
    }
    live.redraw();
  }

  async agree() {
    const { ticket = "", commit } = this.plan ?? {};
    this.starting = true;
    live.redraw();
    try {
      await post(`jobs/${ticket}`, { commit });
      this.follow(ticket);
    } catch (error) {
      // Without an answer it may have started all the same.
      if (error instanceof Refusal) this.error = explain(error);
      else this.follow(ticket);
    }
    this.starting = false;
    live.redraw();
  }

  /** @param {string} ticket */
  follow(ticket) {
    this.ticket = ticket;
    this.job = new Resource(`jobs/${ticket}`, 500, 10_000);
    flows.add(this);
    store();
  }

  get running() {
    return this.job !== undefined && !this.job.value?.done && !this.job.missing;
  }

  close() {
    this.shown = false;
    if (!this.running) {
      this.job?.close();
      flows.delete(this);
      store();
    }
    live.redraw();
  }

  show() {
    this.shown = true;
    live.redraw();
  }

  /**
   * @param {"squash" | "keep"} name
   * @param {string} label
   */
  #option(name, label) {
    const change = () => {
      this.options[name] = !this.options[name];
      this.readPlan();
    };
    const box = h("input", { type: "checkbox", checked: this.options[name], disabled: this.starting, change });
    return h("label.land-option", { "data-key": name }, box, label);
  }

  /**
   * @param {{error?: string, prompt?: string}} result
   * @returns {[Child, Child]} what to show, and the buttons
   */
  #result({ error, prompt }) {
    const row = live.list?.rows.find((row) => row.id === this.subject.agent && !row.remote);
    const offer = row && row.state !== "gone" && prompt;
    const tell = async () => {
      this.told = await this.actions.perform("send", { text: prompt });
      live.redraw();
    };
    return [
      [
        error && h("p.problem", { role: "alert" }, explain(new Refusal(409, error))),
        offer && literally("pre", "The prompt for the agent", offer),
        offer && this.actions.outcome(),
      ],
      [
        button(offer && !this.told ? "Not now" : "Done", () => this.close()),
        offer && button("Tell the agent", tell, "button.primary", this.told || this.actions.disabled),
      ],
    ];
  }

  /** @returns {[Child, Child]} */
  #drawPlan() {
    const cancel = button("Cancel", () => this.close());
    if (live.list && !live.list.control) return [controlAdvice(), cancel];
    if (this.error) {
      return [h("p.problem", { role: "alert" }, this.error), [cancel, button("Try again", () => this.readPlan())]];
    }
    const { plan } = this;
    if (plan && !plan.question) {
      const [result, buttons] = this.#result(plan);
      return [[steps(plan.lines), result], buttons];
    }
    const label = plan ? `${this.subject.verb} at ${plan.commit?.slice(0, 7)}` : this.subject.verb;
    return [
      [
        plan ? [steps(plan.lines), h("p", {}, h("strong", {}, plan.question))] : h("p.quiet", {}, "Reading…"),
        this.subject.agent && [
          this.#option("squash", "Squash into one commit"),
          this.#option("keep", "Keep the agent and its worktree"),
        ],
      ],
      [cancel, button(label, () => this.agree(), "button.primary", !plan || this.starting || !isLive())],
    ];
  }

  /**
   * @param {Resource<JobState>} job
   * @returns {[Child, Child]}
   */
  #drawJob(job) {
    const state = job.value;
    const progress = state && [
      steps(state.steps),
      state.output.length > 0 &&
        h("div.job-output", {}, literally("pre", "The end of its output", state.output.join("\n"))),
    ];
    if (!this.running) {
      const [result, buttons] = this.#result(state?.done ? state : { error: job.error });
      return [[progress, result], buttons];
    }
    const note = job.error ? `${job.error} The job may go on.` : "Working… It goes on if you leave this page.";
    const cancel = () => post(`jobs/${this.ticket}/cancel`, {}).catch(() => job.load());
    return [
      [progress, h("p.quiet", { role: "status" }, note)],
      [button("Cancel it", cancel), button("Hide", () => this.close())],
    ];
  }

  /** @returns {Child} */
  render() {
    const { job, subject } = this;
    if (job?.value?.done && !this.#ended) {
      this.#ended = true;
      job.close();
      for (const listener of jobEnded) queueMicrotask(listener);
    }
    if (this.shown) return dialog(subject.title, () => this.close(), ...(job ? this.#drawJob(job) : this.#drawPlan()));
    const failed = !this.running && !(job?.value?.done && !job.value.error);
    return h(
      failed ? "p.problem.job" : "p.notice.job",
      { role: "status", "data-key": this.ticket },
      `${subject.title}: ${this.running ? "working…" : failed ? "failed" : "done"}`,
      button("Show", () => this.show(), "button.small"),
    );
  }
}

/** @param {Subject} subject */
function begin(subject) {
  const same = [...flows].find(
    (flow) => flow.subject.path === subject.path && flow.subject.worktree === subject.worktree,
  );
  if (same) same.show();
  else new Flow(subject).readPlan();
}

/** @param {Pick<Row, "id" | "label">} row */
export function land({ id, label }) {
  begin({ title: `Land ${label}`, verb: "Land", path: `agents/${id}/land`, agent: id });
}

/**
 * @param {string} path
 * @param {string} name
 */
export function removeWorktree(path, name) {
  begin({ title: `Remove ${name}`, verb: "Remove", path: "worktrees/remove", worktree: path });
}

/**
 * A button for an agent's Changes, if it can be landed.
 * @param {string} id
 */
export function landButton(id) {
  const row = live.list?.rows.find((row) => row.id === id && row.actions?.includes("land"));
  return (
    row &&
    h(
      "div.tools",
      { "data-key": "land" },
      button("Land these commits", () => land(row), "button", !isLive()),
    )
  );
}

/** The open dialog, and a line for each job whose dialog is hidden. Every screen has them. */
export function jobs() {
  return h(
    "div.jobs",
    {},
    [...flows].map((flow) => flow.render()),
  );
}

for (const { subject, ticket } of JSON.parse(sessionStorage.getItem(storageKey) ?? "[]")) {
  const flow = new Flow(subject);
  flow.shown = false;
  flow.follow(ticket);
}
