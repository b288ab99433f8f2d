package main

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"reconciler/cmd/reconciler/internal/doctor"
	"reconciler/hack/fixture"
	"reconciler/reconcile/enrich/usage"
	"reconciler/reconcile/system/statedir"
)

// usageChecks returns doctor's findings about usage.
func usageChecks(home *fixture.Home) (findings string) {
	for _, check := range fixture.Decode[struct{ Checks []doctor.Check }](home.T, home.Run("doctor", "--json").Stdout).Checks {
		if check.Name == "usage" {
			findings += fmt.Sprintf("%s: %s (%s)\n", check.Status, check.Detail, check.Fix)
		}
	}
	return findings
}

func spendDaysAgo(home *fixture.Home, days ...int) {
	for _, n := range days {
		spend(home, time.Now().AddDate(0, 0, -n).Format(time.RFC3339), opus, "/app", "main")
	}
}

func TestLostHistoryIsReportedUntilItIsRestored(t *testing.T) {
	t.Parallel()
	for name, lose := range map[string]func(home *fixture.Home, index, older string){
		"deleted":                 func(home *fixture.Home, index, _ string) { fixture.Must(home.T, os.Remove(index)) },
		"emptied":                 func(home *fixture.Home, index, _ string) { home.Write(index, "") },
		"replaced by an old copy": func(home *fixture.Home, index, older string) { home.Write(index, older) },
	} {
		t.Run(name, func(t *testing.T) {
			home := fixture.NewHome(t)
			index := usage.IndexPath(home.Env)
			home.OK("usage")
			older := home.Read(index)
			spendDaysAgo(home, 9, 8)
			home.OK("usage")
			backup := home.Read(index)
			fixture.Must(t, os.RemoveAll(home.Path(".claude/projects")))
			spendDaysAgo(home, 3, 2, 1) // more than is lost
			lose(home, index, older)
			for range 2 {
				fixture.WantIn(t, usageChecks(home), "warning", "has lost 2 responses", "backup")
				fixture.WantIn(t, home.OK("usage"), "has lost 2 responses", "$75.00+")
			}
			usageTotal(t, home.OK("usage", "--json", "--since=5d")) // no error where the period lacks nothing
			home.Write(index, backup)
			fixture.WantIn(t, usageChecks(home), "ok: 5 requests")
			usageTotal(t, home.OK("usage", "--json"))
		})
	}
}

func TestAnIndexThatCanBeMadeAgainIsNoLoss(t *testing.T) {
	t.Parallel()
	home := fixture.NewHome(t)
	spendDaysAgo(home, 2, 1)
	home.OK("usage")
	fixture.Must(t, os.Remove(usage.IndexPath(home.Env)))
	fixture.WantIn(t, usageChecks(home), "ok: 2 requests")
	if _, err := os.Stat(usage.IndexPath(home.Env)); err == nil {
		t.Error("doctor made an index, want no change")
	}
	usageTotal(t, home.OK("usage", "--json"))
}

func TestACountOfVersion1IsRead(t *testing.T) {
	t.Parallel()
	home := fixture.NewHome(t)
	home.Write(statedir.UsageCount.In(home.Env.StateDir()), `{"version":1,"responses":7,"latest":1767355200000,"lost":{"responses":2,"until":"2026-01-01T12:00:00Z"}}`)
	fixture.WantIn(t, usageChecks(home), "has lost 7 responses from 2026-01-0")
}

func TestDoctorNamesADamagedIndex(t *testing.T) {
	t.Parallel()
	home := fixture.NewHome(t)
	spendDaysAgo(home, 1)
	home.OK("usage")
	index := usage.IndexPath(home.Env)
	whole := home.Read(index)
	for _, damaged := range []string{whole[:8192], whole[:8192] + strings.Repeat("x", len(whole)-8192), "no database at all"} {
		home.Write(index, damaged)
		fixture.WantIn(t, usageChecks(home), "error", "usage.db", "nothing new is kept")
	}
}

func TestALogWhoseCountsCannotBeReadIsNamed(t *testing.T) {
	t.Parallel()
	home := fixture.NewHome(t)
	spendDaysAgo(home, 1)
	log := home.Append(".claude/projects/app/new.jsonl", `{"type":"assistant","message":{"id":"a","model":"`+opus+`","usage":{"tokens":{"input":1000}}}}`)
	fixture.WantIn(t, usageChecks(home), "warning", log)
	for range 2 {
		fixture.WantIn(t, home.OK("usage", "--json"), log, `"cost_usd":25,"cost_partial":true`)
	}
}

func TestSpendStaysWithItsRepositoryWhenAWorktreeIsPrunedBeforeItIsRead(t *testing.T) {
	t.Parallel()
	home := fixture.NewConfinedHome(t, "")
	app := home.Path("app")
	linked := home.Worktree("app", "app-fix", "fix")
	spend(home, time.Now().Format(time.RFC3339), opus, linked+"/src", "fix")
	fixture.WantIn(t, home.OK("worktrees", "prune", "--older-than=0s", "--yes", app), "Removed 1 worktree")
	wantLines(t, usageRows(home, "--by repo"), "acme/app,1,0,1000000,0,0,25,0")
}

func TestSpendStaysWithItsRepositoryWhenAWorktreeIsRemovedByHandBeforeItIsRead(t *testing.T) {
	t.Parallel()
	home := fixture.NewConfinedHome(t, "")
	linked := home.Worktree("app", "app-fix", "fix")
	claude := home.StartClaude("app-fix")
	claude.Event("UserPromptSubmit", nil)
	claude.Kill()
	fixture.Must(t, os.RemoveAll(statedir.Records.In(home.Env.StateDir())))
	spend(home, time.Now().Format(time.RFC3339), opus, linked+"/src", "fix")
	home.Git("app", "worktree", "remove", linked)
	wantLines(t, usageRows(home, "--by repo"), "acme/app,1,0,1000000,0,0,25,0")
}
