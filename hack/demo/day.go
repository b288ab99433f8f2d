package main

import (
	"fmt"
	"io"
	"os"
	"strings"

	"reconciler/hack/fixture"
)

// day takes one task from start to finish, and ends on the list.
func day(s *scene, out io.Writer) {
	show := func(story string, args ...string) {
		fmt.Fprintf(out, "\n# %s\n$ %s\n", story, commandLine(args))
		cmd := s.command(args...)
		cmd.Stdout, cmd.Stderr = out, out
		// A refusal explains itself, and does not end the demo. One is expected when an agent runs this
		// where there is no process table of its own: agents may not answer.
		err := cmd.Run()
		if err != nil {
			fmt.Fprintln(out, err)
		}
	}
	fmt.Fprintln(out, "This is the real reconciler, in a throwaway home. The agents are stand-in processes.")

	show("Start a task, beside the agents that already run.", "new", "login-bug", "Fix the login timeout")
	sessionFile := s.finishLoginBug()
	show("Who needs you?")
	show("What does it ask?", "peek", "clean-build")
	show("Answer from here.", "answer", "clean-build", "--request", "r1", "--approve")
	show("What did login-bug change?", "diff", "login-bug")
	show("Check it, merge it, and clean up.", "land", "login-bug", "--yes")
	_ = os.Remove(sessionFile) // as Claude Code does when it is stopped
	s.search.Kill()
	show("Meanwhile an agent was killed, which fires no hook. The list knows.")
}

// finishLoginBug does the work of the stand-in that `new` started, and returns its session file.
func (s *scene) finishLoginBug() string {
	s.Write("src/app-login-bug/auth.go", "package app\n\nconst timeout = 60\n")
	s.commit("src/app-login-bug", "Wait longer for a login")
	s.OK("wait", "login-bug", "--for", "finished", "--timeout", "1m")
	return s.DateClaude(s.Only("login-bug").PID)
}

func commandLine(args []string) string {
	line := "reconciler"
	for _, arg := range args {
		if strings.Contains(arg, " ") {
			arg = fixture.Quote(arg)
		}
		line += " " + arg
	}
	return line
}
