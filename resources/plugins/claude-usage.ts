// @reconciler-version 3
// Tells reconciler this Claude Code session's model, context and quota: numbers, never any text.
// It changes nothing in the session, and takes no orders.
// reconciler rewrites this file. To remove it, run `reconciler uninstall claude`.

interface Measurement {
  context: { tokens?: number; breakdown?: { totalTokens: number; rawMaxTokens: number } };
  rateLimits?: { kind: string; percentUsed: number; resetsAt?: string }[];
}

/** The parts of Claude's `$` that are used. */
interface Engine {
  clock: { sleep(millis: number): Promise<void> };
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
  status?: string;
}
type On = (name: string, hook: ($: Engine, e: Event, next: (e: Event) => Promise<object>) => Promise<object>) => void;

/**
 * What the status line and /context take for 100%: the window of automatic compaction, which can be
 * much smaller than the model's. Only a breakdown has it. The "summary" kind makes no request.
 */
let full: { model: string; tokens: number | undefined } | undefined;
let sent = "";
let busy = false;
let polling = false;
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
    busy = e.status !== "idle";
    if (busy && !polling) poll($).catch(() => {});
    return next(e);
  });
}

/** No measurement comes during a turn either. A report is sent only when a figure has changed. */
async function poll($: Engine): Promise<void> {
  polling = true;
  try {
    while (busy) {
      await $.clock.sleep(1000);
      queue = queue.then(() => report($, false)).catch(() => {});
      await queue;
    }
  } finally {
    polling = false;
  }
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
    quotas: measured.rateLimits?.map((q) => ({ kind: q.kind, used_percent: q.percentUsed, resets_at: q.resetsAt })),
    quotas_changed: withQuotas,
  });
  if (stdin === sent) return;
  sent = stdin;
  await $.process.run([`${await $.env.get("HOME")}/.local/share/reconciler/hook`, "claude", "usage"], { stdin });
}
