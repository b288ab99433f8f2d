package scan

import (
	"strings"
	"testing"

	"reconciler/resources/catalogue"
)

// judge takes a process's name and its command line, in which ␣ stands for a space within a word.
func judge(name, commandLine string) string {
	argv := strings.Fields(commandLine)
	for i := range argv {
		argv[i] = strings.ReplaceAll(argv[i], "␣", " ")
	}
	tool, args := parseCommand(name, argv)
	if tool == nil || !mayBeTool(name) {
		return "none"
	}
	return tool.Name + map[catalogue.Role]string{catalogue.Management: " management", catalogue.Server: " server", catalogue.Viewer: " viewer"}[RoleOf(tool.Process, args)]
}

func TestRecognise(t *testing.T) {
	for _, c := range []struct{ name, commandLine, want string }{
		{"claude", "claude --permission-mode default", "claude"},
		{"claude", "claude update␣the␣docs", "claude"},
		{"claude", "claude update=now", "claude"},
		{"claude", "claude -p doctor", "claude"},
		{"claude", "claude --model opus -- --help", "claude"},
		{"claude", "claude --model opus mcp list", "claude management"},
		{"claude", "claude --resume --bg", "claude management"},
		{"claude", "claude purge", "claude management"},
		{"claude", "claude attach 1a2b", "claude server"},
		{"claude.exe", "/lib/node_modules/@anthropic-ai/claude-code/bin/claude.exe daemon run", "claude server"},
		{"claude.exe", "claude␣bg-spare --bg-spare /tmp/x.sock", "claude server"},
		{"claude.exe", "rg --files", "none"},
		{"2.1.358", "claude", "claude"},
		{"2.1.121", "/u/.local/share/claude/versions/2.1.121 --resume", "claude"},
		{"2.1.121", "/u/.local/share/claude/versions/2.1.121 daemon run", "claude server"},
		{"2.1.121", "/opt/other/versions/2.1.121", "none"},
		{"2.1.121", "rg --files", "none"},
		{"claude", "", "claude"},

		{"codex-aarch64-ap", "codex resume", "codex"},
		{"codex-aarch64-ap", "/Caskroom/codex/codex-aarch64-apple-darwin app-server", "codex server"},
		{"codex-x86_64-un", "./codex-x86_64-unknown-linux-musl", "codex"},
		{"codex-x86_64-un", "codex-linux-sandbox ls", "none"},
		{"grok-1.0.41", "/u/.grok/bin/grok-1.0.41", "grok"},
		{"grok-macos-aarch", "grok", "grok"},
		{"grok-0.2.112-mac", "/u/.grok/bin/agent login", "grok management"},
		{"grok-linux-x86_", "/u/.grok/downloads/grok-linux-x86_64", "grok"},
		{"node", "/u/.local/bin/agent --use-system-ca /u/.local/share/cursor-agent/versions/2026.07.23-abc/index.js", "cursor"},
		{"node", "/u/node /u/.local/share/cursor-agent/versions/2026.07.23-abc/index.js worker-server", "cursor server"},
		{"node", "agent /opt/other/versions/1.2.3/index.js", "none"},
		{"agent", "agent run", "none"},
		{"pi-3.14", "pi-3.14", "none"},

		{"node", "node /usr/bin/codex resume", "codex"},
		{"node", "node /p/node_modules/.bin/../@openai/codex/bin/codex.js", "codex"},
		{"codex", "/vendor/bin/codex -c model=o exec login", "codex"},
		{"codex", "codex app-server --listen unix://", "codex server"},
		{"codex", "codex --remote=ws://box", "codex server"},
		{"codex", "apply_patch", "none"},

		{"opencode", "opencode ../app", "opencode"},
		{"opencode.exe", "opencode.exe run serve", "opencode"},
		{"opencode2", "opencode2 --server http://127.0.0.1:4096 run hello", "opencode"},
		{"opencode", "opencode api", "opencode"},
		{"opencode", "opencode api --continue", "opencode"},
		{"opencode", "opencode service restart", "opencode management"},
		{"opencode.exe", "opencode.exe serve --service", "opencode server"},
		{"opencode", "opencode attach http://127.0.0.1:4096", "opencode viewer"},
		{"kilo", "kilo --log-level INFO serve", "kilo server"},
		{"kilo", "kilo pr", "kilo management"},
		{".mimocode", "/lib/.mimocode", "mimocode"},

		{"node-MainThread", "/bin/node --max-old-space-size=8000 /bin/gemini", "gemini"},
		{"node", "node /bin/gemini extension list", "gemini management"},
		{"node", "node /bin/gemini --acp", "gemini server"},
		{"node", "node -r ./claude /bin/qwen -p review", "qwen"},
		{"MainThread", "/lib/copilot-linux-x64/copilot", "copilot"},
		{"node", "/bin/cursor-agent --use-system-ca /share/index.js", "cursor"},
		{"node", "/bin/cursor-agent --use-system-ca /share/index.js login", "cursor management"},
		{"pi", "pi", "pi"},
		{"kimi-code", "kimi-code", "kimi"},
		{"droid", "droid exec --input-format stream-jsonrpc", "droid server"},
		{"bun", "bun /bin/amp -x login", "amp"},

		{"aider", "/venv/bin/python3.12 /venv/bin/aider", "aider"},
		{"python3", "python3 -X utf8 -m aider", "aider"},
		{"Python", "/Python.app/Contents/MacOS/Python /bin/aider --upgrade", "aider management"},
		{"hermes", "python -m hermes_cli.main -p work chat", "hermes"},
		{"hermes", "python /bin/hermes gateway", "hermes server"},
		{"hermes", "python /bin/hermes cron list", "hermes management"},
		{"hermes", "python3 -I -c import␣sys gateway run", "hermes server"},
		{"python3", "python3 -I -c from␣hermes_cli.main␣import␣main -c notes", "hermes"},
		{"python3", "python3 -I -c runpy.run_module('hermes_cli.main') cron list", "hermes management"},
		{"python3", "python3 -I -c from␣hermes_cli.main␣import␣main --run-module run_agent", "hermes management"},
		{"python3", "python3 -c print('hermes') chat", "none"},
		{"python3", "python3 -c", "none"},
		{"Vibe CLI", "Vibe␣CLI", "vibe"},
		{"goose", "goose session", "goose"},
		{"goose", "goose postgres up", "goose management"},

		{".codex-wrapped", "/nix/store/x/bin/codex", "codex"},
		{".claude-unwrapp", "/nix/store/x/bin/.claude-unwrapped", "claude"},
		{".cursor-agent-w", "/nix/store/x/bin/.cursor-agent-wrapped", "cursor"},
		{"..aider-wrapped", "python3 /nix/store/x/bin/..aider-wrapped-wrapped", "aider"},
		{".goose-wrapped_", "goose", "goose"},
		{"node", "node /nix/store/x/lib/node_modules/@anthropic-ai/claude-code/cli.js", "claude"},

		{"vim", "vim claude", "none"},
		{"less", "less /usr/bin/codex", "none"},
		{"sudo", "sudo claude", "none"},
		{"env", "env A=1 claude", "none"},
		{"bash", "bash -lc claude", "none"},
		{"tmux: server", "tmux new claude", "none"},
		{"Claude", "/Applications/Claude.app/Contents/MacOS/Claude", "none"},
		{"claude-monitor", "claude-monitor", "none"},
		{"node", "node server.js claude", "none"},
		{"node", "node -p claude", "none"},
		{"node", "node /p/node_modules/other/cli.js", "none"},
		{"python3", "python3 pi.py", "none"},
		{"python3", "python3 -m pip install aider", "none"},
	} {
		if got := judge(c.name, c.commandLine); got != c.want {
			t.Errorf("%s, %q: got %s, want %s", c.name, c.commandLine, got, c.want)
		}
	}
}

func TestEveryToolIsKnownByItsCommandAndItsNames(t *testing.T) {
	for _, tool := range catalogue.All() {
		for _, name := range append([]string{tool.Command}, tool.Process.Names...) {
			word := strings.ReplaceAll(name, " ", "␣")
			if got := judge(name, "/bin/"+word); got != tool.Name {
				t.Errorf("%s: got %s, want %s", name, got, tool.Name)
			}
			if got := judge(name, word+" --version"); got != tool.Name+" management" {
				t.Errorf("%s --version: got %s", name, got)
			}
		}
	}
}
