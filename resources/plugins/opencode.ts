// @reconciler-version 4
// Tells reconciler what this agent is doing: ids, folders, states and counts, never any text.
// reconciler rewrites this file. To remove it, run `reconciler uninstall __RECONCILER_TOOL__`.

import { spawn } from "node:child_process";
import { closeSync, existsSync, openSync } from "node:fs";
import { homedir } from "node:os";

const tool = "__RECONCILER_TOOL__";

type Wait = "permission" | "question";
type LastTurn = "completed" | "interrupted" | "failed";

interface Tokens {
  input: number;
  output: number;
  reasoning: number;
  cache: { read: number; write: number };
}

/** What a session has used, in the fields of a report. */
interface Figures {
  usage?: { model: string | undefined; context_tokens: number; context_percent: number | undefined } | undefined;
  tasks?: { done: number; total: number } | undefined;
  limited_until?: string | undefined;
}

/** The parts of the host's events that are read. Any of them can be missing. */
interface HostEvent {
  type?: string;
  properties?: {
    sessionID?: string;
    id?: string;
    requestID?: string;
    permissionID?: string;
    reply?: string;
    status?: string | { type?: string; message?: string; next?: number };
    error?: { name?: string };
    info?: { id?: string; parentID?: string; role?: string; finish?: string } & Reply;
    todos?: { status?: string }[];
    actorID?: string;
    mode?: string;
    agent?: string;
  };
}
type Properties = NonNullable<HostEvent["properties"]>;

interface Reply {
  error?: { name?: string };
  providerID?: string;
  modelID?: string;
  tokens?: Tokens;
}

interface Model {
  providerID?: string;
  id?: string;
  limit?: { context?: number };
}

interface Session {
  id: string;
  dir: string;
  parent?: string | undefined;
  activity: "busy" | "idle" | "unknown";
  /** There has been a prompt or a reply. A compaction or a `!command` is busy too, but is no turn. */
  inTurn: boolean;
  /** A prompt has had no reply yet. Some errors, such as a deleted folder, end its turn with no event. */
  unanswered?: boolean;
  /** How the turn will have ended, unless the session carries on. */
  setback?: LastTurn | undefined;
  lastTurn?: LastTurn | undefined;
  requests: Map<string, Wait>;
  /** MiMo's subagents, which have no session of their own, and whether each is running. */
  actors: Map<string, boolean>;
  figures: Figures;
}

interface Entry extends Figures {
  id?: string;
  dir: string;
  state: "needs_input" | "working" | "idle" | "unknown";
  waiting_for?: Wait | undefined;
  last_turn?: LastTurn | undefined;
  subagents?: number;
}

// The host loads this module once, and calls `server` for each folder that it opens.
const folders = new Set<string>();
/** The session whose turn began or ended last comes last. */
const sessions = new Map<string, Session>();
const maxRestingSessions = 100;
/** Set in OpenCode 2's service, whose terminals report the sessions that they show. */
let shared = false;
/** Context windows, by provider and model. */
const windows = new Map<string, number | undefined>();

function session(id: string, dir: string): Session {
  const known = sessions.get(id) ?? {
    id,
    dir,
    activity: "idle",
    inTurn: false,
    requests: new Map(),
    actors: new Map(),
    figures: {},
  };
  sessions.set(id, known);
  return known;
}

function setStatus(s: Session, status: string | undefined): void {
  const wasBusy = s.activity === "busy";
  s.figures.limited_until = undefined;
  switch (status) {
    case "busy":
    case "retry":
    case "offline":
    case "notice":
      // Esc during a wait for the provider gives `idle` with no error.
      s.setback = status === "retry" || status === "offline" ? "interrupted" : undefined;
      s.activity = "busy";
      break;
    case "idle":
      // It comes twice after an error, and an aborted request gets no reply.
      if (wasBusy) {
        s.lastTurn = s.setback ?? (s.unanswered ? "failed" : undefined) ?? (s.inTurn ? "completed" : undefined);
        s.inTurn = s.unanswered = false;
      }
      s.requests.clear();
      s.activity = "idle";
      break;
    default:
      s.activity = "unknown";
  }
  if (wasBusy !== (s.activity === "busy")) {
    sessions.delete(s.id);
    sessions.set(s.id, s);
  }
}

