package install_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"reconciler/hack/fixture"
	"reconciler/install"
	"reconciler/resources/catalogue"
)

func TestAnAbsentToolGetsNoFolder(t *testing.T) {
	m := newMachine(t)
	m.tool("claude", "2.1.358")
	m.wantNoWrite(install.Pass)
	m.wantNoWrite(install.Install)
}

func TestEveryRootIsCoveredAndUninstallRemembersThem(t *testing.T) {
	m := newMachine(t)
	m.Configure("[claude]\nextra_roots = [\"~/extra\"]\n")
	roots := []string{".claude", ".claude-work", "extra", "named"}
	m.mkdir(append(roots, ".claude-work/sessions", ".claude-notes")...)
	before, plain := m.Tree(), slices.Clone(m.Env)
	m.Env = append(m.Env, "CLAUDE_CONFIG_DIR="+m.Path("named"))
	m.do(install.Pass)
	for _, root := range roots {
		m.wantEvents(root+"/settings.json", "claude", minimalClaude)
	}
	if m.has(".claude-notes/settings.json") {
		t.Error("a folder that only has a similar name was taken for a root")
	}
	m.Env = plain
	m.Configure("")
	m.do(install.Uninstall)
	m.wantTree(before)

	m.program.Release = "2.0.0"
	m.wantNoWrite(install.Pass)
}

func TestTwoProfilesLinkedToOneFileGetOneEdit(t *testing.T) {
	m := newMachine(t)
	m.Write("dotfiles/claude.json", "{}\n")
	m.link(claudeSettings, "../dotfiles/claude.json")
	m.link(".claude-work/settings.json", "../dotfiles/claude.json")
	m.mkdir(".claude-work/sessions")
	before := m.Tree()
	if actions := m.do(install.Pass).Actions(); len(actions) != 2 {
		t.Errorf("want the launcher and one edit, got %+v", actions)
	}
	m.wantEvents("dotfiles/claude.json", "claude", minimalClaude)
	m.do(install.Uninstall)
	m.wantTree(before)
}

func TestTwoToolsCanShareOneFile(t *testing.T) {
	m := newMachine(t)
	m.Write(".gemini/settings.json", "{\n  \"hooks\": {}\n}\n")
	m.link(".qwen/settings.json", "../.gemini/settings.json")
	before := m.Tree()
	for _, order := range [][]string{{"gemini", "qwen"}, {"qwen", "gemini"}} {
		m.do(install.Install, "gemini", "qwen")
		m.do(install.Uninstall, order[0])
		switch {
		case m.events(".qwen/settings.json", order[0]) != "":
			t.Errorf("want none of that tool's hooks; without %s:\n%s", order[0], m.Read(".qwen/settings.json"))
		case m.events(".qwen/settings.json", order[1]) == "":
			t.Errorf("want the other tool's hooks to stay; without %s:\n%s", order[0], m.Read(".qwen/settings.json"))
		}
		m.do(install.Uninstall, order[1])
		m.wantTree(before)
	}
}

func TestOldSpellingsConvergeAndOtherHooksSurvive(t *testing.T) {
	m := newMachine(t)
	theirs := []string{"say done", "reconciler hook claude Stop && say done", "reconciler status", "/opt/not-reconciler/hook claude Stop"}
	ours := []string{
		install.Command("claude", "Stop"), install.Command("claude", "Stop"), "reconciler hook claude Stop",
		"'/old path/reconciler' hook claude Stop || true", "~/.local/share/reconciler/hook claude Stop", "${HOME}/.local/share/reconciler/hook claude Stop 2>/dev/null",
	}
	settings := func(commands []string) string {
		var handlers []fixture.Fields
		for _, command := range commands {
			handlers = append(handlers, fixture.Fields{"type": "command", "command": command})
		}
		return fixture.JSON(t, fixture.Fields{"hooks": fixture.Fields{"Stop": []any{fixture.Fields{"hooks": handlers}}}})
	}
	m.Write(claudeSettings, settings(slices.Concat(ours[:3], theirs, ours[3:])))
	m.do(install.Pass)
	m.wantEvents(claudeSettings, "claude", "Stop UserPromptSubmit PreToolUse SessionEnd")
	m.wantNoWrite(install.Pass)
	m.do(install.Uninstall)
	if got := m.Read(claudeSettings); got != settings(theirs) {
		t.Errorf("got %s", got)
	}
}

