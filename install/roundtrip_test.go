package install_test

import (
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"reconciler/hack/fixture"
	"reconciler/install"
	"reconciler/resources/catalogue"
)

func integrated() []*catalogue.Tool {
	return slices.DeleteFunc(catalogue.All(), func(tool *catalogue.Tool) bool { return !tool.Integrates() })
}

// filesOf lists what installing a tool writes to, within its root.
func filesOf(tool *catalogue.Tool) []string {
	files := []string{tool.Hooks.File, tool.Plugin.Enable.File}
	for _, file := range tool.Plugin.Files {
		files = append(files, file.Path)
	}
	return slices.DeleteFunc(files, func(name string) bool { return name == "" })
}

// roundTrip installs a tool, requires that a root has it and that nothing more is to do, and uninstalls.
func (m *machine) roundTrip(tool *catalogue.Tool, root string) {
	m.t.Helper()
	if install.NeedsVersion(tool) {
		m.tool(tool.Command, "9.0.0")
	}
	before := m.Tree()
	m.do(install.Install, tool.Name)
	for _, name := range filesOf(tool) {
		switch text := m.Read(filepath.Join(root, name)); {
		case !strings.Contains(text, "reconciler"):
			m.T.Fatalf("want it to name reconciler; %s holds:\n%s", name, text)
		case strings.Contains(text, catalogue.ToolPlaceholder):
			m.T.Fatalf("want the tool's name in place of its placeholder; %s holds:\n%s", name, text)
		}
	}
	m.wantNoWrite(install.Install, tool.Name)
	m.wantNoWrite(install.Pass)
	m.do(install.Uninstall, tool.Name)
	m.wantTree(before)
	m.wantNoWrite(install.Pass)
}

func TestEveryToolInstallsOnceAndLeavesNoTrace(t *testing.T) {
	for _, tool := range integrated() {
		t.Run(tool.Name, func(t *testing.T) {
			t.Parallel()
			m := newMachine(t)
			root := m.Config().NamedRoots(tool)[0]
			m.roundTrip(tool, root) // with no folder yet
			m.mkdir(root)
			m.roundTrip(tool, root)
		})
	}
}

func TestFolderOverrides(t *testing.T) {
	for _, c := range []struct{ tool, variable, within string }{
		{"claude", "CLAUDE_CONFIG_DIR", ""}, {"claude", "RECONCILER_CLAUDE_CONFIG_DIR", ""}, {"codex", "CODEX_HOME", ""},
		{"copilot", "COPILOT_HOME", ""}, {"gemini", "GEMINI_CLI_HOME", ".gemini"}, {"hermes", "HERMES_HOME", ""},
		{"kilo", "XDG_CONFIG_HOME", "kilo"}, {"mimocode", "MIMOCODE_HOME", "config"}, {"opencode", "XDG_CONFIG_HOME", "opencode"},
		{"droid", "FACTORY_HOME_OVERRIDE", ".factory"}, {"kimi", "KIMI_CODE_HOME", ""},
		{"pi", "PI_CODING_AGENT_DIR", ""}, {"qwen", "QWEN_HOME", ""}, {"vibe", "VIBE_HOME", ""},
	} {
		t.Run(c.tool+" "+c.variable, func(t *testing.T) {
			t.Parallel()
			m := newMachine(t)
			m.Env = append(m.Env, c.variable+"="+m.Path("else where"), "RECONCILER_CONFIG="+m.Write(".config/reconciler/config.toml", ""))
			root := filepath.Join("else where", c.within)
			m.mkdir(root)
			m.roundTrip(catalogue.Lookup(c.tool), root)
		})
	}
}

func pick[V any](t *rapid.T, options ...V) V { return rapid.SampledFrom(options).Draw(t, "choice") }

// settingsFor generates a settings file as a person might have left it.
func settingsFor(t *rapid.T, tool *catalogue.Tool, name string) string {
	var text string
	switch filepath.Ext(name) {
	case ".json":
		theirs := `{"hooks": [{"type": "command", "command": "say é"}]}`
		members := slices.DeleteFunc([]string{
			pick(t, "", `"model": "é\u00e9"`, `"n": 1.50`),
			pick(t, "", `"hooks": {}`, `"hooks": {"SessionEnd": [ ]}`, "\"hooks\": {\n@@\"Stop\": [\n@@@"+theirs+"\n@@],\n@@\"Other\": []\n@}"),
			pick(t, "", `"env": {"A": "// }"}`),
		}, func(member string) bool { return member == "" })
		text = "{\n@" + strings.Join(members, ",\n@") + "\n}\n"
		text = pick(t, text, strings.NewReplacer("\n", "", "@", "").Replace(text), "")
		if tool.Hooks.Comments {
			text = pick(t, "", "// mine\n") + text
		}
		text = strings.ReplaceAll(text, "@", pick(t, "  ", "    ", "\t"))
	case ".toml":
		text = pick(t, "", "# é\n") + pick(t, "", "[[hooks]]\nname = 'mine'\ntype = 'post_tool'\ncommand = 'say é' # c\n") + pick(t, "", "\n\n")
	default:
		text = pick(t, "", "# é\n", "---\n") + pick(t, "", "model: a\n") +
			pick(t, "", "plugins:\n", "plugins:\n@enabled: []\n", "plugins:\n@enabled: [a]\n", "plugins:\n@enabled:\n@- a\n", "plugins:\n@enabled:\n@@- a # c\n") +
			pick(t, "", "hooks: {}\n", "hooks:\n@Stop:\n@- name: mine\n@  command: say\n") + pick(t, "", "z: 1\n")
		text = strings.ReplaceAll(text, "@", pick(t, "  ", "    "))
	}
	text = strings.TrimSuffix(text, pick(t, "", "\n"))
	return pick(t, "", "\ufeff") + strings.ReplaceAll(text, "\n", pick(t, "\n", "\r\n"))
}

// shrinkable lets a failure in a fixture reach rapid, which then looks for a smaller case.
type shrinkable struct {
	*testing.T
	rapid *rapid.T
}

func (s shrinkable) Fatalf(format string, args ...any) { s.rapid.Fatalf(format, args...) }

func TestUninstallRestoresEveryByteLinkAndMode(t *testing.T) {
	fixture.Slow(t)
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		if err := seed.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	sharing := slices.DeleteFunc(integrated(), func(tool *catalogue.Tool) bool { return tool.Hooks.File+tool.Plugin.Enable.File == "" })
	rapid.Check(t, func(r *rapid.T) {
		m, tool := newMachine(t), sharing[rapid.IntRange(0, 1000).Draw(r, "tool")%len(sharing)]
		m.T = shrinkable{t, r}
		root, name := m.Config().NamedRoots(tool)[0], filesOf(tool)[0]
		file := filepath.Join(root, name)
		switch pick(r, "plain", "linked file", "linked folder") {
		case "linked file":
			m.link(file, m.Path("dotfiles/settings"))
			file = "dotfiles/settings"
		case "linked folder":
			m.link(root, m.Path("dotfiles"))
			file = filepath.Join("dotfiles", name)
		}
		m.must(os.Chmod(m.Write(file, settingsFor(r, tool, name)), pick[fs.FileMode](r, 0o600, 0o644, 0o660, 0o755)))
		m.roundTrip(tool, root)
	})
}
