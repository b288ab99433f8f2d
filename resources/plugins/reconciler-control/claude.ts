// @reconciler-version 3
// Lets `reconciler answer`, `send` and `interrupt` reach this Claude Code session.
// reconciler rewrites this file. To remove it, set `enabled = false` under [control] in its config.
//
// This is a hooks module. It has no Node API, so it cannot share bridge.ts with the other plugins.

import type { Decision, OpenRequest, Order, Result } from "./protocol.ts";

/** The parts of Claude's `$` that are used. */
interface Engine {
  env: { get(name: string): Promise<string | undefined> };
  clock: { sleep(millis: number): Promise<void> };
  fs: { read(path: string): Promise<string> };
  ui: { log(text: string): void };
  state: { get(name: { plugin: "engine"; key: "mode" }): Promise<{ value?: string }> };
  /** It gives no list if the conversation does not hold that row. */
  session: { messages(range: { after: string }): Promise<unknown> };
  prompt: {
    submit(prompt: { text: string; asUser: true }): Promise<{ drop?: string }>;
    read(): Promise<{ text: string }>;
    fill(draft: { text: string }): Promise<{ isFilled: boolean }>;
  };
  turn: { abort(turn: { turnId: string }): Promise<void> };
  process: {
    open(command: { argv: string[]; cwd: string }): Promise<Child>;
    send(input: Child & { text: string }): Promise<void>;
    read(child: Child): Promise<{ stream?: string; text?: string; exit?: { code: number | null } }>;
    close(child: Child): Promise<void>;
  };
}
type Child = { token: unknown };
type Input = Record<string, unknown>;
type Verdict =
  { behavior: "allow"; updatedInput?: Input; updatedPermissions?: object[] } | { behavior: "deny"; message: string };

interface Events {
  "session.start": { isInteractive: boolean };
  "session.state": { status: string };
  "session.stop": object;
  "prompt.submit": { origin?: { kind: string } };
  "session.append": { uuid: string; agentId?: string; message: { name?: string; content: { tool_use_id?: string }[] } };
  "turn.start": { turnId: string; agentId?: string };
  "turn.complete": { turnId: string; agentId?: string };
  "tool.check": { tool: string; input: Input; tool_use_id?: string; agentId?: string };
  "tool.run": { tool_use_id: string; answers?: unknown };
  "classic.PermissionRequest": { tool_name: string; tool_input: Input; agent_id?: string; cwd?: string };
}
type Next<E> = ((e: E) => Promise<object>) & { signal: AbortSignal };
type Hook<E> = ($: Engine, e: E, next: Next<E>) => Promise<object>;
interface On {
  <Name extends keyof Events>(name: Name, hook: Hook<Events[Name]>): void;
  <Name extends keyof Events>(name: Name, matcher: object, hook: Hook<Events[Name]>): void;
}

/** A tool call, from its permission check until it runs or has a result. */
interface Call {
  tool: string;
  input: Input;
  subagent: string | undefined;
  dir?: string | undefined;
  /** Claude has asked for permission, and whether it has since said that it waits. */
  asked?: "asked" | "shown";
  /** Set while the request can be answered from here. */
  hold?: { id: string; release(verdict?: Verdict): void } | undefined;
  ended?: (how: { ran: boolean; answers?: unknown }) => void;
}

/** By tool_use_id, oldest first. */
const calls = new Map<string, Call>();
let status = "idle";
let turnId: string | undefined;
let listening = false;
/** After Esc, Claude takes no prompt from a plugin until the person has typed one. */
let stopped = false;
/** The row that told the model that plan mode is on, until another tells it that the mode has ended. */
let planReminder: string | undefined;
let turnChanged: (() => void)[] = [];

/** A `tool.run` hook would keep these tools from moving to the background, so they get none. */
const isWebTool = (call: Call): boolean => call.tool === "WebFetch" || call.tool === "WebSearch";
/** How long a refusal takes to show, where no event tells of acceptance. */
const refusalMillis = 250;
const maxRestarts = 5;
const modeIsUnknown = "its mode cannot be read; a newer Claude Code may allow that";

