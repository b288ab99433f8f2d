package wrap_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"reconciler/observers/wrap"
)

// TestMain lets the test binary play the wrapper or the probe, by the name it is run under.
func TestMain(m *testing.M) {
	switch filepath.Base(os.Args[0]) {
	case "wrapper":
		playWrapper()
	case "probe":
		playProbe()
	default:
		m.Run()
	}
}

// playWrapper notes its callbacks in $HOME/callbacks.
func playWrapper() {
	note := func(format string, args ...any) {
		switch os.Getenv("CALLBACKS") {
		case "panic":
			panic("a faulty callback")
		case "hang":
			time.Sleep(time.Hour)
		}
		file, err := os.OpenFile(os.Getenv("HOME")+"/callbacks", os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
		if err == nil {
			_, _ = fmt.Fprintf(file, format, args...)
			_ = file.Close()
		}
	}
	wrap.Run(os.Args[1], os.Args[1:], append(os.Environ(), "ADDED=by the wrapper"),
		func(pid int) { note("started %d\n", pid) },
		func(exit wrap.Exit) { note("ended %d %d\n", exit.Code, int(exit.Signal)) })
}

// playProbe is a stand-in agent. It reports each signal and line it gets, and
// like a real one tidies up on Ctrl-Z before it stops.
func playProbe() {
	signals := make(chan os.Signal, 16)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGWINCH, syscall.SIGTSTP, syscall.SIGCONT,
		syscall.SIGTERM, syscall.SIGHUP, syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGALRM, syscall.SIGABRT)
	go func() {
		for sig := range signals {
			fmt.Printf("<signal %d>\n", sig)
			if sig == syscall.SIGTSTP {
				_ = exec.Command("/bin/sleep", "0.2").Run() // The slow tidying that a prompt must not overtake.
				fmt.Println("<tidied>")
				_ = syscall.Kill(os.Getpid(), syscall.SIGSTOP)
			}
		}
	}()
	fmt.Printf("<pid %d>\n", os.Getpid())
	for input := bufio.NewReader(os.Stdin); ; {
		line, err := input.ReadString('\n')
		if err == io.EOF || line == "quit\n" {
			os.Exit(7)
		}
		fmt.Printf("<read %q>\n", line)
	}
}
