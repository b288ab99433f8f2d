// @reconciler-version 6
// Tells reconciler what this agent is doing: ids, folders, states, counts, some flags and its name, never other text.
// reconciler rewrites this file. To remove it, run `reconciler uninstall pi`.

import { spawn } from "node:child_process";
import { closeSync, existsSync, openSync } from "node:fs";
import { homedir } from "node:os";
import { resolve } from "node:path";

/** The parts of Pi's events that are read. Any of them can be missing. */
interface HostEvent {
  kind?: string;
  aborted?: boolean;
  messages?: { role?: string; stopReason?: string }[];
}

interface Context {
  cwd: string;
  model?: { id?: string };
  isIdle(): boolean;
  /** The figures are null after a compaction, until the next reply. */
  getContextUsage?(): { tokens: number | null; percent: number | null } | undefined;
  sessionManager: {
    getSessionId(): string;
    getSessionName?(): string | undefined;
    getSessionFile?(): string | undefined;
  };
}

interface Host {
  on(name: string, handler: (event: HostEvent, context: Context) => void): void;
}

interface Status {
  state: "needs_input" | "working" | "idle";
  waiting_for?: "permission" | "question" | "dialog" | undefined;
  last_turn?: "completed" | "interrupted" | "failed" | undefined;
}

interface Usage {
  model: string | undefined;
  context_tokens?: number;
  context_percent?: number;
}

/** How often, after `agent_end`, to ask whether the run is over. Pi before 0.80.4 has no `agent_settled`. */
const settleMillis = 250;

/** How long Pi may take to exit after SIGTERM. */
const exitMillis = 5000;

/** More than reconciler shows of a name. The report must fit in an environment variable. */
const nameLength = 256;

/** The flags that a resume passes again, as the catalogue lists them. Pi hides its command line. */
const switches = "--no-tools -nt --no-builtin-tools -nbt --no-extensions -ne --no-mcp --no-skills -ns".split(" ");
switches.push(..."--no-context-files -nc --no-approve -na --offline".split(" "));
const valueFlags = "--tools -t --exclude-tools -xt --extension -e --skill --session-dir --agent-dir".split(" ");

function flagsToResumeWith(argv: string[]): string[] {
  const flags = argv.includes("--") ? argv.slice(0, argv.indexOf("--")) : argv;
  return flags.filter(
    (arg, i) =>
      switches.includes(arg) || valueFlags.includes(arg.split("=")[0] ?? "") || valueFlags.includes(flags[i - 1] ?? ""),
  );
}