function ask(s: Session, id: string | undefined, wait: Wait): void {
  if (id) s.requests.set(id, wait);
}

function answer(s: Session, p: Properties, refused: boolean): void {
  s.requests.delete(p.requestID ?? p.permissionID ?? p.id ?? "");
  if (refused) s.setback = "interrupted";
}

/** The context as the host's own screen has it. */
function measure(model: string | undefined, t: Tokens, window: number | undefined): Figures["usage"] {
  const tokens = t.input + t.output + t.reasoning + t.cache.read + t.cache.write;
  const percent = window ? Math.min(Math.round((tokens / window) * 100), 100) : undefined;
  return { model, context_tokens: tokens, context_percent: percent };
}

function progress(todos: { status?: string }[]): Figures["tasks"] {
  const total = todos.filter((todo) => todo.status !== "cancelled").length;
  return { done: todos.filter((todo) => todo.status === "completed").length, total };
}

/** A retry that comes sooner than this has not stopped the agent. */
const shortestLimitMilliseconds = 10_000;

function limitedUntil(reason: string | undefined, retryAt = 0): string | undefined {
  const limited = /limit|quota|too many requests|usage exceeded/i.test(reason ?? "");
  return limited && retryAt - Date.now() >= shortestLimitMilliseconds ? new Date(retryAt).toISOString() : undefined;
}

const rules: Record<string, (s: Session, p: Properties) => void> = {
  "session.created": (s, p) => (s.parent = p.info?.parentID),
  "session.updated": (s, p) => (s.parent = p.info?.parentID),
  "session.deleted": (s) => sessions.delete(s.id),
  "session.status": (s, { status }) => {
    setStatus(s, typeof status === "object" ? status.type : status);
    if (typeof status === "object") s.figures.limited_until = limitedUntil(status.message, status.next);
  },
  "session.error": (s, p) => (s.setback = p.error?.name === "MessageAbortedError" ? "interrupted" : "failed"),
  "chat.message": (s) => {
    s.inTurn = true;
    s.unanswered = s.activity !== "busy";
  },
  // Kilo rests while a suggestion is open, before the reply that made it has finished.
  "tool.called": (s) => (s.unanswered = false),
  "session.compacted": (s) => (s.inTurn = false),
  "message.updated": (s, { info }) => {
    if (info?.role !== "assistant") return;
    s.inTurn ||= s.activity === "busy" && Boolean(info.finish);
    if (info.finish) s.unanswered = false;
    if (s.unanswered && info.error?.name === "MessageAbortedError") s.setback = "interrupted";
    if (!info.tokens?.output) return;
    s.figures.usage = measure(info.modelID, info.tokens, windows.get(`${info.providerID}/${info.modelID}`));
  },
  "todo.updated": (s, p) => (s.figures.tasks = progress(p.todos ?? [])),
  "permission.asked": (s, p) => ask(s, p.id, "permission"),
  "permission.replied": (s, p) => answer(s, p, p.reply === "reject"),
  "question.asked": (s, p) => ask(s, p.id, "question"),
  "question.replied": (s, p) => answer(s, p, false),
  "question.rejected": (s, p) => answer(s, p, true),
  "bash.interactive.asked": (s, p) => ask(s, p.id, "question"),
  "bash.interactive.replied": (s, p) => answer(s, p, false),
  "bash.interactive.cancelled": (s, p) => answer(s, p, false),
  "actor.registered": (s, p) => {
    if (p.actorID && p.mode === "subagent" && p.agent !== "checkpoint-writer") s.actors.set(p.actorID, false);
  },
  "actor.status": (s, p) => {
    if (p.actorID && s.actors.has(p.actorID)) s.actors.set(p.actorID, p.status === "running");
  },
};

/** MiMo names no session when a command wants the keyboard. */
function commandOwner(dir: string, p: Properties): string | undefined {
  const all = [...sessions.values()];
  return (all.find((s) => s.requests.has(p.id ?? "")) ?? all.findLast((s) => s.dir === dir && s.activity === "busy"))
    ?.id;
}

