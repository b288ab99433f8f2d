package launch

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"reconciler/config"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/sessions"
	"reconciler/resources/catalogue"
)

func TestAResumeGrantsNothingThatMayHaveBeenTakenBack(t *testing.T) {
	for _, c := range []struct {
		tool, flags, transcript, want string
		noted                         bool
	}{
		{"gemini", "-y -m x", "", "-m x --approval-mode=plan", true},
		{"gemini", "", "", "--approval-mode=plan", true},
		{"qwen", "--approval-mode auto-edit", "", "--approval-mode=plan", true},
		{"copilot", "--plan", "", "--plan", false},
		{"copilot", "--mode autopilot", `{"data": {"newMode": "plan"}}` + "\n" + `{"data": {}}`, "--mode=plan", false},
		{"copilot", "--plan --allow-all-paths", `{"data": {"newMode": "interactive"}}`, "--mode=interactive", true},
		{"opencode", "--auto --pure", "", "--pure", true},
		{"copilot", "--allow-all-tools --deny-tool shell", "", "--deny-tool shell", true},
		{"claude", "--dangerously-skip-permissions", `{"permissionMode": "bypassPermissions"}`, "--permission-mode=bypassPermissions", false},
		{"claude", "--dangerously-skip-permissions", `{"permissionMode": "a new one"}`, "--permission-mode=default", true},
		{"claude", "--dangerously-skip-permissions --permission-mode plan", "", "--permission-mode plan", true},
		{"codex", `-c approval_policy="never"`, `{"payload": {"sandbox_policy": {"type": "read-only"}}}`, "--sandbox=read-only", true},
		{"codex", "--yolo", "", "--sandbox=read-only", true},
	} {
		tool, s := catalogue.Lookup(c.tool), sessions.Session{Transcript: filepath.Join(t.TempDir(), "log")}
		if err := os.WriteFile(s.Transcript, []byte(c.transcript+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		s.SetFlags(tool, strings.Fields(c.flags))
		args, notes := flagsToResumeWith(tool, &s)
		if got := strings.Join(args, " "); got != c.want || (len(notes) > 0) != c.noted {
			t.Errorf("%s %s: got %q with the notes %q; want %q, and a note: %v", c.tool, c.flags, got, notes, c.want, c.noted)
		}
	}
}

func TestALaunchersWideFlagsDoNotReachASessionThatLackedThem(t *testing.T) {
	for tool, launcher := range map[string]string{"copilot": "copilot --yolo --allow-all-urls", "codex": "codex -a never --yolo", "gemini": "gemini -y"} {
		if got := withoutFlags(catalogue.Lookup(tool), strings.Fields(launcher)); len(got) != 1 {
			t.Errorf("%s: got %q, want only the program", launcher, got)
		}
	}
}

func TestGeminiGetsNoPromptWithResume(t *testing.T) {
	cfg := config.Default(config.Env{"HOME=" + t.TempDir()})
	for _, args := range [][]string{{"-r"}, {"--resume", "latest"}, {"--resume=2"}} {
		if spec, err := NewSpec(cfg, catalogue.Lookup("gemini"), "task", "a prompt", args); err == nil {
			t.Errorf("got %q, want a refusal", spec.Argv)
		}
	}
}

func TestAResumeNeedsTheVariablesThatLimitedTheSession(t *testing.T) {
	spec := Spec{Argv: []string{"/bin/sh"}}
	spec.Session.Needs = []string{"OPENCODE_PERMISSION"}
	if _, err := spec.command(nil, agent.Process{}); err == nil {
		t.Error("it would start without the variable")
	}
	spec.Env.Caller = []string{`OPENCODE_PERMISSION={"bash": "deny"}`}
	if _, err := spec.command(nil, agent.Process{}); err != nil {
		t.Errorf("with the variable: %v", err)
	}
}

func TestAResumeNeedsNoVariableThatTheLauncherSets(t *testing.T) {
	cfg := config.Default(config.Env{"HOME=" + t.TempDir()})
	cfg.Sessions.Command = map[string][]string{"opencode": {"env", "OPENCODE_CONFIG_CONTENT={}", "opencode"}}
	s := sessions.Session{Tool: "opencode", NativeID: "ses_1", Dir: "/app"}
	s.Needs = []string{"OPENCODE_CONFIG_CONTENT", "OPENCODE_PERMISSION"}
	spec, _, err := ResumeSpec(cfg, &s)
	if got := strings.Join(spec.Session.Needs, " "); err != nil || got != "OPENCODE_PERMISSION" {
		t.Errorf("got %q and %v, want only OPENCODE_PERMISSION", got, err)
	}
}
