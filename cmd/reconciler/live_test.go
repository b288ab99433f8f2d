package main

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"reconciler/hack/fixture"
	"reconciler/reconcile/agent"
)

// reportUsage does what Claude's usage plugin does.
func reportUsage(c *fixture.Claude, tokens, quota int, reset time.Time) {
	c.Event("usage", fixture.Fields{
		"version": 1, "model": "claude-opus-4-6", "context_tokens": tokens, "context_window": 400_000, "cost_usd": 3.08, "quotas_changed": true,
		"quotas": []fixture.Fields{{"kind": "five_hour", "used_percent": quota, "resets_at": reset}, {"kind": "spend_limit", "used_percent": 1}},
	})
}

func TestOnlyTheLongListReadsTranscripts(t *testing.T) {
	home := daemonHome(t, "")
	c := home.StartClaude("app")
	c.WriteTranscript("A title", "A reply", 156_000)
	if usage := home.Who().Agents[0].Usage; usage != (agent.Usage{}) {
		t.Errorf("plain who has %+v", usage)
	}
	if usage := home.Who("--long").Agents[0].Usage; usage.Tokens() < 156_000 {
		t.Errorf("who --long has %+v", usage)
	}

	reportUsage(c, 156_000, 42, time.Now().Add(time.Hour))
	fixture.WantIn(t, home.OK("who"), "CONTEXT", "39%")
	if cost := home.Who().Agents[0].Usage.CostUSD; cost != 0 {
		t.Errorf("plain who has the cost %v, which is not the transcript's; want none", cost)
	}
	fixture.WantIn(t, home.OK("who", "--long"), "$0.16", "claude, 42% of the 5-hour limit")
	c.Kill()
	fixture.WantIn(t, home.OK("usage", "--json"), `"used_percent":42`)
}

func TestAnAgentIsLimitedWhileItsTurnHasFailedAndAQuotaIsUsedUp(t *testing.T) {
	home := daemonHome(t, "")
	c := home.StartClaude("app")
	reset := time.Now().Add(time.Hour)
	home.Env = append(home.Env, "TZ=UTC")
	limited := "limited until " + reset.UTC().Format("15:04")
	c.Event("Stop", nil)
	reportUsage(c, 1000, 100, reset)
	fixture.WantIn(t, home.OK("who"), " finished ")
	c.Event("StopFailure", nil)
	fixture.WantIn(t, home.OK("who"), limited)
	fixture.WantIn(t, home.OK("status"), "1 "+limited)
	reportUsage(c, 1000, 100, time.Now().Add(-time.Second))
	fixture.WantIn(t, home.OK("who"), " failed ")
}

func TestTheDaemonAlertsOnUsageAndExportsIt(t *testing.T) {
	home := daemonHome(t, keepAlerts+"on = [\"failed\", \"limited\", \"context\"]\ncontext_percent = 75\n[metrics]\ntextfile = \"~/agents.prom\"\n")
	d := home.StartDaemon()
	d.Passes(1)
	c := home.StartClaude("app")
	c.WriteTranscript("A title", "A reply", 1000)
	c.Event("UserPromptSubmit", nil)
	c.SetStatus("busy", "")
	d.Await("transition", "to=working")
	reset := time.Now().Add(time.Hour)
	c.WriteTranscript("A title", "A reply", 300_000)
	reportUsage(c, 1000, 100, reset)
	awaitAlerts(t, home, "claude acme/app ")
	c.Event("StopFailure", nil)
	c.SetStatus("idle", "")
	d.Await("transition", "last_turn=failed")
	d.Passes(3)
	// The limit can be seen just before the failure is, so its alert may have no last turn.
	fixture.Eventually(t, "a second alert", func() bool { return len(alertLines(home)) >= 2 })
	if lines := alertLines(home); len(lines) != 2 {
		t.Fatalf("want two alerts; got %q", lines)
	}
	fixture.WantIn(t, alertLines(home)[0], `"context_percent":75`)
	fixture.WantIn(t, alertLines(home)[1], `"limited_until":"`, `"tool":"claude"`, `"repo":"acme/app"`)

	var metrics []byte
	fixture.Eventually(t, "the limit in the metrics", func() bool {
		metrics, _ = os.ReadFile(home.Path("agents.prom"))
		return strings.Contains(string(metrics), "reconciler_agents_limited 1\n")
	})
	fixture.WantIn(t, string(metrics), `reconciler_tokens{tool="claude",kind="output"} `, `reconciler_cost_usd{tool="claude"} 0.3`,
		`reconciler_quota_used_ratio{tool="claude",limit="",window="5h"} 1`+"\n", fmt.Sprintf(`window="5h"} %d`, reset.Unix()))
}

func TestDeclaredTasksAreKeptUntilTheyAreRemoved(t *testing.T) {
	home := daemonHome(t, "")
	home.Declare("a", agent.Working, "--tasks", "2/5")
	home.Declare("a", agent.Idle)
	fixture.WantIn(t, home.OK("who"), "TASKS", "2/5")
	for _, bad := range []string{"", "2", "6/5", "-1/5", "2/5/7", "1/99999999999999999999"} {
		fixture.WantIn(t, home.Run("declare", "--id", "a", "--tasks="+bad).Stderr, "DONE/TOTAL")
	}
	home.Declare("a", agent.Idle, "--tasks", "0/0")
	if tasks := home.Who().Agents[0].Tasks; tasks.Total != 0 {
		t.Errorf("the tasks are still %v", tasks)
	}
}

func TestAProviderGivesTasksInThreeForms(t *testing.T) {
	home := fixture.NewHome(t)
	dir := home.Repo("app", "acme/app")
	home.Configure("[[provider]]\nname = \"bot\"\nroot = \"~/runs\"\n" +
		"fields = {work_dir = \"dir\", run_state = \"state\", started_at = \"at\", tasks = \"plan\"}\nrun_state.working = [\"on\"]\n")
	for plan, want := range map[string]string{
		`"1/2"`: "1/2", `{"done": 1, "total": 3}`: "1/3", `[{"status": "completed"}, {"status": "pending"}]`: "1/2", `"3/2"`: "", `true`: "",
	} {
		home.Write("runs/a.json", fmt.Sprintf(`{"dir": %q, "state": "on", "at": "2026-01-02T03:04:05Z", "plan": %s}`, dir, plan))
		if got := home.Who().Agents[0].Tasks.String(); got != want {
			t.Errorf("%s gives the tasks %q, want %q", plan, got, want)
		}
	}
}
