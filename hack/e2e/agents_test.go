//go:build e2e

package e2e

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// An agent is how to run one real program against the scripted model, and how to read its screen.
type agent struct {
	tool    string
	command string
	// setUp writes what a first run would have asked for, trusting the folder dir, and returns the
	// environment to run in. It keeps files that are already there.
	setUp func(m *machine, dir string) []string

	ready      string // on screen once it takes a prompt
	permission string // on screen while it asks to run a command
	approveKey string // approves it; Enter unless set
	confirm    string // on screen when the answer to a question needs a second Enter
	stopKey    string // stops a turn; Escape unless set
	escAgain   string // on screen when it wants a second Esc to stop a turn
}

// with returns the agent with more on its command line.
func (a agent) with(args string) agent {
	a.command += " " + args
	return a
}

// wrapped returns the agent under `reconciler wrap`.
func (a agent) wrapped() agent {
	a.command = "reconciler wrap --tool " + a.tool + " -- " + a.command
	return a
}

// install leaves the agent as after its first run in dir, and then lets a pass add our hooks.
func (m *machine) install(a agent, dir string) {
	m.Helper()
	a.setUp(m, dir)
	m.reconciler("once")
}

// start runs the agent in a new terminal, and waits for its prompt.
func (m *machine) start(a agent, dir string) *terminal {
	m.Helper()
	term := m.terminal(dir, a.setUp(m, dir)...)
	term.shell(a.command)
	term.await(a.ready)
	return term
}

// approve answers the permission prompt. Claude ignores a key that comes just as the prompt opens.
func (t *terminal) approve(a agent) {
	t.m.Helper()
	t.await(a.permission)
	var pressed time.Time
	t.m.until(func() error {
		if !strings.Contains(t.screen(), a.permission) {
			return nil
		}
		if time.Since(pressed) > 2*time.Second {
			t.press(cmp.Or(a.approveKey, "Enter"))
			pressed = time.Now()
		}
		return fmt.Errorf("terminal %s still asks for permission", t.pane)
	})
}

// interrupt stops the one SLOW reply under way, as a person would.
func (t *terminal) interrupt(a agent) {
	t.m.Helper()
	t.press(cmp.Or(a.stopKey, "Escape"))
	if a.escAgain != "" {
		t.await(a.escAgain)
		t.press("Escape")
	}
	t.m.awaitStreams(0)
	if a.tool == "qwen" {
		t.await("Request cancelled")
		t.press("C-u") // from 0.24 on, it puts the prompt back in the input box
	}
}

// seed writes a file unless the agent or reconciler has done so already.
func (m *machine) seed(path, content string) {
	m.Helper()
	if _, err := os.Stat(path); err != nil {
		m.write(path, content)
	}
}

const madeUpKey = "made-up-key"

var claude = agent{
	tool: "claude", command: "claude --permission-mode default",
	ready: "? for shortcuts", permission: "Do you want to proceed?",
	setUp: func(m *machine, dir string) []string {
		m.write(".claude/.keep", "")
		m.seed(".claude.json", fmt.Sprintf(`{"hasCompletedOnboarding": true, "customApiKeyResponses": {"approved": [%q]},
			"projects": {%q: {"hasTrustDialogAccepted": true}}}`, madeUpKey, dir))
		return []string{
			"ANTHROPIC_BASE_URL=" + m.modelURL, "ANTHROPIC_API_KEY=" + madeUpKey,
			"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1",
		}
	},
}

// Codex's settings go in its file: given with -c, they would make it skip its daemon.
var codex = agent{
	tool: "codex", command: "codex",
	ready: "scripted default", permission: "Would you like to run",
	setUp: func(m *machine, dir string) []string {
		m.seed(".codex/app-server-daemon/settings.json", `{"updater": {"autoUpdateEnabled": false}}`)
		m.seed(".codex/config.toml", fmt.Sprintf(`model = "scripted"
model_provider = "local"
approval_policy = "on-request"
sandbox_mode = "read-only"
check_for_update_on_startup = false
suppress_unstable_features_warning = true
analytics.enabled = false

[model_providers.local]
name = "local"
base_url = "%s/v1"
experimental_bearer_token = %q

[features]
default_mode_request_user_input = true
apps = false
daemon_updates = false
plugins = false
remote_plugin = false

[projects.%q]
trust_level = "trusted"
`, m.modelURL, madeUpKey, dir))
		m.Cleanup(func() { // The daemon's socket is in /tmp, whatever TMPDIR says.
			if socket, err := os.Readlink(filepath.Join(m.home, ".codex/app-server-control/app-server-control.sock")); err == nil {
				m.run("rm", "-f", socket, socket+".lock")
			}
		})
		return nil
	},
}