func TestUninstallKeepsWhatTheUserAddedSince(t *testing.T) {
	m := newMachine(t)
	m.mkdir(".claude", ".pi/agent")
	m.do(install.Pass)
	m.Write(claudeSettings, strings.Replace(m.Read(claudeSettings), "{", `{"model": "opus",`, 1))
	m.Write(".pi/agent/extensions/mine.ts", "")
	m.do(install.Uninstall)
	switch got := fixture.JSON(t, fixture.Decode[any](t, m.Read(claudeSettings))); {
	case got != `{"model":"opus"}`:
		t.Errorf("got %s, want only the user's model", got)
	case !m.has(".pi/agent/extensions/mine.ts"):
		t.Error("the user's own extension mine.ts is gone, want it kept")
	}
}

func TestHooksOnlyObserve(t *testing.T) {
	for _, tool := range integrated() {
		for _, event := range tool.Hooks.Events {
			if strings.HasPrefix(event.Name, "Worktree") {
				t.Errorf("%s: a %s hook replaces the agent's own logic", tool.Name, event.Name)
			}
		}
	}
}

func TestHooksFollowTheToolsVersion(t *testing.T) {
	type step struct{ version, events string }
	for tool, c := range map[string]struct {
		file  string
		steps []step
	}{
		"claude": {claudeSettings, []step{
			{"gives no version", minimalClaude},
			{"2.1.77", minimalClaude},
			{"2.1.78", minimalClaude + " StopFailure"},
			{"2.1.358", minimalClaude + " StopFailure Interrupt"},
			{"gives no version", minimalClaude + " StopFailure Interrupt"},
			{"1.0.0", minimalClaude},
		}},
		"vibe": {".vibe/hooks.toml", []step{
			{"2.8.0", ""},
			{"2.20.1", "before_tool after_tool post_agent_turn"},
			{"2.21.0", "pre_tool post_tool post_agent"},
			{"gives no version", "pre_tool post_tool post_agent"},
			{"3.1.1", "pre_tool post_tool session_start pre_agent notification session_end"},
		}},
	} {
		m := newMachine(t)
		m.Write(c.file, "")
		for _, s := range c.steps {
			m.tool(tool, s.version)
			m.do(install.Pass)
			m.wantEvents(c.file, tool, s.events)
			m.wantNoWrite(install.Pass) // and so the tool is not asked again
		}
	}
}

func TestAVersionManagersShimIsAskedInTheRealHome(t *testing.T) {
	m := newMachine(t)
	m.mkdir(".claude")
	m.Write(".version", "2.1.100\n")
	m.Write("bin/claude", "#!/bin/sh\ncat \"$HOME/.version\"\n")
	m.do(install.Pass)
	fixture.WantIn(t, m.events(claudeSettings, "claude"), "StopFailure")
}

func TestVibesBlockIsMarkedAndNeedsNoEndMarker(t *testing.T) {
	const file, mine = ".vibe/hooks.toml", "[[hooks]]\nname = \"mine\"\ncommand = \"say\"\n"
	m := newMachine(t)
	m.mkdir(".vibe")
	m.tool("vibe", "2.21.0")
	m.do(install.Pass)
	fixture.WantIn(t, m.Read(file), "Auto-installed by reconciler", `type = "pre_tool"`)
	lines := strings.SplitAfter(strings.TrimSpace(m.Read(file)), "\n")
	m.Write(file, strings.Join(lines[:len(lines)-1], "")+mine)
	m.do(install.Uninstall)
	if got := m.Read(file); got != mine {
		t.Errorf("got %q", got)
	}
}

func (m *machine) silencers(tool, root string) string {
	return fmt.Sprint(m.plan().Blockers(catalogue.Lookup(tool), m.Path(root)))
}

