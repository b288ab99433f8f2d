package main

import (
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"github.com/creack/pty"

	"reconciler/hack/fixture"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/process"
	"reconciler/reconcile/system/terminal"
	"reconciler/resources/catalogue"
)

func checkTTY(r *run) {
	master, slave, err := pty.Open()
	fixture.Must(r, err)
	defer master.Close()
	defer slave.Close()
	cmd := r.home().Command("/bin/cat")
	cmd.Stdin, cmd.SysProcAttr = slave, &syscall.SysProcAttr{Setsid: true, Setctty: true}
	fixture.Must(r, cmd.Start())
	r.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	if info, _ := process.NewTable().Get(cmd.Process.Pid); "/dev/"+info.TTY != slave.Name() {
		r.Fatalf("%s is called %q", slave.Name(), info.TTY)
	}
}

// agentInTmux starts an agent in a window that is not in front, on a server with a client of its own.
func agentInTmux(r *run) (*fixture.Home, fixture.Pane, agent.Agent) {
	path, err := exec.LookPath("tmux")
	if err != nil {
		r.Skipf("tmux is not installed")
	}
	home := r.home()
	home.Env = append(home.Env, "TERM=xterm-256color")
	server := home.Tmux(r, "smoke")
	server.Session(80, 24, "cat")
	script := home.Write("mytool", "#!/bin/sh\necho '{}' | reconciler hook mytool prompt-submit\necho on the screen\nread -r line\n")
	pane := server.Open(fixture.Quote(script), "new-window", "-c", home.Repo(oddFolder, "acme/app"))
	client := home.Command(path, "-S", server.Socket, "attach")
	master, err := pty.Start(client)
	fixture.Must(r, err)
	go func() { _, _ = io.Copy(io.Discard, master) }()
	r.Cleanup(func() {
		_ = client.Process.Kill()
		_ = master.Close()
		_ = client.Wait()
	})
	r.await("a client is attached and the hook has run", func() bool {
		return server.Run("list-clients") != "" && strings.Contains(pane.Screen(), "on the screen")
	})
	return home, pane, only(r, home)
}

func checkTmux(r *run) {
	home, pane, a := agentInTmux(r)
	if a.Terminal.Tmux != pane.ID {
		r.Fatalf("its pane is %q, want %s", a.Terminal.Tmux, pane.ID)
	}
	if !strings.Contains(home.OK("peek", string(a.ID)), "on the screen") {
		r.Fatalf("`peek` does not show its screen")
	}
	if pane.Format("#{window_active}") != "0" {
		r.Fatalf("its window was in front before the jump")
	}
	if result := home.Run("jump", string(a.ID)); pane.Format("#{window_active}") != "1" {
		r.Fatalf("`jump` did not select its window: %s", result.Stderr)
	}
}

// checkOwnTerminal only reads, and looks for a word that it has written there.
func checkOwnTerminal(r *run) {
	tty, err := os.OpenFile("/dev/tty", os.O_WRONLY, 0)
	if err != nil {
		r.Skipf("it was not started in a terminal")
	}
	r.Cleanup(func() {
		fmt.Fprint(tty, "\r\x1b[K")
		_ = tty.Close()
	})
	home := r.home()
	inherit(home, append(catalogue.TerminalVariables(), "PATH", "DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR", "TMPDIR")...)
	home.Start("mytool", home.Repo("app", "acme/app")).Hook("mytool", "prompt-submit", "{}")
	a, word := only(r, home), rand.Text()[:8]
	// Ghostty cannot be read, and any terminal without a kind is known only as a window.
	if a.Terminal.Kind == "" || a.Terminal.Kind == "ghostty" {
		r.Skipf("reconciler cannot read the screen of this terminal")
	}
	fmt.Fprintf(tty, "reading %s (allow it if asked) %s", a.Terminal.Kind, word)
	r.await("the screen of "+a.Terminal.Kind+" shows what was written", func() bool {
		screen, err := terminal.Controller{Env: home.Env}.Read(r.ctx, a, []agent.Agent{a})
		if err != nil {
			r.Fatalf("%s: %v", a.Terminal.Kind, err)
		}
		return strings.Contains(screen, word)
	})
	// The permission has been given by now, so the script that tells which tab is in front may run.
	if a.Terminal.Kind == "iterm2" || a.Terminal.Kind == "terminal.app" {
		if !(terminal.Controller{Env: home.Env}).InFront(r.ctx, a, nil) {
			r.end(look, "the screen is read, but this tab is not taken to be in front: a fault if it was")
		}
	}
	r.end(passed, "the screen of "+a.Terminal.Kind+" is read")
}

// checkOwnTab jumps to the pane that it runs in, for an agent in another folder than tmux's client.
func checkOwnTab(r *run) {
	r.needMac()
	if os.Getenv("TERM_PROGRAM") != "ghostty" && os.Getenv("GHOSTTY_RESOURCES_DIR") == "" || os.Getenv("TMUX") == "" {
		r.Skipf("it is for tmux in Ghostty")
	}
	home := r.home()
	inherit(home, append(catalogue.TerminalVariables(), "PATH")...)
	home.Start("mytool", home.Repo("app", "acme/app")).Hook("mytool", "prompt-submit", "{}")
	arrival, err := terminal.Controller{Env: home.Env, Background: true}.Focus(r.ctx, only(r, home), nil)
	fixture.Must(r, err)
	if arrival.Note != "" {
		r.Fatalf("%s", arrival.Note)
	}
}