var (
	opencode = openCodeFork("opencode")
	kilo     = openCodeFork("kilo")
)

// Snapshots are off because Kilo stops to ask about them when the machine is slow.
func openCodeFork(tool string) agent {
	return agent{
		tool: tool, command: tool,
		ready: "Ask anything", permission: "Permission required", escAgain: "again to interrupt",
		setUp: func(m *machine, _ string) []string {
			m.seed(filepath.Join(".config", tool, tool+".json"), fmt.Sprintf(`{
				"model": "local/scripted", "small_model": "local/scripted", "enabled_providers": ["local"],
				"autoupdate": false, "snapshot": false, "permission": {"bash": "ask"},
				"provider": {"local": {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": "%s/v1", "apiKey": %q},
					"models": {"scripted": {"tool_call": true, "limit": {"context": 200000, "output": 8000}},
						"other": {"tool_call": true, "limit": {"context": 200000, "output": 8000}}}}}}`,
				m.modelURL, madeUpKey))
			prefix := strings.ToUpper(tool)
			// With a plugin present, start-up waits for an npm install. Offline, that fails at once.
			return []string{"npm_config_offline=true", prefix + "_DISABLE_MODELS_FETCH=1", prefix + "_DISABLE_LSP_DOWNLOAD=1"}
		},
	}
}

var pi = agent{
	tool: "pi", command: "pi",
	ready: "scripted", permission: "Run this command?",
	setUp: func(m *machine, _ string) []string {
		m.seed(".pi/agent/settings.json", `{"defaultProvider": "local", "defaultModel": "scripted"}`)
		m.seed(".pi/agent/models.json", fmt.Sprintf(`{"providers": {"local":
			{"api": "openai-completions", "baseUrl": "%s/v1", "apiKey": %q, "models": [{"id": "scripted"}, {"id": "other"}]}}}`, m.modelURL, madeUpKey))
		m.seed(".pi/agent/extensions/dialogs.js", piDialogs)
		return []string{"PI_OFFLINE=1"}
	},
}

// Pi itself asks for nothing. Its users add permission prompts and questions with extensions like this.
const piDialogs = `export default (pi) => {
  pi.on("tool_call", async ({ toolName, input }, { ui }) =>
    toolName === "bash" && !(await ui.confirm("Run this command?", input.command)) ? { block: true } : undefined);
  pi.registerTool({
    name: "question", label: "Question", description: "Asks the user",
    parameters: { type: "object", properties: { questions: { type: "array" } } },
    execute: async (_id, { questions }, _signal, _update, { ui }) => {
      const choice = await ui.select(questions[0].question, questions[0].options.map(({ label }) => label));
      return { content: [{ type: "text", text: String(choice) }], details: {} };
    },
  });
};
`

var gemini = agent{
	tool: "gemini", command: "gemini",
	ready: "Type your message", permission: "Allow execution",
	setUp: func(m *machine, _ string) []string {
		m.seed(".gemini/settings.json", `{
  "security": {"auth": {"selectedType": "gemini-api-key"}},
  "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
  "privacy": {"usageStatisticsEnabled": false}
}`)
		return []string{
			"GOOGLE_GEMINI_BASE_URL=" + m.modelURL, "GEMINI_API_KEY=" + madeUpKey,
			"GEMINI_MODEL=gemini-2.5-pro", "GEMINI_CLI_TRUST_WORKSPACE=true",
		}
	},
}

var qwen = agent{
	tool: "qwen", command: "qwen",
	ready: "Type your message", permission: "Allow execution",
	setUp: func(m *machine, _ string) []string {
		m.seed(".qwen/settings.json", `{
  "tools": {"approvalMode": "default"},
  "security": {"auth": {"selectedType": "openai"}},
  "general": {"enableAutoUpdate": false},
  "privacy": {"usageStatisticsEnabled": false}
}`)
		return []string{"OPENAI_BASE_URL=" + m.modelURL + "/v1", "OPENAI_API_KEY=" + madeUpKey, "OPENAI_MODEL=scripted"}
	},
}

var copilot = agent{
	tool: "copilot", command: "copilot --allow-all-paths",
	ready: "? help", permission: "Do you want to run this command?", escAgain: "again to interrupt",
	setUp: func(m *machine, dir string) []string {
		m.seed(".copilot/config.json", fmt.Sprintf(`{"appTipShown": true, "trustedFolders": [%q]}`, dir))
		return []string{"COPILOT_PROVIDER_BASE_URL=" + m.modelURL + "/v1", "COPILOT_MODEL=scripted", "COPILOT_OFFLINE=true"}
	},
}
