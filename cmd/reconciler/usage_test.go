package main

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/ncruces/go-sqlite3"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/cmd/reconciler/internal/usagereport"
	"reconciler/hack/corpus"
	"reconciler/hack/fixture"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/usage"
)

// spend records a response of Claude's with a million tokens of output.
func spend(home *fixture.Home, at, model, dir, branch string) {
	home.Append(".claude/projects/app/one.jsonl", fixture.JSON(home.T, fixture.Fields{
		"type": "assistant", "timestamp": at, "sessionId": "one", "cwd": dir, "gitBranch": branch,
		"message": fixture.Fields{"id": at + model + branch, "model": model, "usage": fixture.Fields{"input_tokens": 0, "output_tokens": 1_000_000}},
	}))
}

const opus = "claude-opus-4-6" // $25 for a million tokens of output

func wantLines(t *testing.T, got string, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, strings.Split(strings.TrimSuffix(got, "\n"), "\n")); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

// usageRows returns the CSV without its header.
func usageRows(home *fixture.Home, args string) string {
	_, rows, _ := strings.Cut(home.Run(append([]string{"usage", "--csv"}, strings.Fields(args)...)...).Stdout, "\n")
	return rows
}

func TestUsageGroupsByLocalTimeAndFilters(t *testing.T) {
	t.Parallel()
	home := fixture.NewHome(t)
	home.Env = append(home.Env, "TZ=America/New_York")
	app, web := home.Repo("app", "acme/app"), home.Repo("web", "other/web")
	spend(home, "2025-11-01T03:59:59Z", opus, app, "main") // still October there
	spend(home, "2025-11-03T04:59:59Z", opus, web, "main") // the end of a Sunday of 25 hours
	spend(home, "2025-11-03T05:00:00Z", opus, web, "fix")
	const one, two = "1,0,1000000,0,0,25,0", "2,0,2000000,0,0,50,0"
	for args, want := range map[string][]string{
		"--until 2025-12-01":                                  {"2025-10-31," + one, "2025-11-02," + one, "2025-11-03," + one},
		"--since 2025-11-01 --until 2025-11-02":               {"2025-11-02," + one},
		"--since 2025-01-01 --by week":                        {"2025-10-27," + two, "2025-11-03," + one},
		"--since 2025-01-01 --by month,tool":                  {"2025-10,claude," + one, "2025-11,claude," + two},
		"--since 2025-01-01 --by repo --by branch":            {"other/web,fix," + one, "other/web,main," + one, "acme/app,main," + one},
		"--since 2025-01-01 --by model,session --repo acme/*": {opus + ",one," + one + "," + string(agent.NewID("claude", "one")) + ",fix"},
		"--since 2025-01-01 --by repo --branch f*":            {"other/web," + one},
		"--since 2025-01-01 --by repo --worktree " + app:      {"acme/app," + one},
		"--since 2025-01-01 --tool codex":                     {""},
	} {
		t.Run(args, func(t *testing.T) { wantLines(t, usageRows(home, args), want...) })
	}
	home.Env = append(home.Env, "TZ=JST-9")
	wantLines(t, usageRows(home, "--until 2025-12-01"), "2025-11-01,"+one, "2025-11-03,"+two)
	home.Configure(`allow.repos = ["acme/app"]`)
	wantLines(t, usageRows(home, "--since 2025-01-01 --by repo"), "acme/app,"+one)
}

func TestUsageShowsTheLast30DaysByDefault(t *testing.T) {
	t.Parallel()
	home := fixture.NewHome(t)
	fixture.WantIn(t, home.OK("usage"), "No usage is on record since")
	for _, days := range []int{0, 28, 31} {
		spend(home, time.Now().AddDate(0, 0, -days).Format(time.RFC3339), opus, "/app", "main")
	}
	fixture.WantIn(t, home.OK("usage"), "$25.00  ████", "$50.00", "Cost is at API prices", "pi-ai")
}