export function register(on: On): void {
  on("session.start", async ($, e, next) => {
    // Under -p and the SDK nobody has a keyboard, and a held request would stall the run.
    if (!e.isInteractive) return next(e);
    on("session.state", (_, e, next) => {
      setStatus(e.status);
      return next(e);
    });
    on("session.stop", (_, e, next) => {
      stopped = true;
      return next(e);
    });
    on("prompt.submit", (_, e, next) => {
      if (e.origin?.kind === "composer") stopped = false;
      return next(e);
    });
    on("turn.start", (_, e, next) => {
      if (e.agentId === undefined) setTurn(e.turnId);
      return next(e);
    });
    on("turn.complete", (_, e, next) => {
      for (const [id, call] of calls) if (call.subagent === e.agentId) end(id, false);
      if (e.agentId === undefined && e.turnId === turnId) setTurn(undefined);
      return next(e);
    });
    on("tool.check", (_, e, next) => {
      if (e.tool_use_id) calls.set(e.tool_use_id, { tool: e.tool, input: e.input, subagent: e.agentId });
      return next(e);
    });
    // Nothing else tells that the keyboard has approved a call while another dialog is open.
    on("tool.run", { tool: /^(?!WebFetch$|WebSearch$)/ }, (_, e, next) => {
      end(e.tool_use_id, true, e.answers);
      return next(e);
    });
    on("session.append", { door: "tool-result" }, (_, e, next) => {
      for (const part of e.message.content) end(part.tool_use_id ?? "", false);
      return next(e);
    });
    on("session.append", { door: "attachment" }, (_, e, next) => {
      if (e.agentId === undefined && e.message.name === "plan_mode") planReminder = e.uuid;
      if (e.agentId === undefined && e.message.name === "plan_mode_exit") planReminder = undefined;
      return next(e);
    });
    on("classic.PermissionRequest", async ($, e, next) => {
      const call = callOf(e);
      // A background subagent shows no dialog until this hook returns.
      if (!call || !listening || e.agent_id !== undefined) return next(e);
      return await hold($, call, next(e), next.signal);
    });
    void serve($).catch(() => {});
    return next(e);
  });
}

function setStatus(now: string): void {
  status = now;
  for (const [id, call] of calls) {
    if (call.asked && status === "waiting") call.asked = "shown";
    else if (call.asked === "shown" && isWebTool(call) && !call.ended) end(id, true);
  }
}

function setTurn(id: string | undefined): void {
  turnId = id;
  for (const notify of turnChanged) notify();
  turnChanged = [];
}

function end(id: string, ran: boolean, answers?: unknown): void {
  const call = calls.get(id);
  calls.delete(id);
  call?.hold?.release();
  call?.ended?.({ ran, answers });
}

/** A permission request has no id. It belongs to the call with the same input, or else to the only one. */
function callOf(e: Events["classic.PermissionRequest"]): Call | undefined {
  const fitting = [...calls.values()].filter((c) => !c.asked && c.tool === e.tool_name && c.subagent === e.agent_id);
  const input = JSON.stringify(e.tool_input);
  const call = fitting.length === 1 ? fitting[0] : fitting.find((c) => JSON.stringify(c.input) === input);
  if (call) Object.assign(call, { input: e.tool_input, dir: e.cwd, asked: status === "waiting" ? "shown" : "asked" });
  return call;
}

function newID(): string {
  return `r${crypto.randomUUID().replaceAll("-", "").slice(0, 12)}`;
}

