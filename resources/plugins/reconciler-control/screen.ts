// @reconciler-version 1
// Tells reconciler's control plugin what this OpenCode 1 or Kilo terminal shows. That plugin runs in the
// server, which may be another process, so the two talk through events that name no real command.
// reconciler rewrites this file. To remove it, set `enabled = false` under [control] in its config.

import { getOwner } from "solid-js";
import { type Choice, type Owner, readChoice } from "./opencode.ts";

export interface Screen {
  /** The id of the question that this answers. */
  asked: string;
  pid: number;
  /** Absent on the home screen. */
  session?: string | undefined;
  choice?: Choice | undefined;
}

interface Api {
  route: { current: { name: string; params?: { sessionID?: string } } };
  slots: { register(plugin: { slots: { app(): null } }): void };
  event: { on(type: string, handler: (event: { properties: { command: string } }) => void): void };
  client: { tui: { publish(input: { body: object }): Promise<unknown> } };
}

export default {
  id: "reconciler-control-screen",
  async tui(api: Api): Promise<void> {
    let owner: Owner = null;
    const app = (): null => {
      owner = getOwner();
      return null;
    };
    api.slots.register({ slots: { app } });
    api.event.on("tui.command.execute", ({ properties }) => {
      const [name, asked] = properties.command.split(" ");
      if (name !== "reconciler.ask" || !asked) return;
      try {
        const session = api.route.current.params?.sessionID;
        const screen: Screen = { asked, pid: process.pid, session, choice: readChoice(owner) };
        const command = `reconciler.screen ${JSON.stringify(screen)}`;
        api.client.tui.publish({ body: { type: "tui.command.execute", properties: { command } } }).catch(() => {});
      } catch {
        // With no answer, no prompt is sent.
      }
    });
  },
};
