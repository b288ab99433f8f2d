package main

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/testscript"

	"reconciler/hack/fixture"
)

// example runs a line of the manual in a shell: example PAGE LINE. The line must be in one of the
// page's code blocks. In a console block, it must also print what the page shows. The ids
// in the manual stand for those of the scene.
func example(ts *testscript.TestScript, negated bool, args []string) {
	page, line := args[0], args[1]
	shown, isConsole, found := findExample(codeBlocks(storyOf(ts).home.T, page), line)
	if !found {
		ts.Fatalf("%s has no example %q", page, line)
	}
	ids := strings.NewReplacer("66379a96", ts.Getenv("app612"), "a69be6e4", ts.Getenv("app640"), "a9a1f906", ts.Getenv("site"), "d41f07b2", ts.Getenv("started"))
	if err := ts.Exec("sh", "-c", ids.Replace(line)); (err != nil) != negated {
		ts.Fatalf("exit: %v", err)
	}
	if diff := cmp.Diff(steadyLines(ids.Replace(shown)), steadyLines(ts.ReadFile("stdout"))); isConsole && diff != "" {
		ts.Fatalf("the output in %s (-) and now (+):\n%s", page, diff)
	}
}

func findExample(blocks []codeBlock, line string) (shown string, isConsole, found bool) {
	for _, block := range blocks {
		if _, rest, found := strings.Cut("\n"+block.code, "\n$ "+line+"\n"); found {
			shown, _, _ = strings.Cut("\n"+rest, "\n$ ")
			return shown, true, true
		}
		if slices.Contains(block.commands(), line) {
			return "", false, true
		}
	}
	return "", false, false
}

// steadyLines leaves out what depends on the time or the terminal: ages, and the width of columns.
// It also leaves out the count of dropped agents, which are the stand-ins of other tests.
func steadyLines(output string) (lines []string) {
	age := regexp.MustCompile(`\b(\d+[dhms])+\b`)
	output = regexp.MustCompile(`(?m)^\d+ dropped: .*`).ReplaceAllString(output, "")
	for line := range strings.Lines(strings.TrimSpace(output)) {
		lines = append(lines, strings.Join(strings.Fields(age.ReplaceAllString(line, "AGE")), " "))
	}
	return lines
}

// paste appends a code block of the manual to a file: paste PAGE TEXT FILE. It takes the first block
// that has the text.
func paste(ts *testscript.TestScript, _ bool, args []string) {
	home := storyOf(ts).home
	for _, block := range codeBlocks(home.T, args[0]) {
		if strings.Contains(block.code, args[1]) {
			before := ""
			if _, exists := home.Stamps()[args[2]]; exists {
				before = home.Read(args[2])
			}
			home.Write(args[2], before+block.code)
			return
		}
	}
	ts.Fatalf("%s has no block with %q", args[0], args[1])
}

// scene sets up what the manual's examples show: three stand-ins for Claude Code, in ~/src. Each name
// below is also a variable that holds the agent's id. With the argument "control", that is on.
//
//	app612   asks for permission to run a command
//	app640   works, in another worktree of acme/app
//	site     has finished a turn in acme/site
func scene(ts *testscript.TestScript, _ bool, args []string) {
	s := storyOf(ts)
	home := s.home
	home.Configure("allow.paths = ['~']\n")
	if slices.Contains(args, "control") {
		paste(ts, false, []string{"control.md", "[control]", ".config/reconciler/config.toml"})
	}
	home.Repo("src/app", "acme/app")
	s.agents = map[string]*fixture.Claude{
		"app612": home.StartClaude(home.Worktree("src/app", "src/app-612", "eng-612")),
		"app640": home.StartClaude(home.Worktree("src/app", "src/app-640", "eng-640")),
		"site":   home.StartClaude(home.Repo("src/site", "acme/site")),
	}
	for name, claude := range s.agents {
		ts.Setenv(name, string(home.Only("--pid", strconv.Itoa(claude.PID)).ID[:8]))
		standIn(ts, false, []string{name, "starts"})
	}
	s.agents["app612"].SetStatus("waiting", "permission prompt")
	if slices.Contains(args, "control") {
		s.agents["app612"].StartControl().Ask("r7f3a09c1d2e4", "permission", "Bash", fixture.Fields{"command": "rm -rf build && go test ./..."})
	}
	standIn(ts, false, []string{"site", "finishes"})
}

// installClaude lets `new` start a stand-in, in a tmux server of the story's own.
func installClaude(ts *testscript.TestScript, _ bool, _ []string) {
	home := storyOf(ts).home
	home.InstallClaude(home.T.(scriptT))
	for _, variable := range home.Env {
		name, value, _ := strings.Cut(variable, "=")
		ts.Setenv(name, value)
	}
}

// noteStarted sets $started to the id of an agent that `new` started: started NAME.
func noteStarted(ts *testscript.TestScript, _ bool, args []string) {
	home := storyOf(ts).home
	started := home.Only(args[0])
	home.DateClaude(started.PID)
	ts.Setenv("started", string(started.ID[:8]))
}

// standIn has an agent of the scene do something: agent NAME starts|finishes|fails|dies|bills TOKENS.
func standIn(ts *testscript.TestScript, _ bool, args []string) {
	claude := storyOf(ts).agents[args[0]]
	switch args[1] {
	case "starts":
		claude.Event("UserPromptSubmit", nil)
		claude.SetStatus("busy", "")
	case "finishes", "fails":
		claude.Event(map[string]string{"finishes": "Stop", "fails": "StopFailure"}[args[1]], nil)
		claude.SetStatus("idle", "")
	case "dies":
		claude.Kill()
	case "bills":
		tokens, err := strconv.Atoi(args[2])
		ts.Check(err)
		claude.WriteTranscript("A title", "All tests pass.", tokens)
	default:
		ts.Fatalf("an agent cannot do %q", args[1])
	}
}

// until runs a program again and again until it prints a match: until REGEXP PROGRAM....
func until(ts *testscript.TestScript, _ bool, args []string) {
	want := regexp.MustCompile(args[0])
	fixture.Eventually(storyOf(ts).home.T, "the output matches "+args[0], func() bool {
		time.Sleep(50 * time.Millisecond)
		return ts.Exec(args[1], args[2:]...) == nil && want.MatchString(ts.ReadFile("stdout"))
	})
}

func storyOf(ts *testscript.TestScript) *story {
	s, _ := ts.Value(storyKey{}).(*story)
	return s
}