/** Waits for an answer while the dialog shows. The user's own hooks run meanwhile, and may decide first. */
async function hold($: Engine, call: Call, beneath: Promise<object>, abandoned: AbortSignal): Promise<object> {
  let idle: Child | undefined;
  try {
    const verdict = await new Promise<Verdict | undefined>((release) => {
      call.hold = { id: newID(), release };
      const giveUp = (): void => release(undefined);
      abandoned.addEventListener("abort", giveUp);
      beneath.then((said) => Object.keys(said).length > 0 && giveUp(), giveUp);
      // Claude ends a hook after ten seconds, unless it is waiting for a call such as this read.
      $.process
        .open({ argv: ["cat"], cwd: "/" })
        .then(async ({ token }) => {
          idle = { token };
          await (call.hold ? $.process.read({ token }) : $.process.close({ token }));
        })
        .then(giveUp, giveUp);
    });
    call.hold = undefined;
    return verdict ? { decision: verdict } : await beneath;
  } finally {
    if (idle) $.process.close({ token: idle.token }).catch(() => {});
  }
}

/** Runs the bridge, and starts it again if it is killed. */
async function serve($: Engine): Promise<void> {
  const launcher = `${await $.env.get("HOME")}/.local/share/reconciler/hook`;
  try {
    for (let restarts = 0; restarts <= maxRestarts; restarts++) {
      const { token } = await $.process.open({ argv: [launcher, "claude", "control"], cwd: "/" });
      listening = true;
      if ((await readOrders($, { token })) === 0) return;
      await $.clock.sleep(1000);
    }
  } finally {
    listening = false;
    for (const call of calls.values()) call.hold?.release();
  }
}

/** Returns the bridge's exit code. */
async function readOrders($: Engine, { token }: Child): Promise<number | null> {
  for (let unread = ""; ; ) {
    const piece = await $.process.read({ token });
    if (piece.exit) return piece.exit.code;
    const lines = (unread + (piece.stream === "stdout" ? (piece.text ?? "") : "")).split("\n");
    unread = lines.pop() ?? "";
    for (const order of lines.map((line): Order => JSON.parse(line))) {
      if (Date.now() > order.deadline) continue;
      carryOut($, order)
        .catch((error: unknown): Result => ({ error: String(error) }))
        .then((result) => JSON.stringify({ ...result, version: 2, number: order.number }))
        .then((line) => $.process.send({ token, text: `${line}\n` }))
        .catch(() => {});
    }
  }
}

async function carryOut($: Engine, order: Order): Promise<Result> {
  const open = status === "waiting" ? [...calls.values()].filter((call) => call.asked) : [];
  for (const call of open) if (kindOf(call) === "plan") await readPlan($, call);
  switch (order.op) {
    case "look":
      return { requests: open.map(describe), refuses: await refusals($) };
    case "answer": {
      const call = open.find((c) => c.hold?.id === order.decision.request);
      return call ? await answer($, call, order.decision) : { error: "stale" };
    }
    case "send":
      return status === "waiting" ? { error: "request-open" } : await send($, order.text);
    case "interrupt": {
      if (turnId === undefined) return { error: "no-turn" };
      await Promise.all([nextTurnChange(), $.turn.abort({ turnId })]);
      return {};
    }
  }
}

/** Claude carries out what the plan's file holds at the approval, so an edit makes another request. */
async function readPlan($: Engine, call: Call): Promise<void> {
  const path = call.input.planFilePath;
  if (typeof path !== "string") return;
  const plan = await $.fs.read(path).catch(() => undefined);
  if (plan === call.input.plan) return;
  call.input = { ...call.input, plan };
  if (call.hold) call.hold.id = newID();
}

function describe(call: Call): OpenRequest {
  const kind = kindOf(call);
  return {
    id: call.hold?.id ?? "",
    kind,
    tool: call.tool,
    input: call.input,
    dir: kind === "permission" ? call.dir : undefined,
    cannot_approve: kind === "plan" && call.input.plan === undefined ? "its plan cannot be read" : undefined,
  };
}

async function refusals($: Engine): Promise<NonNullable<Result["refuses"]>> {
  const inBackground = turnId === undefined && status !== "idle";
  return {
    send: await whyNoPrompt($),
    interrupt: inBackground ? "no turn is running, and only its keyboard stops background work" : undefined,
  };
}

