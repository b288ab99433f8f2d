// @reconciler-version 3
// Lets `reconciler answer`, `send` and `interrupt` reach this OpenCode 2 terminal.
// reconciler rewrites this file. To remove it, set `enabled = false` under [control] in its config.

import { getOwner } from "solid-js";
import { confirm, startBridge } from "./bridge.ts";
import {
  type Choice,
  choiceIsUnknown,
  deniesAll,
  type Owner,
  offScreen,
  readChoice,
  showsAnother,
  withDetails,
} from "./opencode.ts";
import type { Decision, OpenRequest, Order, Result } from "./protocol.ts";

interface Permission {
  id: string;
  sessionID: string;
  action: string;
  resources: string[];
  metadata?: object;
  source?: { messageID: string; id: string };
}

interface Form {
  id: string;
  sessionID: string;
  title?: string;
  metadata?: { kind?: string };
  fields: { key: string; type: string; description?: string; options?: { value: string; label: string }[] }[];
}

interface Message {
  type: string;
  error?: { type?: string; message?: string };
  content?: { type: string; id?: string; text?: string; state?: { input?: { command?: string } } }[];
}

interface Cache<Item> {
  list(session: string): Item[] | undefined;
  invalidate(session: string): void;
  sync(session: string): Promise<unknown>;
}

interface InputBox {
  plainText: string;
  /** Marks on attachments and long pastes, whose content is not in the text. */
  extmarks: { getAll(): unknown[] };
  insertText(text: string): void;
}

type Call<Answer = unknown> = (input: object) => Promise<Answer>;

/** The parts of the terminal's context that are used. `data` is its own copy of the service's state. */
interface Context {
  renderer: { currentFocusedRenderable?: Partial<InputBox> | null };
  ui: {
    router: {
      current(): { sessionID?: string };
      navigate(route: { type: "session"; sessionID: string }): void;
    };
    slot(claim: { append: "app"; render(): null }): void;
  };
  data: {
    session: {
      get(id: string): { title?: string; agent?: string; location?: { directory: string } } | undefined;
      family(id: string): string[];
      status(id: string): string;
      message: Cache<Message>;
      permission: Cache<Permission>;
      form: Cache<Form>;
    };
  };
  client: {
    permission: { reply: Call };
    session: {
      create: Call<{ id: string }>;
      prompt: Call;
      switchAgent: Call;
      switchModel: Call;
      interrupt: Call;
      message: { get: Call<Message> };
      form: { reply: Call; cancel: Call };
    };
  };
}

/** That of a component of ours, once the terminal has drawn it. */
let owner: Owner = null;

function running(ctx: Context, root: string | undefined): string[] {
  const { session } = ctx.data;
  return root ? [...new Set([root, ...session.family(root)])].filter((id) => session.status(id) !== "idle") : [];
}

/** An interrupt leaves its request in the list, so only those of running sessions count. */
function pending(ctx: Context, root: string | undefined): (Permission | Form)[] {
  const { permission, form } = ctx.data.session;
  return running(ctx, root).flatMap((id) => [...(permission.list(id) ?? []), ...(form.list(id) ?? [])]);
}

async function describe(ctx: Context, request: Permission | Form): Promise<OpenRequest> {
  if ("fields" in request) {
    const questions = request.fields.map(({ description, options, type }) => ({
      question: description ?? request.title,
      options,
      multiple: type === "multiselect",
    }));
    // Other forms have fields of other types, such as those of an MCP server.
    const id = request.metadata?.kind === "question" ? request.id : "";
    return { id, kind: "question", tool: "question", input: { questions } };
  }
  // The request has a command only in parts. The whole of it is in the tool call.
  const { id, sessionID, action, resources, metadata, source } = request;
  const message = source && (await ctx.client.session.message.get({ sessionID, messageID: source.messageID }));
  const input = message?.content?.find((part) => part.id === source?.id)?.state?.input;
  const repeatsCommand = action === "shell" && input?.command !== undefined;
  return {
    id: source && !input ? "" : id,
    kind: "permission",
    tool: action,
    input: withDetails(input, repeatsCommand ? { ...metadata } : { resources, ...metadata }),
    dir: ctx.data.session.get(sessionID)?.location?.directory,
    cannot_deny: deniesOthers(ctx, request) ? deniesAll : undefined,
  };
}

function deniesOthers(ctx: Context, request: Permission | Form): boolean {
  return !("fields" in request) && (ctx.data.session.permission.list(request.sessionID)?.length ?? 0) > 1;
}

function whyNoPrompt(ctx: Context, session: string | undefined): string | undefined {
  if (ctx.ui.router.current().sessionID !== session) return showsAnother;
  return readChoice(owner) ? undefined : choiceIsUnknown;
}

