// @reconciler-version 2
// Lets `reconciler send` and `interrupt` reach this Pi.
// reconciler rewrites this file. To remove it, set `enabled = false` under [control] in its config.

import { confirm, startBridge } from "./bridge.ts";
import type { Order, Result } from "./protocol.ts";

interface Context {
  hasUI: boolean;
  isIdle(): boolean;
  hasPendingMessages(): boolean;
  abort(): void;
}

interface Host {
  on(name: string, handler: (event: { kind?: string; source?: string }, context: Context) => void): void;
  sendUserMessage(text: string, options: { deliverAs: "followUp" }): void;
}

const dialogIsOpen = "a dialog is open, which only its own keyboard can close";

export default function (pi: Host): void {
  let stop: (() => void) | undefined;
  let dialog: string | undefined;
  let runs = 0;
  let sent = 0;

  async function carryOut(order: Order, context: Context): Promise<Result> {
    // Dialogs belong to other extensions, and stay open through an abort.
    const waiting = dialog !== undefined && (dialog !== "custom" || !context.isIdle());
    switch (order.op) {
      case "look":
        return { refuses: { interrupt: waiting ? dialogIsOpen : undefined } };
      case "send": {
        if (waiting) return { error: "request-open" };
        const before = { runs, sent };
        pi.sendUserMessage(order.text, { deliverAs: "followUp" });
        return await confirm(order, () => sent > before.sent && (runs > before.runs || context.hasPendingMessages()));
      }
      case "interrupt":
        if (waiting) return { error: dialogIsOpen };
        if (context.isIdle()) return { error: "no-turn" };
        context.abort();
        return await confirm(order, () => context.isIdle());
      default:
        return { error: "stale" };
    }
  }

  // Pi takes what a handler returns as a verdict, so each returns nothing.
  pi.on("session_start", (_, context) => {
    stop?.();
    stop = context.hasUI ? startBridge("pi", (order) => carryOut(order, context)) : undefined;
  });
  pi.on("session_shutdown", () => {
    stop?.();
  });
  pi.on("input", (event) => {
    if (event.source === "extension") sent++;
  });
  pi.on("agent_start", () => {
    runs++;
  });
  pi.on("ui_prompt_start", (event) => {
    dialog = event.kind ?? "custom";
  });
  pi.on("ui_prompt_end", () => {
    dialog = undefined;
  });
}