func TestHermesProfilesAndTheUsersRefusal(t *testing.T) {
	const refusal = "plugins:\n  disabled: [reconciler]\n"
	m := newMachine(t)
	m.Write(".hermes/config.yaml", "plugins:\n  enabled: [a]\n")
	m.mkdir(".hermes/profiles/work")
	m.Write(".hermes/profiles/quiet/config.yaml", refusal)
	before := m.Tree()
	m.do(install.Pass)
	fixture.WantIn(t, m.Read(".hermes/config.yaml"), "enabled: [a, reconciler]")
	fixture.WantIn(t, m.Read(".hermes/profiles/work/config.yaml"), "- reconciler")
	fixture.WantIn(t, m.Read(".hermes/profiles/work/plugins/reconciler/__init__.py"), "@reconciler-version")
	if got := m.Read(".hermes/profiles/quiet/config.yaml"); got != refusal {
		t.Errorf("got %q", got)
	}
	fixture.WantIn(t, m.silencers("hermes", ".hermes/profiles/quiet"), "plugins.disabled lists reconciler")
	m.wantNoWrite(install.Pass)

	m.Write(".hermes/plugins/reconciler/__pycache__/__init__.cpython-312.pyc", "")
	m.do(install.Uninstall)
	m.wantTree(before)
}

func TestAFileThatCannotBeEditedSafelyComesWithTheSnippet(t *testing.T) {
	m := newMachine(t)
	m.Write(".hermes/config.yaml", "plugins:\n- a\n")
	m.must(os.Link(m.Write(".qwen/settings.json", "{}"), m.Path("other name")))
	m.mkdir(".claude")
	fixture.WantIn(t, failures(m.try(install.Pass)),
		`~/.hermes/config.yaml:2:1: "plugins" is a list`, "plugins:\n  enabled:\n    - reconciler", "has other hard links", "qwen SessionStart")
	m.wantEvents(claudeSettings, "claude", minimalClaude)
	m.wantNoWrite(install.Pass)
}

func TestSwitchesThatSilenceHooks(t *testing.T) {
	for _, c := range []struct{ tool, version, file, text, want string }{
		{"qwen", "", ".qwen/settings.json", "\ufeff{\"disableAllHooks\": true, // c\n}", "disableAllHooks is true"},
		{"qwen", "", ".qwen/settings.json", `{"disableAllHooks": false}`, "[]"},
		{"gemini", "", ".gemini/settings.json", `{"hooksConfig": {"enabled": false}}`, "hooksConfig.enabled is false"},
		{"codex", "", ".codex/config.toml", "[features]\nhooks = false", "features.hooks is false"},
		{"vibe", "2.20.0", ".vibe/config.toml", "", "enable_experimental_hooks is not true"},
		{"vibe", "2.20.0", ".vibe/config.toml", "enable_experimental_hooks = true", "[]"},
		{"vibe", "2.21.0", ".vibe/config.toml", "", "[]"},
	} {
		m := newMachine(t)
		m.tool(c.tool, c.version)
		m.Write(c.file, c.text)
		fixture.WantIn(t, m.silencers(c.tool, "."+c.tool), c.want)
	}
}

func TestTheDownloadNoteIsForThoseWhoLackThePackage(t *testing.T) {
	m := newMachine(t)
	m.mkdir(".config/opencode", ".config/kilo/node_modules/@kilocode/plugin")
	switch notes := m.do(install.Pass).Notes(); {
	case len(notes) != 1:
		t.Errorf("got %q, want one note", notes)
	case !strings.Contains(notes[0], "downloads @opencode-ai/plugin"):
		t.Errorf("got %q, want a note about the download of @opencode-ai/plugin", notes)
	}
}

func TestOwnedFiles(t *testing.T) {
	const file = ".pi/agent/extensions/reconciler.ts"
	m := newMachine(t)
	m.mkdir(".pi/agent")
	m.do(install.Pass)
	current, newer := m.Read(file), "// @reconciler-version 9999\n"
	for held, want := range map[string]string{"// @reconciler-version 0\n": current, current + "// altered\n": current, newer: newer} {
		m.Write(file, held)
		m.do(install.Pass)
		if got := m.Read(file); got != want {
			t.Errorf("%.40q became %.40q", held, got)
		}
	}
	m.Write(file, "// mine\n")
	fixture.WantIn(t, failures(m.try(install.Install, "pi")), "is not reconciler's", "move that file away")
	m.do(install.Uninstall)
	if got := m.Read(file); got != "// mine\n" {
		t.Errorf("the user's file became %q", got)
	}
}
