// @reconciler-version 3
// Lets `reconciler answer`, `send` and `interrupt` reach this OpenCode 1 or Kilo.
// reconciler rewrites this file. To remove it, set `enabled = false` under [control] in its config.

import { confirm, startBridge } from "./reconciler-control/bridge.ts";
import { choiceIsUnknown, deniesAll, offScreen, showsAnother, withDetails } from "./reconciler-control/opencode.ts";
import type { Decision, OpenRequest, Order, Result } from "./reconciler-control/protocol.ts";
import type { Screen } from "./reconciler-control/screen.ts";

const tool = "__RECONCILER_TOOL__";

type Route = (call: { url: string; body?: object }) => Promise<{ data?: unknown; response: { status: number } }>;
/** The plugin's client lacks methods for several routes, so all go through its HTTP client. */
type Client = { _client: { get: Route; post: Route } };

interface Pending {
  id: string;
  sessionID: string;
  permission?: string;
  patterns?: string[];
  metadata?: Record<string, unknown>;
  questions?: unknown[];
  tool?: { messageID: string; callID: string };
}

interface Session {
  id: string;
  parentID?: string;
  title?: string;
  directory: string;
}

interface Message {
  info: { role: string; time: { created: number }; error?: { name: string; data?: { message?: string } } };
  parts: {
    type: string;
    text?: string;
    synthetic?: boolean;
    callID?: string;
    state?: { status: string; input: object };
  }[];
}

/** The host loads this module once, and calls `server` for each folder that it opens. */
const clients = new Map<string, Client>();
let started = false;
/** What waits for a terminal's answer, by the id of the question. */
const asking = new Map<string, (screen: Screen) => void>();
const screenMillis = 3000;

class Host {
  readonly client: Client;

  constructor(client: Client) {
    this.client = client;
  }

  async get<T>(url: string): Promise<T> {
    const { data, response } = await this.client._client.get({ url });
    if (response.status >= 300) throw new Error(`GET ${url} gave status ${response.status}`);
    return data as T;
  }