func TestUsageNamesModelsWithNoPriceUntilTheConfigGivesOne(t *testing.T) {
	t.Parallel()
	home := fixture.NewHome(t)
	now := time.Now().Format(time.RFC3339)
	spend(home, now, opus, "/app", "main")
	spend(home, now, "own\x1b[2J-model", "/app", "main")
	text := home.OK("usage", "--by", "model")
	fixture.WantIn(t, text, " ?  ", "$25.00+", "No price for own")
	if strings.Contains(text, "\x1b") {
		t.Errorf("an escape reached the terminal: %q", text)
	}
	fixture.WantIn(t, home.OK("usage", "--by", "model", "--json"), `"unpriced_models":["own\u001b[2J-model"]`, `"unpriced_requests":1,"cost_usd":25,"cost_partial":true}`, `"unpriced_requests":1,"cost_partial":true}]`)
	home.Configure("[[usage.price]]\nmodel = \"own\\u001b[2J-model\"\ninput = 1\noutput = 2.5")
	wantLines(t, usageRows(home, "--by tool"), "claude,2,0,2000000,0,0,27.5,0")
	home.Configure(home.OK("config"))
	wantLines(t, usageRows(home, "--by tool"), "claude,2,0,2000000,0,0,27.5,0")
}

func TestUsageJSONKeepsItsFields(t *testing.T) {
	t.Parallel()
	home := fixture.NewHome(t)
	_, err := corpus.Write(home.Dir, 1e6, 1)
	fixture.Must(t, err)
	spend(home, "2026-01-02T00:00:00Z", "own-model", "/app", "main")
	home.Write(".codex/sessions/bad.jsonl.zst", "not compressed")
	fixture.KeepsFields(t, "testdata/usage.json", home.OK("usage", "--json", "--since=2026-01-01", "--until=2027-01-01", "--by=day,week,month,tool,model,repo,branch,session"))
}

func TestUsageCSVKeepsNamesAsText(t *testing.T) {
	t.Parallel()
	indented := " +x"
	for branch, want := range map[string]string{
		"=1+1": "'=1+1", "@x": "'@x", "-x": "'-x", indented: "' +x", "007": "'007", "1.10": "'1.10", "1e5": "'1e5", "true": "'true",
		"a;=1": "a;'=1", `a,"b`: `"a,""b"`, "fix/1": "fix/1", "é": "é",
	} {
		home := fixture.NewHome(t)
		spend(home, time.Now().Format(time.RFC3339), opus, "/app", branch)
		header := "branch,requests,input,output,cache_read,cache_write,cost_usd,unpriced_requests"
		if branch == "é" {
			header = "\uFEFF" + header
		}
		wantLines(t, home.OK("usage", "--csv", "--by=branch"), header, want+",1,0,1000000,0,0,25,0")
	}
}

func TestUsageRefusesBadFlagsAndPrices(t *testing.T) {
	t.Parallel()
	home := fixture.NewHome(t)
	refused := func(want string, args ...string) {
		t.Helper()
		result := home.Run(append([]string{"usage"}, args...)...)
		if result.Code != 2 {
			t.Errorf("%v: %+v", args, result)
		}
		fixture.WantIn(t, result.Stderr, want)
	}
	for args, want := range map[string]string{
		"--by year": "day, week", "--by=": "empty", "--since=": "--since", "--until soon": "--until", "--since today --until 3d": "not before",
		"--tool aider": "only for claude", "--tool=": "empty", "--repo https://example.com/acme/app": "OWNER/NAME", "--json --csv": "only one",
	} {
		refused(want, strings.Fields(args)...)
	}
	for price, want := range map[string]string{
		`{input = 1, output = 1}`: "no model", `{model = "m", input = 1}`: "needs both", `{model = "m", input = nan, output = 1}`: "NaN",
		`{model = "m", input = 1, output = -1}`: "-1", `{model = "m", input = "1", output = 1}`: "input",
		`{model = "m", input = 1, output = 1}, {model = "M", input = 1, output = 1}`: "two prices",
	} {
		home.Configure("usage.price = [" + price + "]")
		refused(want)
	}
}

func usageTotal(t *testing.T, output string) corpus.Counts {
	t.Helper()
	report := fixture.Decode[struct {
		Total  corpus.Counts
		Errors []any
	}](t, output)
	if len(report.Errors) > 0 {
		t.Errorf("errors: %v", report.Errors)
	}
	return report.Total
}

