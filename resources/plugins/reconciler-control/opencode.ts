// @reconciler-version 2
// What the control plugins for OpenCode 1, OpenCode 2 and Kilo share.
// reconciler rewrites this file. To remove it, set `enabled = false` under [control] in its config.

/** What a typed prompt would run with. */
export interface Choice {
  agent: string;
  providerID: string;
  modelID: string;
  variant?: string | undefined;
}

interface Local {
  agent: { current(): { id?: string; name: string } | undefined };
  model: {
    current(): { providerID: string; modelID: string } | undefined;
    variant: { current(): string | undefined };
  };
}

/** Solid's record of a component, which holds the values of the contexts around it. */
export type Owner = { context: Record<symbol, unknown> | null } | null;

/**
 * The terminal keeps these to itself until a prompt is typed, and its plugin API does not give the mode.
 * So they are read from the context of a component of ours. If that changes, no prompt is sent.
 */
export function readChoice(owner: Owner): Choice | undefined {
  const context = owner?.context ?? {};
  const values = Object.getOwnPropertySymbols(context).map((key) => context[key] as Partial<Local> | undefined);
  const local = values.find((value) => value?.agent?.current && value.model?.variant?.current) as Local | undefined;
  const [agent, model] = [local?.agent.current(), local?.model.current()];
  if (!local || !agent || !model) return undefined;
  const { providerID, modelID } = model;
  return { agent: agent.id ?? agent.name, providerID, modelID, variant: local.model.variant.current() };
}

/** Adds what a request says to the arguments of its call. Neither hides a value of the other. */
export function withDetails(input: object | undefined, details: object): object {
  const all: Record<string, unknown> = { ...input };
  for (const [name, value] of Object.entries(details)) {
    let key = name;
    while (Object.hasOwn(all, key) && JSON.stringify(all[key]) !== JSON.stringify(value)) key = `request_${key}`;
    all[key] = value;
  }
  return all;
}

export const deniesAll = "that would also deny its other open requests";
export const showsAnother = "its terminal shows another conversation";
export const offScreen = "What follows may not be on any screen: no terminal says that it shows this conversation.";
export const choiceIsUnknown = "the mode and the model of its terminal cannot be read";
