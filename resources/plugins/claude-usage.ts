// @reconciler-version 1
// Tells reconciler this Claude Code session's model, context, cost and quota: numbers, never any text.
// It changes nothing in the session, and takes no orders.
// reconciler rewrites this file. To remove it, run `reconciler uninstall claude`.

interface Measurement {
  context: { tokens?: number; breakdown?: { totalTokens: number; rawMaxTokens: number } };
  rateLimits?: { kind: string; percentUsed: number; resetsAt?: string }[];
  cost?: { usd: number };
}

/** The parts of Claude's `$` that are used. */
interface Engine {
  env: { get(name: string): Promise<string | undefined> };
  process: { run(argv: string[], options: { stdin: string }): Promise<unknown> };
  session: {
    id(): Promise<string>;
    model(): Promise<string>;
    usage(options?: { breakdown: "summary" }): Promise<Measurement>;
  };
}

interface Event {
  changed?: string[];
}
type On = (name: string, hook: ($: Engine, e: Event, next: (e: Event) => Promise<object>) => Promise<object>) => void;

/**
 * What the status line and /context take for 100%: the window of automatic compaction, which can be
 * much smaller than the model's. Only a breakdown has it. The "summary" kind makes no request.
 */
let full: { model: string; tokens: number | undefined } | undefined;
let sent = "";
/** Reports go one at a time, so that they arrive in order. Claude waits for none of them. */
let queue: Promise<void> = Promise.resolve();

export function register(on: On): void {
  on("session.measure", ($, e, next) => {
    queue = queue.then(() => report($, e.changed?.includes("rateLimits") ?? false)).catch(() => {});
    return next(e);
  });
  // No measurement comes before the end of the first turn, or after /compact.
  on("session.state", ($, e, next) => {
    queue = queue
      .then(() => {
        full = undefined; // it can change between turns, and during one
        return report($, false);
      })
      .catch(() => {});
    return next(e);
  });
}

async function report($: Engine, withQuotas: boolean): Promise<void> {
  const model = await $.session.model();
  let measured = await $.session.usage();
  if (full?.model !== model || measured.context.tokens === undefined) {
    measured = await $.session.usage({ breakdown: "summary" });
    full = { model, tokens: measured.context.breakdown?.rawMaxTokens };
  }
  const stdin = JSON.stringify({
    version: 1,
    session_id: await $.session.id(),
    model,
    context_tokens: measured.context.tokens ?? measured.context.breakdown?.totalTokens,
    context_window: full.tokens,
    cost_usd: measured.cost?.usd,
    quotas: measured.rateLimits?.map((q) => ({ kind: q.kind, used_percent: q.percentUsed, resets_at: q.resetsAt })),
    quotas_changed: withQuotas,
  });
  if (stdin === sent) return;
  sent = stdin;
  await $.process.run([`${await $.env.get("HOME")}/.local/share/reconciler/hook`, "claude", "usage"], { stdin });
}
