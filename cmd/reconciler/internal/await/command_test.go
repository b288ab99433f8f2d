package await

import (
	"strings"
	"testing"

	"reconciler/hack/fixture"
	"reconciler/reconcile/agent"
)

func TestMain(m *testing.M) { fixture.Main(m) }

type printed struct {
	Outcome Outcome
	Agents  []agent.Agent
}

// startWait returns once the wait has made its first pass, which it tells by warning of a source.
func startWait(home *fixture.Home, args ...string) *fixture.Job {
	home.BreakSource()
	job := home.Launch(append([]string{"wait", "--json"}, args...)...)
	job.Warned("provider:fragile is failing")
	return job
}

func TestExitCodes(t *testing.T) {
	fixture.Slow(t)
	t.Parallel()
	home := fixture.NewConfinedHome(t, "")
	busy, over := home.Declare("busy", agent.Working).Short(), home.Declare("over", agent.Done).Short()
	home.StartClaude("app").SetStatus("waiting", "dialog open")
	for args, want := range map[string]fixture.Result{
		over:                           {Stdout: over + "  app-" + over[:4] + "  bot"},
		"--any":                        {Stdout: over + "  app-" + over[:4] + "  bot"},
		"--for idle,working " + busy:   {Stdout: "working"},
		"--tool codex":                 {Code: 3, Stderr: "no agent matches"},
		"--for needs_input " + over:    {Code: 3, Stderr: "is done, and will not be needs_input"},
		"--timeout 1s " + busy:         {Code: 124, Stderr: "timed out"},
		"--timeout 1s --tool claude":   {Code: 124, Stderr: "timed out"},
		"--timeout 1s --next " + over:  {Code: 124, Stderr: "timed out"},
		"--timeout 1s --any --count 9": {Code: 124, Stderr: "of 9 matched"},
		"--for ready":                  {Code: 2, Stderr: "gone, finished"},
		"--timeout 5":                  {Code: 2, Stderr: "30s"},
		"--count -1":                   {Code: 2, Stderr: "negative"},
		"--for=":                       {Code: 2, Stderr: "--for has an empty value"},
		"--repo=":                      {Code: 2, Stderr: "--repo has an empty value"},
		"--worktree=":                  {Code: 2, Stderr: "--worktree has an empty value"},
	} {
		got := home.Run(strings.Fields("wait " + args)...)
		if got.Code != want.Code || !strings.Contains(got.Stdout, want.Stdout) || !strings.Contains(got.Stderr, want.Stderr) {
			t.Errorf("wait %s: %+v, want %+v", args, got, want)
		}
	}
}

func TestLaunchThenWaitForTheTurnToFinish(t *testing.T) {
	t.Parallel()
	home := fixture.NewConfinedHome(t, fixture.FragileSource)
	job := startWait(home, "--count", "1", "--for", "finished")
	claude := home.StartClaude("app")
	home.OK("wait", "--for", "idle")
	claude.SetStatus("busy", "")
	home.OK("wait", "--for", "working")
	claude.Event("Stop", nil)
	claude.SetStatus("idle", "")

	result := job.Result()
	if got := fixture.Decode[printed](t, result.Stdout); result.Code != 0 || got.Outcome != Reached || got.Agents[0].LastTurn != agent.Completed {
		t.Errorf("%+v", result)
	}
	fixture.KeepsFields(t, "testdata/compat/wait.json", result.Stdout)
}

func TestAnAgentThatIsKilledEndsTheWait(t *testing.T) {
	t.Parallel()
	home := fixture.NewConfinedHome(t, fixture.FragileSource)
	claude := home.StartClaude("app")
	claude.SetStatus("busy", "")
	byDefault, forIdle := startWait(home), startWait(home, "--for", "idle")
	claude.Kill()
	for job, code := range map[*fixture.Job]int{byDefault: 0, forIdle: 3} {
		if result := job.Result(); result.Code != code || fixture.Decode[printed](t, result.Stdout).Agents[0].State != agent.Gone {
			t.Errorf("%v: %+v", job.Args, result)
		}
	}
}

func TestTheExitCodeOfAWrappedRunIsPrinted(t *testing.T) {
	t.Parallel()
	home := fixture.NewConfinedHome(t, fixture.FragileSource)
	home.Launch("wrap", "--tool", "job", "--", "sh", "-c", "until [ -e go ] || [ ! -e app ]; do sleep 0.1; done; exit 7")
	home.OK("wait", "--count", "1", "--for", "working")
	job := startWait(home, "--for", "gone")
	home.Write("go", "")
	if result := job.Result(); !strings.Contains(result.Stdout, `"exit_code":7`) {
		t.Errorf("%+v", result)
	}
}

func TestTheCallerIsNeverWaitedFor(t *testing.T) {
	t.Parallel()
	home := fixture.NewConfinedHome(t, "")
	caller := home.StartClaude("app")
	caller.SetStatus("busy", "")
	wait := fixture.Quote(fixture.Binary(t)) + " wait --json --timeout 1m >~/out 2>~/err"
	caller.Do(wait + "; [ $? = 3 ]")
	if said := home.Read("err"); !strings.Contains(said, "the one that is calling") {
		t.Errorf("alone: %s", said)
	}
	other := home.StartClaude("app")
	caller.Do(wait)
	if got := fixture.Decode[printed](t, home.Read("out")).Agents; len(got) != 1 || got[0].PID != other.PID {
		t.Errorf("beside another: %+v", got)
	}
}

func TestAnAgentThatLeavesTheAllowedFoldersHasNotFinished(t *testing.T) {
	t.Parallel()
	home := fixture.NewConfinedHome(t, fixture.FragileSource)
	claude := home.StartClaude("app")
	claude.SetStatus("busy", "")
	job := startWait(home, "--for", "finished")
	claude.Set(fixture.Fields{"cwd": "/"})

	result := job.Result()
	if result.Code != 3 {
		t.Errorf("want exit 3; got %+v", result)
	}
	fixture.WantIn(t, result.Stderr, "still runs, in a folder that [allow] excludes")
}
