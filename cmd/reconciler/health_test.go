package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"reconciler/hack/fixture"
)

func TestAnIntegrationThatNeverReportsIsNamed(t *testing.T) {
	t.Parallel()
	fixture.Slow(t)
	home := fixture.NewHome(t)
	home.Configure("notify.desktop = false\nallow.paths = ['~']")
	home.Write("bin/claude", "#!/bin/sh\necho '3.0.1 (Claude Code)'\n")
	session := home.StartClaude(home.Repo("app", "acme/app"))
	home.OK("once")
	doctor := func() string { return strings.Join(strings.Fields(home.Run("doctor").Stdout), " ") }
	const silent, newer = "installed but silent", "Claude Code 3.0.1 is a newer major version"
	if got := doctor(); strings.Contains(got, silent) {
		t.Errorf("before any turn: %s", got)
	}

	now := time.Now().UnixMilli()
	session.Set(fixture.Fields{"promptedAt": now - 1, "statusUpdatedAt": now})
	fixture.WantIn(t, doctor(), silent, newer)
	daemon := home.StartDaemon()
	fixture.Eventually(t, "the daemon warns of both", func() bool {
		log := fixture.JSON(t, daemon.Log())
		return strings.Contains(log, silent) && strings.Contains(log, newer)
	})

	session.Event("Stop", nil)
	if got := doctor(); strings.Contains(got, silent) {
		t.Errorf("after a hook: %s", got)
	}
}

// It is not parallel, since its agent is listed in every home.
func TestAnAgentWithAConfigFolderOfItsOwnIsNotCalledSilent(t *testing.T) {
	home := fixture.NewHome(t)
	home.Write("bin/claude", "#!/bin/sh\necho '2.1.358 (Claude Code)'\n")
	home.Write(".claude/settings.json", "{}\n")
	app, shared := home.Repo("app", "acme/app"), home.Env
	home.OK("once")
	home.Env = append(slices.Clone(shared), "CLAUDE_CONFIG_DIR="+home.Path("profile"))
	s := home.Start("claude", app)
	home.Env = shared
	file, now := s.ClaudeIdentity(), time.Now().UnixMilli()
	file["cwd"], file["status"], file["promptedAt"], file["statusUpdatedAt"] = app, "idle", now-1, now
	home.Write(fmt.Sprintf("profile/sessions/%d.json", s.PID), fixture.JSON(t, file))

	got := strings.Join(strings.Fields(home.Run("doctor").Stdout), " ")
	fixture.WantIn(t, got, "ok hooks: claude", "an agent uses ~/profile")
	if strings.Contains(got, "silent") {
		t.Error(got)
	}
}
