package main

import (
	"net"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"reconciler/hack/fixture"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/process"
)

// oddFolder has a space and letters outside ASCII.
const oddFolder = "café 日本"

func checkIdentity(r *run) {
	before := time.Now()
	s := r.home().Start("stand-in", ".", "two words", "é")
	after, table := time.Now(), process.NewTable()
	info, err := table.Verify(s.Identity())
	fixture.Must(r, err)
	const slack = time.Second
	if at := table.StartedAt(info); at.Before(before.Add(-slack)) || at.After(after.Add(slack)) {
		r.Fatalf("the start time is off by %s", at.Sub(before))
	}
	// macOS names a script after its interpreter.
	if !slices.Contains([]string{"stand-in", "sh", "bash", "dash", "zsh"}, info.Name) || info.Parent != os.Getpid() || !table.Mine(s.PID) {
		r.Fatalf("name %q, parent %d for %d, ours %v", info.Name, info.Parent, os.Getpid(), table.Mine(s.PID))
	}
	if args := table.Args(s.PID); !strings.HasSuffix(strings.Join(args, "|"), "/stand-in|two words|é") {
		r.Fatalf("the arguments are %q", args)
	}
	if all, err := table.All(); !slices.Contains(all, info) {
		r.Fatalf("it is not among the %d processes (error: %v)", len(all), err)
	}
	s.Signal(syscall.SIGSTOP)
	r.await("a stopped process reads as stopped", func() bool {
		info, _ := process.NewTable().Get(s.PID)
		return info.Stopped
	})
}

func checkFolder(r *run) {
	home := r.home()
	home.Write(oddFolder+"/below/file", "")
	s := home.Start("stand-in", oddFolder)
	for _, want := range []string{s.Dir, s.Dir + "/below"} {
		s.Do("cd " + fixture.Quote(want))
		if got := process.NewTable().Dir(s.PID); got != want {
			r.Fatalf("got %q, want %q", got, want)
		}
	}
}

func checkOpenFiles(r *run) {
	home := r.home()
	s, path := home.Start("stand-in", "."), home.Write(oddFolder+"/held", "")
	for _, step := range []struct {
		line string
		open bool
	}{{":", false}, {"exec 7<" + fixture.Quote(path), true}, {"exec 7<&-", false}} {
		s.Do(step.line)
		if got := process.NewTable().OpenFiles(s.PID); slices.Contains(got, path) != step.open {
			r.Fatalf("after `%s`, the file is listed: %v, among %d", step.line, !step.open, len(got))
		}
	}
	listener, err := net.Listen("unix", home.Path("a é.sock"))
	fixture.Must(r, err)
	defer listener.Close()
	if got := process.NewTable().Sockets(os.Getpid()); !slices.Contains(got, home.Path("a é.sock")) {
		r.Fatalf("a Unix socket is not among the %d listed", len(got))
	}
	checkClient(r)
}

func checkExit(r *run) {
	s := r.home().Start("stand-in", ".")
	claim := s.Identity()
	var ended atomic.Bool
	exits := process.NewExits(func() { ended.Store(true) })
	defer exits.Close()
	fixture.Must(r, exits.Watch(map[int]bool{s.PID: true}))
	if s.Do(":"); ended.Load() {
		r.Fatalf("an exit was reported for a live process")
	}
	s.Signal(syscall.SIGKILL)
	r.await("the exit is reported", ended.Load)
	r.await("a process that is not yet reaped reads as gone", func() bool {
		_, err := process.NewTable().Verify(claim)
		return err != nil
	})
}

// only returns the one agent that `who` lists. Unlike fixture.Home.Only, it prints nothing about others.
func only(r *run, home *fixture.Home) agent.Agent {
	agents := home.Who().Agents
	if len(agents) != 1 {
		r.Fatalf("`who` lists %d agents, want 1", len(agents))
	}
	return agents[0]
}

func checkWho(r *run) {
	home := r.home()
	claude := home.StartClaude(home.Repo(oddFolder, "acme/app"))
	claude.SetStatus("waiting", "permission prompt")
	if a := only(r, home); a.State != agent.NeedsInput || a.PID != claude.PID || a.Worktree.Path != claude.Dir {
		r.Fatalf("a session reads %s in %q, as pid %d for %d", a.State, a.Worktree.Path, a.PID, claude.PID)
	}
	claude.Kill()
	other := home.Start("mytool", oddFolder)
	other.Hook("mytool", "prompt-submit", "{}")
	if a := only(r, home); a.Tool != "mytool" || a.State != agent.Working {
		r.Fatalf("after a hook, %s reads %s", a.Tool, a.State)
	}
}
