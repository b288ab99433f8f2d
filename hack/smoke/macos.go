package main

import (
	"os"
	"os/exec"
	"runtime"
	"strings"

	"reconciler/hack/fixture"
	"reconciler/reconcile/follow/notify"
)

func (r *run) needMac() {
	if runtime.GOOS != "darwin" {
		r.Skipf("it is for macOS")
	}
}

// checkClick runs what terminal-notifier runs for a click.
func checkClick(r *run) {
	r.needMac()
	home, pane, a := agentInTmux(r)
	home.Configure("notify.desktop = false\nhooks = false")
	home.StartDaemon()
	r.await("the daemon selects the agent's window", func() bool {
		_ = home.Command("/bin/sh", "-c", notify.ClickLine(home.Env.StateDir(), a.ID)).Run() // it fails until the daemon listens
		return pane.Format("#{window_active}") == "1"
	})
}

// checkSandbox runs prune under the rule about processes that Claude Code's and Codex's sandboxes have.
func checkSandbox(r *run) {
	r.needMac()
	const profile = "(version 1) (allow default) (deny process-info*) (allow process-info* (target same-sandbox))"
	home := r.home()
	home.Repo("app", "acme/app")
	dir := home.Worktree("app", "topic", "topic")
	home.Start("stand-in", dir)
	prune := home.Command("/usr/bin/sandbox-exec", "-p", profile, os.Getenv(fixture.BinaryVariable), "worktrees", "prune", "--dry-run")
	prune.Dir = home.Path("app")
	output, _ := prune.CombinedOutput() // it exits 1 when it refuses
	if !strings.Contains(string(output), "a sandbox hides your processes") {
		r.Fatalf("prune does not say that it cannot see processes: %.300s", output)
	}
}

// checkSignature signs a copy, as `make install` does.
func checkSignature(r *run) {
	r.needMac()
	binary, err := os.ReadFile(os.Getenv(fixture.BinaryVariable))
	fixture.Must(r, err)
	path := r.TempDir() + "/reconciler"
	fixture.Must(r, os.WriteFile(path, binary, 0o700))
	said, err := exec.CommandContext(r.ctx, "hack/sign.sh", path).Output()
	fixture.Must(r, err)
	if strings.Contains(string(said), "no code signing identity") {
		r.Skipf("you have no code signing identity")
	}
	requirement, _ := exec.CommandContext(r.ctx, "codesign", "--display", "--requirements", "-", path).Output()
	if !strings.Contains(string(requirement), "local.reconciler") {
		r.Fatalf("its permissions would still be tied to its hash")
	}
	fixture.Must(r, exec.CommandContext(r.ctx, path, "version").Run())
}