export default function (pi: Host): void {
  const args = flagsToResumeWith(process.argv.slice(2));
  let id = "";
  let dir = "";
  let transcript: string | undefined;
  let terminatedAt = 0;
  let sessionName: string | undefined;
  let running = false;
  let compacting = false;
  let dialog: string | undefined;
  let stopReason: string | undefined;
  let lastTurn: Status["last_turn"];
  let usage: Usage | undefined;
  let fallback: NodeJS.Timeout | undefined;

  function status(): Status {
    if (dialog !== undefined && running) return { state: "needs_input", waiting_for: waitOf(dialog) };
    // Outside a run, a custom screen is as likely to be a display that waits for nothing.
    if (dialog !== undefined && dialog !== "custom") return { state: "needs_input", waiting_for: "dialog" };
    return running || compacting ? { state: "working" } : { state: "idle", last_turn: lastTurn };
  }

  function update(change: () => void): void {
    try {
      change();
      if (id && Date.now() - terminatedAt > exitMillis) {
        send({ args, transcript, sessions: [{ id, dir, name: sessionName, usage, ...status() }] });
      }
    } catch {
      sent = ""; // the next event tries again
    }
  }

  // Pi awaits handlers, and takes what some of them return as a verdict.
  function on(name: string, change: (event: HostEvent, context: Context) => void): void {
    pi.on(name, (event, context) =>
      update(() => {
        change(event, context);
        usage = measure(context) ?? usage;
        sessionName = context.sessionManager.getSessionName?.()?.slice(0, nameLength);
      }),
    );
  }

  function settle(aborted: boolean | undefined): void {
    clearInterval(fallback);
    running = compacting = false;
    if (aborted || stopReason === "aborted") lastTurn = "interrupted";
    else lastTurn = stopReason === "error" ? "failed" : "completed";
  }

  // Pi aborts its turn on SIGTERM as it does on a quit. That goes unreported, so that the turn reads as died.
  function onTerminate(): void {
    update(() => send({ hung_up: true }));
    terminatedAt = Date.now();
    if (process.listenerCount("SIGTERM") === 0) process.kill(process.pid, "SIGTERM"); // as without this listener
  }

  // Not in the factory, which also runs for --help and --list-models.
  on("session_start", (_, context) => {
    id = context.sessionManager.getSessionId();
    dir = context.cwd;
    const file = context.sessionManager.getSessionFile?.();
    transcript = file && resolve(file);
    running = compacting = false;
    dialog = lastTurn = undefined;
  });
  pi.on("session_shutdown", () => {
    process.off("SIGTERM", onTerminate);
    clearInterval(fallback);
    update(() => hasTerminal() || send({ hung_up: true }));
  });
  on("agent_start", () => {
    clearInterval(fallback);
    process.off("SIGTERM", onTerminate).prependOnceListener("SIGTERM", onTerminate);
    running = true;
    stopReason = undefined;
  });
  // This ends one attempt. A retry may follow.
  on("agent_end", (event, context) => {
    stopReason = event.messages?.findLast((message) => message.role === "assistant")?.stopReason;
    clearInterval(fallback);
    fallback = setInterval(() => update(() => context.isIdle() && settle(false)), settleMillis).unref();
  });
  // These change only the name or the usage.
  on("session_info_changed", () => {});
  on("turn_end", () => {});
  on("model_select", () => {});
  on("agent_settled", (event) => settle(event.aborted));
  on("ui_prompt_start", (event) => (dialog = event.kind ?? "custom"));
  on("ui_prompt_end", () => {
    dialog = undefined;
  });
  on("session_before_compact", () => {
    compacting = true;
    lastTurn = undefined; // or its end would be announced as the end of a turn
  });
  on("session_compact", () => (compacting = false));
  on("session_compact_failed", () => (compacting = false));
}

/** The context as Pi's footer has it. A failure here must not cost the report its state. */
function measure(context: Context): Usage | undefined {
  try {
    const model = context.model?.id;
    const { tokens, percent } = context.getContextUsage?.() ?? {};
    if (!tokens || typeof percent !== "number") return { model };
    return { model, context_tokens: Math.round(tokens), context_percent: Math.min(Math.round(percent), 100) };
  } catch {
    return undefined;
  }
}

function waitOf(kind: string): Status["waiting_for"] {
  if (kind === "custom") return undefined;
  return kind === "confirm" ? "permission" : "question";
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

/** Pi loads this module afresh on /reload, and the numbering has to carry on. */
const numbering = globalThis as { reconcilerSequence?: number };

/** Hands the snapshot to a process of its own, so the host holds no pipe and can exit at any time. */
function send(snapshot: object): void {
  const text = JSON.stringify(snapshot);
  const launcher = `${homedir()}/.local/share/reconciler/hook`;
  if (text === sent || !existsSync(launcher)) return;
  sent = text;
  const sequence = Math.max((numbering.reconcilerSequence ?? 0) + 1, Date.now());
  numbering.reconcilerSequence = sequence;
  const body = JSON.stringify({ version: 1, pid: process.pid, sequence, ...snapshot });
  spawn("/bin/sh", ["-c", 'printf %s "$RECONCILER_REPORT" | "$0" pi report', launcher], {
    cwd: "/",
    env: { ...process.env, RECONCILER_REPORT: body },
    stdio: "ignore",
    detached: true,
  })
    .on("error", () => (sent = ""))
    .unref();
}
