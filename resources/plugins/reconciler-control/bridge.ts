// @reconciler-version 2
// Runs the reconciler process that listens for `answer`, `send` and `interrupt`, and takes its orders.
// reconciler rewrites this file. To remove it, set `enabled = false` under [control] in its config.

import { type ChildProcess, spawn } from "node:child_process";
import type { Socket } from "node:net";
import { homedir } from "node:os";
import { createInterface } from "node:readline";
import type { Order, Result } from "./protocol.ts";

const maxRestarts = 5;

/** Starts the bridge, and again if it is killed. It never keeps the host running. Returns what stops it. */
export function startBridge(tool: string, carryOut: (order: Order) => Promise<Result>): () => void {
  let child: ChildProcess | undefined;
  let restarts = 0;
  let stopped = false;

  async function take(line: string): Promise<void> {
    const from = child;
    const order: Order = JSON.parse(line);
    if (Date.now() > order.deadline) return;
    const result = await carryOut(order).catch((error: unknown): Result => ({ error: messageOf(error) }));
    from?.stdin?.write(`${JSON.stringify({ ...result, version: 2, number: order.number })}\n`);
  }

  function start(): void {
    if (stopped) return;
    try {
      const started = spawn(`${homedir()}/.local/share/reconciler/hook`, [tool, "control"], {
        cwd: "/",
        stdio: ["pipe", "pipe", "ignore"],
        detached: true,
      });
      child = started;
      for (const source of [started, started.stdin, started.stdout]) source.on("error", ignore);
      createInterface({ input: started.stdout }).on("line", (line) => take(line).catch(ignore));
      started.on("exit", (code) => code !== 0 && restarts++ < maxRestarts && setTimeout(start, 1000).unref());
      for (const handle of [started, started.stdin, started.stdout]) (handle as Partial<Socket>).unref?.();
    } catch {
      // The agent goes on as if this plugin were not installed.
    }
  }

  start();
  return () => {
    stopped = true;
    child?.stdin?.end();
  };
}

function ignore(): void {}

function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : JSON.stringify(error);
}

/** Waits until the agent's state confirms an order. */
export async function confirm(order: Order, holds: () => boolean | Promise<boolean>): Promise<Result> {
  while (!(await holds())) {
    if (Date.now() > order.deadline) return { error: "unconfirmed" };
    await new Promise((resolve) => setTimeout(resolve, 10).unref());
  }
  return {};
}
