// @reconciler-version 4
// Tells reconciler what this OpenCode 2 terminal is doing: ids, folders, states and counts, never any text.
// reconciler rewrites this file. To remove it, run `reconciler uninstall __RECONCILER_TOOL__`.

import { spawn } from "node:child_process";
import { closeSync, existsSync, openSync } from "node:fs";
import { homedir } from "node:os";

const tool = "__RECONCILER_TOOL__";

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

interface Message {
  type?: string;
  status?: string;
  model?: { id?: string; providerID?: string };
  tokens?: Tokens;
}

interface HostEvent {
  type?: string;
  data?: { sessionID?: string; at?: number; error?: { type?: string }; metadata?: { todos?: { status?: string }[] } };
}
type Data = NonNullable<HostEvent["data"]>;

interface Location {
  directory?: string;
}

/** The parts of the terminal's context that are read. `data` is its own copy of the service's state. */
interface Context {
  ui: { router: { current(): { type: string; sessionID?: string; location?: Location } } };
  data: {
    listen(listener: (message: { details: HostEvent }) => void): () => void;
    location: {
      default(): Location;
      info?(at?: Location): object | undefined;
      model?: { list(at?: Location): { id: string; providerID: string; limit: { context?: number } }[] | undefined };
    };
    session: {
      get(id: string): { location?: Location } | undefined;
      root(id: string): string;
      family(id: string): string[];
      status(id: string): string;
      message?: { list(id: string): Message[] | undefined };
      permission: { list(id: string): unknown[] | undefined };
      form: { list(id: string): unknown[] | undefined };
    };
  };
}

interface Entry extends Figures {
  id?: string;
  dir: string | undefined;
  state: "needs_input" | "working" | "idle" | "unknown";
  waiting_for?: "permission" | "question";
  last_turn?: LastTurn | undefined;
  subagents?: number;
}

/** A top-level session that this terminal shows or has shown. */
interface Session {
  /** Its latest turn began while it was on this terminal's screen. */
  startedHere: boolean;
  /** The model has been called. A compaction is an execution too, but is no turn. */
  inTurn: boolean;
  lastTurn?: LastTurn | undefined;
  /** When it or a child was last seen at work. */
  busyAt: number;
  tasks?: Figures["tasks"];
  limitedUntil?: string | undefined;
}

/** The session that was opened, or whose turn began or ended, last comes last. "" is the home screen. */
const sessions = new Map<string, Session>();
let onScreen: string | undefined;
/** Sessions that were left at rest stay in the report, so that they are not listed as the service's. */
const maxRestingSessions = 10;
/** No event tells of a change of screen. */
const pollMilliseconds = 500;

function moveToEnd(id: string, s: Session): void {
  sessions.delete(id);
  sessions.set(id, s);
}

function followScreen(ctx: Context): void {
  const { sessionID } = ctx.ui.router.current();
  const id = sessionID ? ctx.data.session.root(sessionID) : "";
  if (id === onScreen) return;
  const left = sessions.get(onScreen ?? "");
  if (left) left.lastTurn = undefined; // the user has seen it
  onScreen = id;
  moveToEnd(id, sessions.get(id) ?? { startedHere: false, inTurn: false, busyAt: 0 });
}