function receive(dir: string, { type = "", properties: p = {} }: HostEvent): void {
  const rule = rules[type];
  if (!rule) return;
  const id =
    p.sessionID ??
    (type.startsWith("session.") ? p.info?.id : undefined) ??
    (type.startsWith("bash.") ? commandOwner(dir, p) : undefined);
  if (typeof id !== "string") return;
  rule(session(id, dir), p);
  report();
}

function family(root: Session): Session[] {
  const members = [root];
  for (const member of members) {
    for (const s of sessions.values()) if (s.parent === member.id) members.push(s);
  }
  return members;
}

/** A top-level session, with its children folded in. */
function describe(root: Session): Entry {
  const members = family(root);
  const wait = members.flatMap((s) => [...s.requests.values()])[0];
  const subagents =
    members.filter((s) => s !== root && s.activity === "busy").length +
    members.flatMap((s) => [...s.actors.values()]).filter(Boolean).length;
  const limited = members.find((s) => s.figures.limited_until)?.figures.limited_until;
  const entry = { id: root.id, dir: root.dir, subagents, ...root.figures, limited_until: limited };
  if (wait) return { ...entry, state: "needs_input", waiting_for: wait };
  if (root.activity === "busy" || subagents > 0) return { ...entry, state: "working" };
  if (root.activity === "unknown") return { ...entry, state: "unknown" };
  return { ...entry, state: "idle", last_turn: root.lastTurn };
}

function report(): void {
  // A child whose parent has not been seen stands for itself, but only while it has work.
  const roots = [...sessions.values()].filter((s) => !s.parent || (!sessions.has(s.parent) && s.activity === "busy"));
  const entries = roots.map(describe);
  for (const old of entries.filter((entry) => entry.state === "idle").slice(0, -maxRestingSessions)) {
    for (const member of family(session(old.id ?? "", old.dir))) sessions.delete(member.id);
  }
  const open = [...folders].map((dir): Entry => ({ dir, state: "idle" }));
  // Kilo's daemon outlives the terminals that use it, and is not told when one leaves.
  send({ needs_terminal: process.env.KILOCODE_FEATURE === "daemon", shared, sessions: [...open, ...entries] });
}

/** Whether the host still has its terminal. */
function hasTerminal(): boolean {
  try {
    closeSync(openSync("/dev/tty", "r"));
    return true;
  } catch {
    return false;
  }
}

let sent = "";
let sequence = 0;

/** Hands the snapshot to a process of its own, so the host holds no pipe and can exit at any time. */
function send(snapshot: object): void {
  const text = JSON.stringify(snapshot);
  const launcher = `${homedir()}/.local/share/reconciler/hook`;
  if (text === sent || !existsSync(launcher)) return;
  sent = text;
  sequence = Math.max(sequence + 1, Date.now());
  const body = JSON.stringify({ version: 1, pid: process.pid, sequence, ...snapshot });
  spawn("/bin/sh", ["-c", 'printf %s "$RECONCILER_REPORT" | "$0" "$1" report', launcher, tool], {
    cwd: "/",
    env: { ...process.env, RECONCILER_REPORT: body },
    stdio: "ignore",
    detached: true,
  })
    .on("error", () => (sent = ""))
    .unref();
}

function quietly(work: () => void): Promise<void> {
  try {
    work();
  } catch {
    sent = ""; // the next event tries again
  }
  return Promise.resolve();
}

// OpenCode 2 runs all sessions in one service, and has events of its own.

interface ServiceEvent {
  type?: string;
  location?: { directory?: string };
  data?: {
    sessionID?: string;
    parentID?: string;
    id?: string;
    requestID?: string;
    form?: { id?: string; sessionID?: string };
    at?: number;
    error?: { type?: string; name?: string };
  };
}

interface ServiceContext {
  app?: unknown;
  event: { subscribe(options: { signal: AbortSignal }): AsyncIterable<ServiceEvent> };
  session: { get(input: { sessionID: string }): Promise<{ parentID?: string; location?: { directory?: string } }> };
}