  async post<T>(url: string, body: object = {}): Promise<T> {
    const { data, response } = await this.client._client.post({ url, body });
    if (response.status === 404 && /^\/(permission|question)\//.test(url)) throw new Error("stale");
    if (response.status >= 300) throw new Error(`POST ${url} gave status ${response.status}`);
    return data as T;
  }

  async isWithin(id: string | undefined, root: string): Promise<boolean> {
    if (id === undefined || id === root) return id === root;
    return await this.isWithin((await this.get<Session>(`/session/${id}`)).parentID, root);
  }

  /** The sessions at work, among a session and its subagents. */
  async busy(root: string): Promise<string[]> {
    const busy: string[] = [];
    for (const [id, { type }] of Object.entries(await this.get<Record<string, { type: string }>>("/session/status"))) {
      if (type !== "idle" && (await this.isWithin(id, root))) busy.push(id);
    }
    return busy;
  }

  /** A request stays listed after its turn is aborted, though nothing waits for it. */
  async pending(root: string): Promise<Pending[]> {
    const busy = await this.busy(root);
    const lists = await Promise.all([this.get<Pending[]>("/permission"), this.get<Pending[]>("/question")]);
    return lists.flat().filter((request) => busy.includes(request.sessionID));
  }

  async lastMessage(session: string, role: string): Promise<Message | undefined> {
    const find = async (query: string): Promise<Message | undefined> =>
      (await this.get<Message[]>(`/session/${session}/message${query}`)).findLast((m) => m.info.role === role);
    return (await find("?limit=4")) ?? (await find(""));
  }

  /** Asks the terminals what they show. It takes this process's own, or one that shows the session. */
  async screen({ session, deadline }: Order): Promise<Screen | undefined> {
    const id = crypto.randomUUID();
    const answered = new Promise<Screen | undefined>((resolve) => {
      asking.set(id, (screen) => {
        if (screen.pid === process.pid || (session && screen.session === session)) resolve(screen);
      });
      setTimeout(() => resolve(undefined), Math.min(screenMillis, (deadline - Date.now()) / 2)).unref();
    }).finally(() => asking.delete(id));
    await this.post("/tui/publish", { type: "tui.command.execute", properties: { command: `reconciler.ask ${id}` } });
    return await answered;
  }
}

async function describe(host: Host, request: Pending, open: Pending[]): Promise<OpenRequest> {
  const { id, sessionID, questions, permission = "", patterns, metadata, tool: call } = request;
  if (questions) return { id, kind: "question", tool: "question", input: { questions } };
  // The arguments are only in the tool call, which may be stored a moment after it asks.
  const message = call && (await host.get<Message>(`/session/${sessionID}/message/${call.messageID}`));
  const state = message?.parts.find((part) => part.callID === call?.callID)?.state;
  const isWhole = !call || (state !== undefined && state.status !== "pending");
  // A command's patterns only repeat its parts.
  const details = typeof metadata?.command === "string" && permission === "bash" ? metadata : { patterns, ...metadata };
  // Kilo ignores an approval of these unless it comes from its own dialog.
  const needsKeyboard = metadata?.skillShell === true || metadata?.sandboxEscalation === true;
  return {
    id: isWhole ? id : "",
    kind: "permission",
    tool: permission,
    input: withDetails(state?.input, details),
    dir: (await host.get<Session>(`/session/${sessionID}`)).directory,
    cannot_approve: needsKeyboard ? "only its own keyboard may allow this" : undefined,
    cannot_deny: deniesOthers(request, open) ? deniesAll : undefined,
  };
}

function deniesOthers(request: Pending, open: Pending[]): boolean {
  const permissions = open.filter(({ sessionID, questions }) => sessionID === request.sessionID && !questions);
  return !request.questions && permissions.length > 1;
}

/** A terminal has one row, which after /new still names the session of its latest turn. */
async function whyNoPrompt(host: Host, session: string | undefined, screen?: Screen): Promise<string | undefined> {
  if (!screen) return "no terminal says that it shows this conversation";
  if (!screen.choice) return choiceIsUnknown;
  if (screen.session === session) return undefined;
  if (session && (await host.busy(session)).length > 0) return showsAnother;
  if (!screen.session) return undefined;
  const isSubagent = (await host.get<Session>(`/session/${screen.session}`)).parentID !== undefined;
  const isAnotherRow = (await host.busy(screen.session)).length > 0;
  return isSubagent || isAnotherRow ? showsAnother : undefined;
}

async function look(host: Host, order: Order): Promise<Result> {
  const named = order.session;
  const open = named ? await host.pending(named) : [];
  const requests = await Promise.all(open.map((request) => describe(host, request, open)));
  const screen = await host.screen(order);
  if (named && open.length > 0 && !(await host.isWithin(screen?.session, named))) {
    for (const request of requests) request.note = offScreen;
  }
  const refuses = { send: open.length === 0 ? await whyNoPrompt(host, named, screen) : undefined };
  // What is shown is the conversation that a prompt would join.
  const session = screen && open.length === 0 && !refuses.send ? screen.session : named;
  if (!session) return { refuses };
  const { title } = await host.get<Session>(`/session/${session}`);
  const { parts = [], info } = (await host.lastMessage(session, "assistant")) ?? {};
  const error = info?.error?.name === "MessageAbortedError" ? undefined : info?.error;
  return {
    requests,
    refuses,
    reply: parts.flatMap((part) => (part.type === "text" && !part.synthetic ? [part.text] : [])).join("\n\n"),
    turn_error: error?.data?.message ?? error?.name,
    title: title?.startsWith("New session - ") ? undefined : title,
  };
}

/** The host answers 404 to all but the first answer. */
async function answer(host: Host, request: Pending, decision: Decision): Promise<void> {
  if (!request.questions) {
    // With no message, a rejection would also end the turn.
    const message = decision.message ?? "The user denied this request.";
    await host.post(
      `/permission/${request.id}/reply`,
      decision.approve ? { reply: "once" } : { reply: "reject", message },
    );
  } else if (decision.approve) {
    await host.post(`/question/${request.id}/reply`, { answers: decision.answers });
  } else {
    await host.post(`/question/${request.id}/reject`);
  }
}

/** It does not use the input box, which would submit the user's draft too. */
async function send(host: Host, order: Order & { op: "send" }): Promise<Result> {
  const screen = await host.screen(order);
  const refusal = await whyNoPrompt(host, order.session, screen);
  if (refusal || !screen?.choice) return { error: refusal ?? choiceIsUnknown };
  const session = screen.session ?? (await host.post<Session>("/session")).id;
  if (!screen.session) await host.post("/tui/select-session", { sessionID: session });
  if ((await host.pending(session)).length > 0) return { error: "request-open" };
  const { agent, providerID, modelID, variant } = screen.choice;
  const began = Date.now();
  await host.post(`/session/${session}/prompt_async`, {
    agent,
    model: { providerID, modelID },
    variant,
    parts: [{ type: "text", text: order.text }],
  });
  const since = async (role: string): Promise<boolean> =>
    ((await host.lastMessage(session, role))?.info.time.created ?? 0) >= began;
  return await confirm(
    order,
    async () => (await since("user")) && ((await host.busy(session)).length > 0 || (await since("assistant"))),
  );
}

/** An abort would leave a dead dialog open, so the requests are rejected first. */
async function interrupt(host: Host, order: Order, session: string): Promise<Result> {
  const busy = await host.busy(session);
  if (busy.length === 0) return { error: "no-turn" };
  for (const { id, questions } of await host.pending(session)) {
    const rejected = questions
      ? host.post(`/question/${id}/reject`)
      : host.post(`/permission/${id}/reply`, { reply: "reject" });
    await rejected.catch(() => {}); // one rejection settles all of a session's permissions
  }
  for (const id of busy) await host.post(`/session/${id}/abort`);
  return await confirm(order, async () => (await host.busy(session)).length === 0);
}

async function carryOut(order: Order): Promise<Result> {
  const client = clients.get(order.dir ?? "") ?? (clients.size === 1 ? [...clients.values()][0] : undefined);
  if (!client) return { error: "it does not have that folder open" };
  const [host, session] = [new Host(client), order.session];
  switch (order.op) {
    case "look":
      return await look(host, order);
    case "answer": {
      const open = await host.pending(session ?? "");
      const request = open.find(({ id }) => id === order.decision.request);
      if (!request) return { error: "stale" };
      if (!order.decision.approve && deniesOthers(request, open)) return { error: deniesAll };
      if (request.questions && order.decision.message)
        return { error: "it takes no message with a dismissed question" };
      await answer(host, request, order.decision);
      return {};
    }
    case "send":
      return await send(host, order);
    case "interrupt":
      return await interrupt(host, order, session ?? "");
  }
}

export default {
  id: "reconciler-control",
  async server(input: { directory: string; client: Client }) {
    clients.set(input.directory, input.client);
    if (!started) startBridge(tool, carryOut);
    started = true;
    return {
      event: async ({ event }: { event: { type: string; properties?: { command?: string } } }) => {
        const answer =
          event.type === "tui.command.execute" && event.properties?.command?.match(/^reconciler\.screen (.*)/);
        if (!answer) return;
        try {
          const screen: Screen = JSON.parse(answer[1] ?? "");
          asking.get(screen.asked)?.(screen);
        } catch {
          // The host would print the error.
        }
      },
      dispose: async () => {
        if (clients.get(input.directory) === input.client) clients.delete(input.directory);
      },
    };
  },
  /** OpenCode 2 calls this in place of `server`, and reports a plugin without it. tui.ts serves that version. */
  setup() {},
};
