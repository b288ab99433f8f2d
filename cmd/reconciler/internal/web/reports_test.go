package web_test

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/hack/fixture"
	"reconciler/reconcile/agent"
)

// writeSpend adds sessions that have ended. They are 13 hours apart, so none lies at the start of 24 hours or 7 days.
func (s *site) writeSpend(sessions int) {
	dirs := []string{s.Path("app"), s.Repo("site", "acme/site")}
	for i := range sessions {
		branch := []string{"main", "main", "eng-610", "feature/checkout/retry-failed-card-payments-" + fmt.Sprint(i)}[i%4]
		s.spend(fmt.Sprint("session", i), time.Now().Add(-time.Duration(i%50)*13*time.Hour), dirs[i%2], branch, "claude-sonnet-4-5", 70_001*(1+i*5%7))
	}
}

func (s *site) spend(session string, at time.Time, dir, branch, model string, output int) {
	s.Append(".claude/projects/app/"+session+".jsonl", fixture.JSON(s.t, fixture.Fields{
		"type": "assistant", "timestamp": at.UTC(), "sessionId": session, "cwd": dir, "gitBranch": branch,
		"message": fixture.Fields{"id": session + model, "model": model, "usage": fixture.Fields{"input_tokens": 1234, "output_tokens": output}},
	}))
}

// serveAtNoon serves the page in a time zone where no day ends during the test.
func serveAtNoon(t *testing.T, settings string) *site {
	s := &site{Home: fixture.NewConfinedHome(t, settings), t: t, client: new(http.Client)}
	s.Env = append(s.Env, fmt.Sprintf("TZ=Etc/GMT%+d", time.Now().UTC().Hour()-12))
	s.job, s.address, s.token = s.ServePage()
	return s
}

// tableOf runs the command that a report names, and returns each of its tables as rows of cells, without the header.
func (s *site) tableOf(command string) (tables [][][]string) {
	for text := range strings.SplitSeq(s.OK(strings.Fields(command)[1:]...), "\n\n") {
		var rows [][]string
		for _, line := range strings.Split(strings.TrimSpace(text), "\n")[1:] {
			rows = append(rows, regexp.MustCompile(`  +`).Split(strings.TrimRight(line, " █▏▎▍▌▋▊▉"), -1))
		}
		tables = append(tables, rows)
	}
	return tables
}

func TestUsageOnThePageIsThatOfTheCommand(t *testing.T) {
	t.Parallel()
	s := serveAtNoon(t, "")
	s.writeSpend(60)
	s.spend("session0", time.Now(), s.Path("app"), "main", "unpriced", 10)
	type spend struct {
		Name, Detail, Requests, Input, Output, Cost string
		CacheRead                                   string `json:"cache_read"`
		CacheWrite                                  string `json:"cache_write"`
	}
	type report struct {
		Command    string
		Total      spend
		Rows, Days []spend
	}
	check := func(period, by string) report {
		page := fixture.Decode[report](t, s.want(200, "GET", "/api/usage?period="+period+"&by="+by, ""))
		var got [][]string
		for _, row := range append(page.Rows, page.Total) {
			names := slices.DeleteFunc([]string{row.Name, row.Detail}, func(name string) bool { return name == "" })
			if by == "session" {
				slices.Reverse(names)
			}
			got = append(got, append(names, row.Requests, row.Input, row.Output, row.CacheRead, row.CacheWrite, row.Cost))
		}
		if diff := cmp.Diff(s.tableOf(page.Command)[0], got, cmpopts.SortSlices(slices.Compare[[]string])); diff != "" {
			t.Errorf("%s (-command +page):\n%s", page.Command, diff)
		}
		return page
	}
	for _, grouping := range app.Groupings() {
		check("30days", grouping.Name)
	}
	for _, period := range app.Periods(time.Now()) {
		page := check(period.Name, "day")
		used := slices.DeleteFunc(page.Days, func(day spend) bool { return day.Requests == "0" })
		if diff := cmp.Diff(page.Rows, used); diff != "" {
			t.Errorf("%s (-rows +chart):\n%s", period.Name, diff)
		}
	}
	if diff := cmp.Diff(s.tableOf("reconciler usage")[0], s.tableOf(check("30days", "day").Command)[0]); diff != "" {
		t.Errorf("30 days must be the command's default (-default +page):\n%s", diff)
	}
	s.want(400, "GET", "/api/usage?period=--update-prices&by=day", "")
	s.want(400, "GET", "/api/usage?period=today&by=--csv", "")
}

// writeJournal records 47 hours of work that ended an hour ago, and a subagent that waited in the last two.
func (s *site) writeJournal() {
	end := agent.Stamp(time.Now().Add(-time.Hour))
	start, parent := end.Add(-47*time.Hour), agent.NewID("bot", "parent")
	change := func(before time.Duration, name string, to agent.State, repo string) fixture.Fields {
		entry := fixture.Fields{"time": end.Add(-before), "id": agent.NewID("bot", name), "tool": "bot", "name": name, "to": to, "worktree": agent.Worktree{Repo: repo, Branch: "login"}}
		if name == "child" {
			entry["parent"] = parent
		}
		return entry
	}
	for _, entry := range []fixture.Fields{
		{"mark": "start", "time": start},
		change(47*time.Hour, "parent", agent.Working, "acme/app"),
		change(3*time.Hour, "child", agent.Working, "acme/app"),
		change(2*time.Hour, "child", agent.NeedsInput, "acme/app"),
		change(5*time.Minute, "other", agent.NeedsInput, "acme/site"),
		{"mark": "stop", "time": end},
	} {
		entry["version"] = 1
		s.Append(".local/state/reconciler/history/"+start.Format("20060102T150405.000Z")+".jsonl", fixture.JSON(s.t, entry))
	}
}