func TestUsageIsExactAfterKillsAndWithRunsAtTheSameTime(t *testing.T) {
	t.Parallel()
	home := fixture.NewHome(t)
	history, err := corpus.Write(home.Dir, 20e6, 1)
	fixture.Must(t, err)
	index := usage.IndexPath(home.Env)
	for range 3 {
		fixture.Must(t, os.RemoveAll(home.Env.StateDir()))
		killWhileWriting(t, home, index)
		var jobs []*fixture.Job
		for range 3 {
			jobs = append(jobs, home.Launch("usage", "--json", "--until=2027-01-01"))
		}
		for _, job := range jobs {
			if got := usageTotal(t, job.Result().Stdout); got != history.Total() {
				t.Errorf("got %+v, want %+v", got, history.Total())
			}
		}
	}
}

// killWhileWriting kills an update once it has a journal for a database that has its tables. If it
// is too quick to be caught, it ends by itself.
func killWhileWriting(t *testing.T, home *fixture.Home, index string) {
	empty, err := usage.Open(t.Context(), index)
	fixture.Must(t, err)
	fixture.Must(t, empty.Close())
	cmd := home.Command(fixture.Binary(t), "usage", "--update")
	fixture.Must(t, cmd.Start())
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	for len(ended) == 0 {
		if _, err := os.Stat(index + "-journal"); err == nil {
			_ = cmd.Process.Kill() // it may have just ended
		}
	}
}

func TestUsageLeavesAnIndexThatItCannotUseAndSaysSo(t *testing.T) {
	t.Parallel()
	for want, spoil := range map[string]func(home *fixture.Home, index string){
		"not a database": func(home *fixture.Home, index string) { home.Write(index, strings.Repeat("damaged ", 1000)) },
		"newer reconciler": func(home *fixture.Home, index string) {
			db, err := sqlite3.Open(home.Write(index, ""))
			fixture.Must(t, err)
			defer db.Close()
			fixture.Must(t, db.Exec("PRAGMA user_version = 1000"))
		},
	} {
		home := fixture.NewHome(t)
		index := usage.IndexPath(home.Env)
		spend(home, time.Now().Format(time.RFC3339), opus, "/app", "main")
		spoil(home, index)
		before := home.Read(index)
		fixture.WantIn(t, home.OK("usage"), "$25.00", want, "usage.db", "only the transcripts that still exist")
		if home.Read(index) != before {
			t.Errorf("%s: the index was changed", want)
		}
	}
}

func TestTheDaemonIndexesATranscriptByItself(t *testing.T) {
	t.Parallel()
	home := fixture.NewConfinedHome(t, "")
	daemon := home.StartDaemon("--interval=20ms")
	spend(home, time.Now().Format(time.RFC3339), opus, home.Dir, "main")
	elsewhere := fixture.NewHome(t) // It has no transcripts, and shares the index.
	elsewhere.Env = append(elsewhere.Env, "XDG_STATE_HOME="+home.Path(".local/state"))
	fixture.Eventually(t, "the response is in the index", func() bool { return usageTotal(t, elsewhere.OK("usage", "--json")).Requests == 1 })
	daemon.Stop(syscall.SIGTERM)
	if n := daemon.Count("the usage index is not up to date"); n > 0 {
		t.Errorf("%v", daemon.Log())
	}
}

