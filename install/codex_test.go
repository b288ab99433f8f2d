package install_test

import (
	"fmt"
	"strings"
	"testing"

	"reconciler/hack/fixture"
	"reconciler/install"
)

const (
	codexHooks = ".codex/hooks.json"
	theirHook  = `{"type":"command","command":"say"}`
	theirGroup = `{"hooks":[` + theirHook + `]}`
)

func TestCodexIsOffUnlessSet(t *testing.T) {
	m := newMachine(t)
	m.mkdir(".codex")
	m.wantNoWrite(install.Pass)
	m.wantNoWrite(install.Install)
	m.Configure("codex-hooks = true")
	m.do(install.Pass)
	m.wantEvents(codexHooks, "codex", "PermissionRequest SessionEnd")

	synced := newMachine(t)
	synced.Write(codexHooks, m.Read(codexHooks))
	synced.wantNoWrite(install.Pass)
}

func TestCodexsTrustedHooksKeepTheirPlaces(t *testing.T) {
	m := newMachine(t)
	m.Write(codexHooks, `{"hooks":{"SessionEnd":[`+theirGroup+`]}}`)
	m.do(install.Install, "codex")
	fixture.WantIn(t, m.Read(codexHooks), `"SessionEnd":[`+theirGroup+`,{"hooks":[{"type":"command","command":"\"$HOME`)

	m.Write(codexHooks, strings.Replace(m.Read(codexHooks), `"timeout":3}]}]`, `"timeout":3}]},`+theirGroup+`]`, 1))
	notes := m.do(install.Uninstall, "codex").Notes()
	switch got := m.Read(codexHooks); {
	case got != `{"hooks":{"SessionEnd":[`+theirGroup+`,{"hooks":[]},`+theirGroup+`]}}`:
		t.Errorf("got %s, %q; want the user's groups in their places, and ours emptied", got, notes)
	case notes != nil:
		t.Errorf("got %s, %q; want no notes", got, notes)
	}

	m.Write(codexHooks, `{"hooks":{"SessionEnd":[{"hooks":[{"command":"reconciler hook codex SessionEnd"},`+theirHook+`]}]}}`)
	fixture.WantIn(t, fmt.Sprint(m.do(install.Pass).Notes()), "SessionEnd hooks", "trust them again")
}

// The hashes are those that Codex 0.177.3 gave for our hooks. If they stop matching, every user has
// to trust the hooks again.
func TestCodexsTrustIsReadAndNeverGranted(t *testing.T) {
	const (
		permission = "sha256:c3408b6b012aafddaa8514125c07db735725b0c1c0f082cee854d8ba8e155039"
		sessionEnd = "sha256:5352f07c854359601f8fcf43de7a46a7656048778ee8de536fec044c3b86f421"
	)
	m := newMachine(t)
	m.Write("dotfiles/hooks.json", `{"hooks":{"SessionEnd":[`+theirGroup+`]}}`)
	m.link(".codex", "dotfiles")
	m.do(install.Install, "codex")
	if m.has(".codex/config.toml") {
		t.Error("Codex's config was written")
	}
	entry := func(place, hash string) string {
		return fmt.Sprintf("[hooks.state.%q]\ntrusted_hash = %q\n", m.Path(codexHooks+":"+place), hash)
	}
	first := entry("permission_request:0:0", permission)
	for _, c := range []struct{ config, want string }{
		{"", "awaiting your trust in ~/.codex/hooks.json: SessionEnd, PermissionRequest"},
		{first + entry("session_end:0:0", sessionEnd), "awaiting your trust in ~/.codex/hooks.json: SessionEnd type"},
		{first + entry("session_end:1:0", permission), "awaiting your trust in ~/.codex/hooks.json: SessionEnd type"},
		{first + entry("session_end:1:0", sessionEnd) + "enabled = false", "turned off in ~/.codex/hooks.json: SessionEnd"},
		{first + entry("session_end:1:0", sessionEnd), "[]"},
	} {
		m.Write(".codex/config.toml", c.config)
		fixture.WantIn(t, m.silencers("codex", ".codex"), c.want)
	}
}