func TestHistoryOnThePageIsThatOfTheCommand(t *testing.T) {
	t.Parallel()
	s := serveAtNoon(t, "")
	s.writeJournal()
	type line struct{ Label, Parent, Name, Worked, Waited string }
	type report struct {
		Command       string
		Total         line
		Agents, Repos []line
	}
	load := func(period string) report {
		return fixture.Decode[report](t, s.want(200, "GET", "/api/history?period="+period, ""))
	}
	want := report{
		"reconciler history --since 7d", line{Worked: "1d23h", Waited: "2h05m"},
		[]line{{"parent", "", "", "1d23h", "-"}, {"child", "parent", "", "1h00m", "2h00m"}, {"other", "", "", "-", "5m"}},
		[]line{{"", "", "acme/app", "1d23h", "2h00m"}, {"", "", "acme/site", "-", "5m"}},
	}
	if diff := cmp.Diff(want, load("7d")); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if got := load("").Command; got != "reconciler history --since 24h" {
		t.Errorf("with no period got %q, want the command's default of 24h", got)
	}
	for _, period := range []string{"today", "yesterday", "week", "month", "7d", "30days"} { // the start of 24h moves
		page := load(period)
		tables := s.tableOf(page.Command)
		var command []line
		for _, cells := range tables[0][:len(tables[0])-1] { // the last line is the legend
			command = append(command, line{Label: cells[1], Worked: cells[6], Waited: cells[7]})
		}
		for _, cells := range tables[1][:len(tables[1])-1] { // and here it is a note
			command = append(command, line{Name: cells[0], Worked: cells[2], Waited: cells[3]})
		}
		if diff := cmp.Diff(command, append(page.Agents, page.Repos...), cmpopts.IgnoreFields(line{}, "Parent")); diff != "" {
			t.Errorf("%s (-command +page):\n%s", page.Command, diff)
		}
	}
}

func TestAnEmptyHistorySaysWhy(t *testing.T) {
	t.Parallel()
	notes := func(s *site, period string) string {
		return strings.Join(fixture.Decode[struct{ Notes []string }](t, s.want(200, "GET", "/api/history?period="+period, "")).Notes, " ")
	}
	fixture.WantIn(t, notes(serve(t, "history.enabled = false"), "today"), "turned off in the config")
	s := serveAtNoon(t, "notify.desktop = false")
	fixture.WantIn(t, notes(s, "today"), "service install")
	daemon := s.StartDaemon()
	fixture.Eventually(t, "today lacks nothing", func() bool { return notes(s, "today") == "" })
	fixture.WantIn(t, notes(s, "yesterday"), "was not recording")
	daemon.Stop(syscall.SIGTERM)

	s.Configure("notify.desktop = false\nhistory.enabled = false") // the page has read its config already
	s.StartDaemon()
	fixture.Eventually(t, "the daemon's config is blamed", func() bool { return strings.Contains(notes(s, "today"), "runs with a config") })
}

func TestOnAPhoneTheReportsAnswerInAFewTapsAndKeepTheirChoices(t *testing.T) {
	s := serveAtNoon(t, "")
	s.writeSpend(8)
	s.writeJournal()
	for _, team := range []string{"shop", "admin"} {
		dir := s.Worktree("app", team+"/api", "feature/checkout/retry-failed-card-payments-in-"+team)
		s.Write(dir+"/main.go", "package "+team)
		s.Declare(team, agent.Working, "--worktree", dir)
	}
	b := s.browse(360, 740, "light")
	tap := func(role, name string) { b.Do("await page.getByRole(%q, {name: %q}).first().tap()", role, name) }
	fitsAFinger := func() {
		b.Want("page.locator('main :is(a, button, select):visible').evaluateAll(all => all.filter(e => e.offsetHeight < 44).map(e => e.outerHTML))", "[]")
		t.Helper()
		b.Want("audit()", "[]")
	}

	tap("link", "Usage")
	b.See("reconciler usage --since week --by branch,repo", "acme/app")
	b.Do("await page.getByLabel('Period: more').selectOption({label: '7 days'})")
	tap("button", "Session")
	const chosen = "reconciler usage --since 7d --by session"
	b.See(chosen)
	b.Do("await page.getByRole('slider').tap({position: {x: 5, y: 5}})")
	b.See("$0.00, 0 tokens")
	tap("button", "retry-failed-card-payments-3")
	b.See("Cache read")
	fitsAFinger()
	b.Do("await page.reload()")
	b.See(chosen)

	b.Open(s.address + "/#/day")
	tap("button", "subagent of parent")
	b.See("reconciler history --since today", "Waits (1)", "2h05m")
	fitsAFinger()
	b.Do("await page.goBack()")
	b.See(chosen)

	b.Open(s.address + "/#/worktrees")
	b.See("admin/api and shop/api", "payments-in-admin")
	tap("button", "shop/api")
	b.See("~/shop/api")
	fitsAFinger()
}