func TestSinceAndUntilTakeNamedDays(t *testing.T) {
	santiago, err := time.LoadLocation("America/Santiago") // September 6 began at 01:00.
	fixture.Must(t, err)
	now := time.Date(2026, 9, 6, 9, 0, 0, 0, santiago)
	for text, want := range map[string]string{
		"today": "Sep 6 01:00 to Sep 7 00:00", "yesterday": "Sep 5 00:00 to Sep 6 01:00", "2026-09-06": "Sep 6 01:00 to Sep 7 00:00", "2h": "Sep 6 07:00 to Sep 6 07:00",
		"week": "Aug 31 00:00 to Sep 7 00:00", "month": "Sep 1 00:00 to Oct 1 00:00", // it is a Sunday
	} {
		since, err := app.ParseSince(text, now)
		fixture.Must(t, err)
		until, err := app.ParseUntil(text, now)
		fixture.Must(t, err)
		if got := fmt.Sprint(since.Format("Jan 2 15:04"), " to ", until.Format("Jan 2 15:04")); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestUsageSaysWhichRepositoryWasProbablyMeant(t *testing.T) {
	t.Parallel()
	home := fixture.NewHome(t)
	spend(home, time.Now().Format(time.RFC3339), opus, home.Repo("app", "acme/app"), "main")
	wantExit(t, home.Run("usage", "--repo", "acme/ap"), 0, `did you mean "acme/app"`)
	wantExit(t, home.Run("usage", "--repo", "ap", "--json"), 0, `did you mean "app"`)
	if got := home.Run("usage", "--repo", "app").Stderr; got != "" {
		t.Errorf("a warning for the right name: %s", got)
	}
}

func TestUsageHasTheListsIDsAndLabelsAndSelectsByThem(t *testing.T) {
	t.Parallel()
	home := fixture.NewConfinedHome(t, "")
	app := home.Path("app")
	for _, s := range [][2]string{{"running", "main"}, {"old", "fix"}, {"older", "fix"}} {
		home.Append(".claude/projects/app/"+s[0]+".jsonl", fixture.JSON(t, fixture.Fields{
			"sessionId": s[0], "cwd": app, "gitBranch": s[1], "message": fixture.Fields{"id": s[0], "model": opus, "usage": fixture.Fields{"output_tokens": 1}},
		}))
	}
	home.OK("declare", "--tool=claude", "--id=running", "--state=working", "--name=login", "--worktree="+app)
	listed, old := home.Only(), agent.NewID("claude", "old")
	sessions := func(words ...string) (found []string) {
		for _, row := range fixture.Decode[struct{ Rows []usagereport.Group }](t, home.OK(append([]string{"usage", "--json", "--by=session"}, words...)...)).Rows {
			found = append(found, fmt.Sprint(row.Session, " ", row.ID, " ", row.Label))
		}
		return found
	}
	running, ended := fmt.Sprint("running ", listed.ID, " login"), fmt.Sprint("old ", old, " fix-", old[:4])
	for word, want := range map[string]string{"login": running, listed.ID.Short(): running, "fix-" + string(old[:4]): ended, old.Short(): ended} {
		if diff := cmp.Diff([]string{want}, sessions(word)); diff != "" {
			t.Errorf("usage %s (-want +got):\n%s", word, diff)
		}
	}
	fixture.WantIn(t, home.OK("usage", "--by=session"), listed.ID.Short()+"  login")
	fixture.WantIn(t, home.Run("usage", "fix").Stderr, "could mean 2 agents")
	fixture.WantIn(t, home.Run("usage", "logn").Stderr, "login")
}

// recordStopped stores a session as its row was while it ran, in a checkout of ~/app.
func recordStopped(home *fixture.Home, id agent.ID, session, dir, branch string) {
	const store = ".local/state/reconciler/sessions/sessions.jsonl"
	if _, err := os.Stat(home.Path(store)); err != nil {
		home.Append(store, `{"version":1}`)
	}
	home.Append(store, fixture.JSON(home.T, fixture.Fields{
		"id": id, "tool": "claude", "native_id": session, "end": "stopped", "ended_at": time.Now(), "prompted": true, "dir": dir,
		"worktree": fixture.Fields{"path": dir, "repo_dir": home.Path("app"), "branch": branch},
	}))
}

func TestUsageHasTheIDAndTheWorktreesBranchThatAnEndedSessionHad(t *testing.T) {
	t.Parallel()
	home := fixture.NewConfinedHome(t, "")
	login, rowID := home.Worktree("app", "login", "login"), agent.NewID("claude", "its process")
	for session, dir := range map[string]string{"linked": login, "main": home.Path("app")} {
		home.Append(".claude/projects/app/"+session+".jsonl", fixture.JSON(t, fixture.Fields{
			"sessionId": session, "cwd": dir, "message": fixture.Fields{"id": session, "model": opus, "usage": fixture.Fields{"output_tokens": 1}},
		}))
	}
	recordStopped(home, rowID, "linked", login, "login")
	recordStopped(home, agent.NewID("claude", "main"), "main", home.Path("app"), "its-last")
	linked := usagereport.Group{Session: "linked", ID: rowID, Label: "login", Branch: "login"}
	inMain := usagereport.Group{Session: "main", ID: agent.NewID("claude", "main"), Label: "its-last"}
	for word, want := range map[string]usagereport.Group{rowID.Short(): linked, "--branch=login": linked, "its-last": inMain} {
		got := fixture.Decode[struct{ Rows []usagereport.Group }](t, home.OK("usage", "--json", "--by=session,branch", word)).Rows
		if diff := cmp.Diff([]usagereport.Group{want}, got); diff != "" {
			t.Errorf("usage %s (-want +got):\n%s", word, diff)
		}
	}
}
