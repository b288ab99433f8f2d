package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"reconciler/hack/fixture"
	"reconciler/reconcile/agent"
)

// These are agents that are not where their own files say. The tests of sandboxes and config folders are not
// parallel, since their agents are listed in every home.

// sandboxedClaude mounts the checkout at /mnt, hides the home, and writes a session file and a hook
// as Claude would from inside.
const sandboxedClaude = `#!/bin/sh
mount --bind "$HOME/app" /mnt && mount -t tmpfs none /media || exit
export HOME=/media CLAUDE_PID=$$
cd /mnt && mkdir -p ~/.claude/sessions
printf '{"pid": %d, "procStart": "%s", "pidDomain": "linux:other:%s", "sessionId": "s", "cwd": "/mnt", "status": "idle"}' \
	$$ "$(cut -d' ' -f22 /proc/$$/stat)" "$(readlink /proc/$$/ns/pid)" >~/.claude/sessions/$$.json
echo '{"session_id": "s"}' | "$RECONCILER" hook claude Stop
echo ready
exec env bash -c 'exec -a claude "$0" 600' "$SLEEP"
`

func needNamespaces(t *testing.T, home *fixture.Home) {
	if result := fixture.Finish(t, home.Command("unshare", "--pid", "--fork", "--mount-proc", "mount", "-t", "tmpfs", "none", "/media")); result.Code != 0 {
		t.Skip("no namespaces: " + result.Stderr)
	}
}

func TestAnAgentInASandboxIsListedAsSeenFromOutside(t *testing.T) {
	home := fixture.NewHome(t)
	app := home.Repo("app", "acme/app")
	needNamespaces(t, home)
	sleep, err := os.ReadFile("/bin/sleep")
	fixture.Must(t, err)
	program := home.Write("opt/claude", string(sleep))
	fixture.Must(t, os.Chmod(program, 0o755))
	cmd := home.Command("unshare", "--pid", "--fork", "--kill-child", "--mount-proc", home.Write("claude", sandboxedClaude))
	cmd.Env = append(cmd.Env, "RECONCILER="+fixture.Binary(t), "SLEEP="+program)
	job := home.Begin(cmd)

	var row agent.Agent
	fixture.Eventually(t, "it is listed with its state", func() bool {
		row = append(home.Who().Agents, agent.Agent{})[0]
		return row.LastTurn == agent.Completed && row.Source == "claude-session"
	})
	if row.Dir != app {
		t.Errorf("the folder is %q, want %q", row.Dir, app)
	}
	if row.Worktree.Repo != "acme/app" {
		t.Errorf("the worktree is %+v", row.Worktree)
	}
	fixture.WantIn(t, home.Read(fmt.Sprintf("/proc/%d/status", row.PID)), fmt.Sprintf("PPid:\t%d\n", job.Process.Pid))
	if agents := home.Who().Agents; len(agents) != 1 {
		t.Errorf("got %s", fixture.JSON(t, agents))
	}
}

// sandboxedKimi hides the home, reports a turn by a hook, and asks for an approval in its log alone.
const sandboxedKimi = `#!/bin/sh
mount -t tmpfs none /media && cd "$HOME/app" || exit
export HOME=/media
cat >/media/kimi <<'END'
#!/bin/sh
logs=~/.kimi-code/sessions/wd_app/s/agents/main
mkdir -p $logs
echo '{"session_id": "s"}' | "$RECONCILER" hook kimi TurnStarted
echo "{\"type\": \"interaction.request\", \"kind\": \"approval\", \"id\": \"1\", \"time\": $(date +%s)000}" >$logs/wire.jsonl
sleep 600
END
chmod +x /media/kimi && exec /media/kimi
`

func TestALogIsReadInASandboxWithAPrivateHome(t *testing.T) {
	home := fixture.NewHome(t)
	home.Repo("app", "acme/app")
	needNamespaces(t, home)
	cmd := home.Command("unshare", "--pid", "--fork", "--kill-child", "--mount-proc", home.Write("sandbox", sandboxedKimi))
	cmd.Env = append(cmd.Env, "RECONCILER="+fixture.Binary(t))
	home.Begin(cmd)
	fixture.Eventually(t, "it waits for the approval", func() bool {
		return append(home.Who().Agents, agent.Agent{})[0].WaitingFor == agent.Permission
	})
	fixture.WantIn(t, home.Run("doctor").Stdout, "not checked in a sandbox's private home")
}

func TestDoctorAsksForNoInstallWhereAToolTakesNone(t *testing.T) {
	home := fixture.NewHome(t)
	home.Write("profile/active_sessions.json", "[]")
	shared := home.Env
	home.Env = append(slices.Clone(shared), "GROK_HOME="+home.Path("profile"))
	home.Start("grok", home.Repo("app", "acme/app"))
	home.Env = shared
	if got := home.Run("doctor").Stdout; strings.Contains(got, "install grok") {
		t.Error(got)
	}
}

func TestAnAgentWithAConfigFolderOfItsOwnIsReadThere(t *testing.T) {
	home := fixture.NewHome(t)
	app, shared := home.Repo("app", "acme/app"), home.Env
	home.Write(".claude/settings.json", "{}\n")
	home.Env = append(home.Env[:len(shared):len(shared)], "CLAUDE_CONFIG_DIR=../profiles/a")
	s := home.Start("claude", app)
	home.Env = shared
	file := s.ClaudeIdentity()
	file["cwd"], file["status"] = app, "busy"
	home.Write(fmt.Sprintf("profiles/a/sessions/%d.json", s.PID), fixture.JSON(t, file))

	if got := home.Only().State; got != agent.Working {
		t.Errorf("the state is %s", got)
	}
	home.OK("once")
	if _, err := os.Stat(home.Path("profiles/a/settings.json")); err == nil {
		t.Error("hooks were installed there unasked")
	}
	fixture.WantIn(t, strings.Join(strings.Fields(home.Run("doctor").Stdout), " "), "an agent uses ~/profiles/a")
}

func TestAMovedWorktreeIsFollowed(t *testing.T) {
	t.Parallel()
	home := fixture.NewHome(t)
	home.Configure("allow.repos = ['acme/*']")
	home.Repo("app", "acme/app")
	old := home.Worktree("app", "app/trees/old", "topic")
	home.StartClaude(old)
	script := home.Start("script", "app")
	home.OK("declare", "--id", "job", "--worktree", old, "--pid", fmt.Sprint(script.PID))
	home.Git("app", "worktree", "move", "trees/old", "trees/new")

	// The script's own folder says nothing about the agent that it declared.
	want := agent.Worktree{Path: home.Path("app/trees/new"), Repo: "acme/app", Branch: "topic"}
	if got := home.Only(); got.Worktree.Path != want.Path || got.Worktree.Branch != want.Branch || got.Dir != want.Path {
		t.Errorf("got %s, want %+v", fixture.JSON(t, got), want)
	}
}

func TestALoopKeepsAnAllowedAgentWhoseWorktreeIsDeleted(t *testing.T) {
	t.Parallel()
	home := fixture.NewHome(t)
	home.Configure("allow.repos = ['acme/*']")
	session := home.StartClaude(home.Repo("app", "acme/app"))
	pass := newPass(home.Config())
	listed := func() bool {
		return slices.ContainsFunc(pass.RunUncached(t.Context(), time.Now()).Agents, func(a agent.Agent) bool { return a.PID == session.PID })
	}
	fixture.Eventually(t, "it is listed", listed)
	fixture.Must(t, os.RemoveAll(session.Dir))
	for range 2 {
		if !listed() {
			t.Error("it is no longer listed")
		}
	}
}
