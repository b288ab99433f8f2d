// @reconciler-version 1
// Tells reconciler what this agent is doing: ids, folders and states, never any text.
// reconciler rewrites this file. To remove it, run `reconciler uninstall amp`.

import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { homedir } from "node:os";

/** The parts of Amp's events that are read. */
interface HostEvent {
  thread: { id: string };
  status?: string;
}

interface Context {
  thread?: { state?: { subscribe(listener: (state: string) => void): { unsubscribe(): void } } };
}

interface Host {
  on(name: string, handler: (event: HostEvent, context: Context) => void): void;
}

interface Status {
  state: "needs_input" | "working" | "idle";
  waiting_for?: "permission";
  last_turn?: "completed" | "interrupted" | "failed";
}

const maxIdle = 100;

export default function (amp: Host): void {
  /** In the order in which their turns began or ended. */
  const threads = new Map<string, Status>();
  const subscriptions = new Map<string, { unsubscribe(): void } | undefined>();

  function set(id: string, status: Status): void {
    threads.delete(id);
    threads.set(id, status);
    const idle = [...threads].filter(([, { state }]) => state === "idle");
    for (const [old] of idle.slice(0, -maxIdle)) threads.delete(old);
    // The plugin's process need not run in the terminal's folder.
    const dir = process.env.PWD ?? process.cwd();
    send([...threads].map(([id, status]) => ({ id, dir, ...status })));
  }

  // Amp takes what a handler returns as an instruction.
  function on(name: string, change: (id: string, event: HostEvent, context: Context) => void): void {
    amp.on(name, (event, context) => {
      try {
        change(event.thread.id, event, context);
      } catch {
        // The next event reports everything again.
      }
    });
  }

  on("session.start", (id) => threads.has(id) || set(id, { state: "idle" }));
  on("agent.start", (id, _, context) => {
    set(id, { state: "working" });
    subscriptions.get(id)?.unsubscribe();
    // No event tells of a wait for approval.
    const subscription = context.thread?.state?.subscribe((state) => {
      if (state === "awaiting-approval") set(id, { state: "needs_input", waiting_for: "permission" });
      else if (state === "running" && threads.get(id)?.state === "needs_input") set(id, { state: "working" });
    });
    subscriptions.set(id, subscription);
  });
  on("agent.end", (id, { status }) => {
    set(id, {
      state: "idle",
      last_turn: status === "cancelled" ? "interrupted" : status === "error" ? "failed" : "completed",
    });
    subscriptions.get(id)?.unsubscribe();
    subscriptions.delete(id);
  });
}

let sequence = 0;

/** Hands the sessions to a process of its own, so the host holds no pipe and can exit at any time. */
function send(sessions: object[]): void {
  const launcher = `${homedir()}/.local/share/reconciler/hook`;
  if (!existsSync(launcher)) return;
  sequence = Math.max(sequence + 1, Date.now());
  const body = JSON.stringify({ version: 1, pid: process.pid, sequence, sessions });
  spawn("/bin/sh", ["-c", 'printf %s "$RECONCILER_REPORT" | "$0" amp report', launcher], {
    cwd: "/",
    env: { ...process.env, RECONCILER_REPORT: body },
    stdio: "ignore",
    detached: true,
  })
    .on("error", () => {})
    .unref();
}