function endTurn(s: Session, how: LastTurn | undefined): void {
  s.lastTurn = how;
  s.inTurn = false;
  s.limitedUntil = undefined;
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

function usageOf(ctx: Context, id: string): Figures["usage"] {
  const { session, location } = ctx.data;
  const last = session.message
    ?.list(id)
    ?.findLast((m) => (m.type === "assistant" && m.tokens) || (m.type === "compaction" && m.status === "completed"));
  if (last?.type !== "assistant" || !last.tokens) return undefined;
  const model = location.model
    ?.list(session.get(id)?.location)
    ?.find((m) => m.id === last.model?.id && m.providerID === last.model.providerID);
  return measure(last.model?.id, last.tokens, model?.limit.context);
}

const rules: Record<string, (s: Session, shown: boolean, data: Data) => void> = {
  "session.inbox.enqueued": () => {},
  "session.execution.started": (s, shown) => {
    // A session goes on by itself when its background subagent ends.
    s.startedHere = shown || (s.startedHere && Date.now() - s.busyAt < 2 * pollMilliseconds);
    s.lastTurn = undefined;
  },
  "session.step.started": (s) => {
    s.inTurn = true;
    s.limitedUntil = undefined;
  },
  "session.retry.scheduled": (s, _, data) => (s.limitedUntil = limitedUntil(data.error?.type, data.at)),
  "session.tool.success": (s, _, data) => {
    if (Array.isArray(data.metadata?.todos)) s.tasks = progress(data.metadata.todos);
  },
  "session.step.ended": (s) => (s.inTurn = true),
  "session.execution.succeeded": (s) => endTurn(s, s.inTurn ? "completed" : undefined),
  "session.execution.interrupted": (s) => endTurn(s, "interrupted"),
  "session.execution.failed": (s) => endTurn(s, "failed"),
};

/** Every terminal gets the events of all sessions. */
function receive(ctx: Context, { type = "", data = {} }: HostEvent): void {
  const rule = rules[type];
  if (!rule && !type.startsWith("permission.") && !type.startsWith("form.")) return;
  followScreen(ctx);
  const id = data.sessionID;
  const s = id ? sessions.get(id) : undefined;
  if (rule && id && s) {
    rule(s, id === onScreen, data);
    if (type.startsWith("session.execution.") && (s.startedHere || id === onScreen)) moveToEnd(id, s);
  }
  // The terminal's own state may take in this event after we do.
  setTimeout(() => quietly(() => report(ctx))).unref();
}

/** A top-level session, with its children folded in. */
function describe(ctx: Context, id: string, s: Session): Entry {
  const { session, location } = ctx.data;
  if (!id) return { dir: ctx.ui.router.current().location?.directory ?? location.default().directory, state: "idle" };
  // An interrupt leaves its request in the list, so only those of running sessions count.
  const running = [...new Set([id, ...session.family(id)])].filter((member) => session.status(member) !== "idle");
  const entry = {
    id,
    dir: (session.get(id)?.location ?? location.default()).directory,
    subagents: running.filter((member) => member !== id).length,
    usage: usageOf(ctx, id),
    tasks: s.tasks,
    limited_until: s.limitedUntil,
  };
  if (running.some((member) => session.permission.list(member)?.length)) {
    return { ...entry, state: "needs_input", waiting_for: "permission" };
  }
  if (running.some((member) => session.form.list(member)?.length)) {
    return { ...entry, state: "needs_input", waiting_for: "question" };
  }
  if (running.some((member) => session.status(member) === "running")) return { ...entry, state: "working" };
  // It asks for another folder when the session's own cannot be opened.
  if (id === onScreen && location.info && !location.info(session.get(id)?.location) && !existsSync(entry.dir ?? "/")) {
    return { ...entry, state: "needs_input", waiting_for: "question" };
  }
  return running.length > 0 ? { ...entry, state: "unknown" } : { ...entry, state: "idle", last_turn: s.lastTurn };
}

function report(ctx: Context): void {
  followScreen(ctx);
  const entries: Entry[] = [];
  for (const [id, s] of sessions) {
    const entry = describe(ctx, id, s);
    // Terminals in one folder share their tabs. A turn that was only looked at is another client's.
    if (id !== onScreen && (!id || (entry.state !== "idle" && !s.startedHere))) {
      sessions.delete(id);
      continue;
    }
    if (entry.state !== "idle") s.busyAt = Date.now();
    entries.push(entry);
  }
  for (const old of entries.filter((entry) => entry.state === "idle").slice(0, -maxRestingSessions)) {
    if (old.id && old.id !== onScreen) sessions.delete(old.id);
  }
  send({ shared: true, sessions: entries });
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

function quietly(work: () => void): void {
  try {
    work();
  } catch {
    sent = ""; // the next poll tries again
  }
}

export default {
  id: "reconciler",
  setup(ctx: Context): () => void {
    const poll = () => quietly(() => report(ctx));
    const stopListening = ctx.data.listen(({ details }) => quietly(() => receive(ctx, details)));
    const timer = setInterval(poll, pollMilliseconds).unref();
    poll();
    // It ends in the same way at a signal and at a quit. With no listener of its own, one of ours would keep it alive.
    const terminated = () => quietly(() => send({ hung_up: true }));
    if (process.listenerCount("SIGTERM") > 0) process.prependOnceListener("SIGTERM", terminated);
    return () => {
      process.removeListener("SIGTERM", terminated);
      clearInterval(timer);
      stopListening();
      quietly(() => hasTerminal() || send({ hung_up: true }));
    };
  },
};