function step(s: Session): void {
  setStatus(s, "busy"); // a turn that a restarted service resumes has no other start
  s.inTurn = true;
}

function endExecution(s: Session, setback?: LastTurn): void {
  setStatus(s, "busy");
  s.setback = setback;
  setStatus(s, "idle");
}

const serviceRules: Record<string, (s: Session, data: NonNullable<ServiceEvent["data"]>) => void> = {
  "session.created": (s, data) => (s.parent = data.parentID),
  "session.deleted": (s) => sessions.delete(s.id),
  "session.inbox.enqueued": () => {}, // unlike the start of the execution, it names the folder
  "session.execution.started": (s) => setStatus(s, "busy"),
  "session.step.started": step,
  "session.retry.scheduled": (s, data) => (s.figures.limited_until = limitedUntil(data.error?.type, data.at)),
  "session.execution.succeeded": (s) => endExecution(s),
  "session.execution.interrupted": (s) => endExecution(s, "interrupted"),
  "session.execution.failed": (s) => endExecution(s, "failed"),
  "permission.asked": (s, data) => ask(s, data.id, "permission"),
  "permission.replied": (s, data) => answer(s, data, false),
  "form.created": (s, data) => ask(s, data.form?.id, "question"),
  "form.replied": (s, data) => answer(s, data, false),
  "form.cancelled": (s, data) => answer(s, data, false),
};

function receiveFromService(ctx: ServiceContext, { type = "", location, data = {} }: ServiceEvent): void {
  const rule = serviceRules[type];
  const id = data.sessionID ?? data.form?.sessionID;
  if (!rule || typeof id !== "string") return;
  const resumed = !sessions.has(id) && type !== "session.created";
  const s = session(id, "");
  s.dir = location?.directory ?? s.dir;
  rule(s, data);
  shared = true;
  if (!resumed) {
    report();
    return;
  }
  ctx.session
    .get({ sessionID: id })
    .then((info) => {
      s.parent = info.parentID;
      s.dir ||= info.location?.directory ?? "";
    })
    .catch(() => {})
    .then(() => quietly(report));
}

/**
 * The service loads a copy of this module for each folder, and gives every copy all events. The copies
 * share the first one's state, and only the oldest that is still set up passes events on.
 */
function listenToService(ctx: ServiceContext): () => void {
  const key = Symbol.for("reconciler.service.4"); // ends with this file's version
  const scope = globalThis as { [key]?: { receive: typeof receiveFromService; copies: Set<AbortController> } };
  scope[key] ??= { receive: receiveFromService, copies: new Set() };
  const { receive, copies } = scope[key];
  const copy = new AbortController();
  copies.add(copy);
  const listen = async () => {
    for await (const event of ctx.event.subscribe({ signal: copy.signal })) {
      if (copies.values().next().value === copy) await quietly(() => receive(ctx, event));
    }
  };
  const stop = () => {
    copies.delete(copy);
    copy.abort();
  };
  listen().then(stop, stop);
  return stop;
}

export default {
  id: "reconciler",
  // OpenCode 2 calls only `setup`, and rejects a plugin without it. Older hosts call both, with no `app`.
  setup: (ctx?: ServiceContext) => (ctx?.app ? listenToService(ctx) : undefined),
  async server(input: { directory: string }) {
    let dir = "";
    await quietly(() => {
      dir = input.directory;
      folders.add(dir);
      report();
    });
    return {
      event: (call: { event: HostEvent }) => quietly(() => receive(dir, call.event)),
      "chat.message": (properties: Properties) => quietly(() => receive(dir, { type: "chat.message", properties })),
      "tool.execute.before": (properties: Properties) =>
        quietly(() => receive(dir, { type: "tool.called", properties })),
      "chat.params": (call: { model?: Model }) =>
        quietly(() => windows.set(`${call.model?.providerID}/${call.model?.id}`, call.model?.limit?.context)),
      dispose: () =>
        quietly(() => {
          if (!hasTerminal()) send({ hung_up: true });
          folders.delete(dir);
          for (const s of sessions.values()) if (s.dir === dir) sessions.delete(s.id);
          report();
        }),
    };
  },
};