async function look(ctx: Context, session: string): Promise<Result> {
  const last = ctx.data.session.message.list(session)?.findLast((message) => message.type === "assistant");
  const requests = await Promise.all(pending(ctx, session).map((request) => describe(ctx, request)));
  const shown = ctx.ui.router.current().sessionID ?? "";
  if (shown !== session && !ctx.data.session.family(session).includes(shown)) {
    for (const request of requests) request.note = offScreen;
  }
  return {
    requests,
    reply: last?.content?.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n\n"),
    turn_error: last?.error?.type === "aborted" ? undefined : last?.error?.message,
    title: ctx.data.session.get(session)?.title,
  };
}

/** The service refuses all but the first answer. */
async function answer(ctx: Context, request: Permission | Form, decision: Decision): Promise<void> {
  const { id, sessionID } = request;
  if (!("fields" in request)) {
    // With no message, a rejection would also end the turn.
    const denial = { decision: "reject", message: decision.message ?? "The user denied this request." };
    await ctx.client.permission.reply({
      sessionID,
      requestID: id,
      ...(decision.approve ? { decision: "once" } : denial),
    });
  } else if (decision.approve) {
    const entries = request.fields.map(({ key, type, options }, i) => {
      const values = (decision.answers?.[i] ?? []).map((text) => options?.find((o) => o.label === text)?.value ?? text);
      return [key, type === "multiselect" ? values : values[0]];
    });
    await ctx.client.session.form.reply({ sessionID, formID: id, answer: Object.fromEntries(entries) });
  } else if (decision.message) {
    throw new Error("it takes no message with a dismissed question");
  } else {
    await ctx.client.session.form.cancel({ sessionID, formID: id });
  }
}

/** Leaving the home screen discards its draft, so that is put in the new session's input box. */
async function openSession(ctx: Context, order: Order, choice: Choice): Promise<string> {
  const box = (): Partial<InputBox> | undefined => ctx.renderer.currentFocusedRenderable ?? undefined;
  if (box()?.extmarks?.getAll().length) throw new Error("opening a session would discard the attachments of its draft");
  const location = { directory: order.dir };
  const { id } = await ctx.client.session.create({ agent: choice.agent, model: modelOf(choice), location });
  const home = box();
  const draft = home?.plainText;
  ctx.ui.router.navigate({ type: "session", sessionID: id });
  if (draft) {
    await confirm(order, () => box() !== home && box()?.insertText !== undefined);
    if (!box()?.plainText) box()?.insertText?.(draft);
  }
  return id;
}

function modelOf({ modelID, providerID, variant }: Choice): object {
  return { id: modelID, providerID, variant };
}

/** Like a typed prompt, it first gives the session the mode and the model that the terminal shows. */
async function send(ctx: Context, order: Order & { op: "send" }): Promise<Result> {
  const [refusal, choice] = [whyNoPrompt(ctx, order.session), readChoice(owner)];
  if (refusal || !choice) return { error: refusal ?? choiceIsUnknown };
  const sessionID = order.session ?? (await openSession(ctx, order, choice));
  if (order.session) {
    const { agent } = choice;
    if (ctx.data.session.get(sessionID)?.agent !== agent) await ctx.client.session.switchAgent({ sessionID, agent });
    await ctx.client.session.switchModel({ sessionID, model: modelOf(choice) });
  }
  const messages = (): number => ctx.data.session.message.list(sessionID)?.length ?? 0;
  const before = messages();
  await ctx.client.session.prompt({ sessionID, text: order.text });
  return await confirm(order, () => running(ctx, sessionID).length > 0 || messages() > before + 1);
}

async function interrupt(ctx: Context, order: Order): Promise<Result> {
  const sessions = running(ctx, order.session);
  if (sessions.length === 0) return { error: "no-turn" };
  for (const sessionID of sessions) await ctx.client.session.interrupt({ sessionID });
  const result = await confirm(order, () => running(ctx, order.session).length === 0);
  // No event closes the dialog of an interrupted request.
  for (const id of sessions) {
    for (const cache of [ctx.data.session.permission, ctx.data.session.form]) {
      cache.invalidate(id);
      await cache.sync(id);
    }
  }
  return result;
}

async function carryOut(ctx: Context, order: Order): Promise<Result> {
  switch (order.op) {
    case "look": {
      const seen = order.session ? await look(ctx, order.session) : {};
      return { ...seen, refuses: { send: whyNoPrompt(ctx, order.session) } };
    }
    case "answer": {
      const request = pending(ctx, order.session).find(({ id }) => id === order.decision.request);
      if (!request) return { error: "stale" };
      if (!order.decision.approve && deniesOthers(ctx, request)) return { error: deniesAll };
      await answer(ctx, request, order.decision);
      return await confirm(order, () => !pending(ctx, order.session).some(({ id }) => id === request.id));
    }
    case "send":
      return pending(ctx, order.session).length > 0 ? { error: "request-open" } : await send(ctx, order);
    case "interrupt":
      return await interrupt(ctx, order);
  }
}

export default {
  id: "reconciler-control",
  setup(ctx: Context): () => void {
    const render = (): null => {
      owner = getOwner();
      return null;
    };
    ctx.ui.slot({ append: "app", render });
    return startBridge("__RECONCILER_TOOL__", (order) => carryOut(ctx, order));
  },
};