/** Claude tells its model that plan mode has begun or ended with a typed prompt, but not with a plugin's. */
async function whyNoPrompt($: Engine): Promise<string | undefined> {
  if (stopped) return "after Esc at its keyboard, Claude Code takes the next prompt only from there";
  try {
    const { value: mode } = await $.state.get({ plugin: "engine", key: "mode" });
    if (mode === undefined) return modeIsUnknown;
    // A clear, a rewind or a compaction may have removed the row.
    const isTold = planReminder !== undefined && Array.isArray(await $.session.messages({ after: planReminder }));
    if (isTold === (mode === "plan")) return undefined;
    return `its model learns that plan mode is ${isTold ? "off" : "on"} only from a prompt typed at its keyboard`;
  } catch {
    return modeIsUnknown;
  }
}

function kindOf(call: Call): "permission" | "question" | "plan" {
  if (call.tool === "AskUserQuestion") return "question";
  return call.tool === "ExitPlanMode" ? "plan" : "permission";
}

function nextTurnChange(): Promise<void> {
  return new Promise((resolve) => turnChanged.push(resolve));
}

/** Gives Claude the decision, and compares it with what then becomes of the call. */
async function answer($: Engine, call: Call, decision: Decision): Promise<Result> {
  const questions = (call.input.questions ?? []) as { question: string }[];
  const answers =
    decision.answers && Object.fromEntries(questions.map((q, i) => [q.question, decision.answers?.[i]?.join(", ")]));
  let verdict: Verdict = { behavior: "deny", message: decision.message ?? "The user denied this request." };
  // A bare allow is ignored for a question or a plan.
  if (decision.approve && kindOf(call) === "permission") verdict = { behavior: "allow" };
  else if (decision.approve) verdict = { behavior: "allow", updatedInput: { ...call.input, answers } };
  // Otherwise the mode from before plan mode follows, which after Shift-Tab accepts edits.
  if (verdict.behavior === "allow" && kindOf(call) === "plan") {
    verdict.updatedPermissions = [{ type: "setMode", mode: "default", destination: "session" }];
  }

  const outcome = await new Promise<{ ran: boolean; answers?: unknown }>((ended) => {
    call.ended = ended;
    if (isWebTool(call) && decision.approve) $.clock.sleep(refusalMillis).then(() => ended({ ran: true }));
    call.hold?.release(verdict);
    call.hold = undefined;
  });
  for (const [id, known] of calls) if (known === call) calls.delete(id);
  const taken =
    outcome.ran === decision.approve && (!answers || JSON.stringify(outcome.answers) === JSON.stringify(answers));
  return taken ? {} : { error: "stale" };
}

async function send($: Engine, prompt: string): Promise<Result> {
  // Claude takes a prompt that starts with a slash, even after spaces, for a command. U+2060 has no width.
  const text = prompt.trimStart().startsWith("/") ? `\u2060${prompt}` : prompt;
  const submitted = $.prompt
    .submit({ text, asUser: true })
    .then(({ drop }): Result => (drop === undefined ? {} : { error: drop }));
  // During a turn, submit returns only when that turn is over.
  const queued = $.clock.sleep(refusalMillis).then(() => (status === "idle" ? submitted : { queued: true }));
  const result: Result = await Promise.race([submitted, queued]);
  if (result.queued) {
    const isLost = submitted.then(({ error }) => error !== undefined).catch(() => true);
    void isLost.then((lost) => (lost ? showUnsent($, prompt) : undefined)).catch(() => {});
  }
  return result;
}

/** Esc discards a queued prompt of ours. It goes to the input box, as a typed one does, unless that has a draft. */
async function showUnsent($: Engine, text: string): Promise<void> {
  const hasDraft = (await $.prompt.read()).text !== "";
  const isFilled = !hasDraft && (await $.prompt.fill({ text })).isFilled;
  if (!isFilled) $.ui.log(`This queued prompt did not run: ${text}`);
}
