package sessions

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/process"
	"reconciler/reconcile/system/statedir"
	"reconciler/reconcile/system/terminal"
	"reconciler/resources/catalogue"
)

func TestOnlyListedFlagsAreKept(t *testing.T) {
	for _, c := range []struct {
		tool string
		args []string
		want Command
	}{
		{"claude", []string{"--model", "m", "--add-dir", "/a", "/b c", "fix the login", "--append-system-prompt", "prose", "--", "--restricted"},
			Command{Flags: [][]string{{"--add-dir", "/a", "/b c"}}}},
		{"claude", []string{"--settings", `{"env": {"KEY": "secret"}}`}, Command{Omitted: []string{"--settings"}}},
		{"claude", []string{`--settings={"permissions": {}}`}, Command{Limiting: []string{"--settings"}}},
		{"codex", []string{"-sread-only", "-c", "approval_policy=never", "-c", "mcp_servers.x.env.KEY=secret", "a prompt"},
			Command{Flags: [][]string{{"-s", "read-only"}, {"-c", "approval_policy=never"}}, Omitted: []string{"-c"}}},
		{"gemini", []string{"-i", "a prompt", "-m", "x", "--approval-mode=plan", "-m", "x"}, Command{Flags: [][]string{{"-m", "x"}, {"--approval-mode=plan"}}}},
		{"gemini", []string{"--include-directories", "../lib", "/review the login"}, Command{Flags: [][]string{{"--include-directories", "../lib"}}}},
		{"claude", []string{"--add-dir=/a", "修复登录"}, Command{Flags: [][]string{{"--add-dir=/a"}}}},
		{"pi", []string{"-e", "https://me:secret@example.com/x"}, Command{Omitted: []string{"-e"}}},
		{"pi", []string{"--api-key", "secret", "-nt"}, Command{Flags: [][]string{{"-nt"}}}},
	} {
		var got Command
		got.SetFlags(catalogue.Lookup(c.tool), c.args)
		c.want.FlagsKnown = true
		if diff := cmp.Diff(c.want, got, cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%s %q (-want +got):\n%s", c.tool, c.args, diff)
		}
	}
}

func TestPisPluginReportsTheFlagsThatTheCatalogueLists(t *testing.T) {
	source, err := os.ReadFile("../../../resources/plugins/pi.ts")
	if err != nil {
		t.Fatal(err)
	}
	words, launch := strings.Fields(strings.ReplaceAll(string(source), `"`, " ")), catalogue.Lookup("pi").Session
	for _, flag := range slices.Concat(launch.Switches, launch.Values) {
		if !slices.Contains(words, flag) {
			t.Errorf("pi.ts lacks %s", flag)
		}
	}
}

func TestASessionIsLostOnlyOnEvidence(t *testing.T) {
	table, now := process.NewTable(), time.Now()
	self, _ := table.Get(os.Getpid())
	alive := process.Identity(self)
	gone := alive
	gone.Start++
	in := func(server agent.Process) terminal.Location { return terminal.Location{Server: server} }
	for name, c := range map[string]struct {
		tool string
		run  Run
		want End
	}{
		"it runs":                        {"codex", Run{Process: alive, Watched: true, Terminal: in(gone)}, Open},
		"its terminal outlived it":       {"codex", Run{Process: gone, Watched: true, Terminal: in(alive)}, Closed},
		"its server ended with it":       {"codex", Run{Process: gone, Watched: true, Terminal: in(gone)}, Lost},
		"nobody saw which ended first":   {"opencode", Run{Process: gone, Hooked: true, Terminal: in(gone)}, Closed},
		"it was the server's only pane":  {"codex", Run{Process: gone, Watched: true, Terminal: terminal.Location{Server: gone, Alone: true}}, Closed},
		"its launcher recorded no quit":  {"codex", Run{Process: gone, Launcher: gone, Terminal: in(alive)}, Lost},
		"its launcher has yet to record": {"codex", Run{Process: gone, Launcher: alive}, Open},
		"its hooks told of no end":       {"gemini", Run{Process: gone, Hooked: true, Terminal: in(alive)}, Lost},
		"its hooks told of an end":       {"gemini", Run{Process: gone, Hooked: true, Closing: true, Terminal: in(alive)}, Closed},
	} {
		s := Session{End: Open, Tool: c.tool, Run: c.run, SeenAt: now, EndedAt: now.Add(-2 * Grace)}
		if got := s.EndNow(table, nil, now); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestContinueIsDueOnlyOnceAndOnlyIfNobodyElseWill(t *testing.T) {
	now := agent.Stamp(time.Now())
	until := now.Add(time.Hour).In(time.FixedZone("far", 13*3600))
	failed := agent.Agent{Status: agent.Status{State: agent.Idle, LastTurn: agent.Failed}, TurnEndedAt: now}
	limited := failed
	limited.LimitedUntil = until
	later := failed
	later.TurnEndedAt = now.Add(time.Minute)
	working := agent.Agent{Status: agent.Status{State: agent.Working}}
	for name, c := range map[string]struct {
		tool    string
		rows    []agent.Agent
		resumed bool
		due     bool
	}{
		"the limit has lifted":           {"codex", []agent.Agent{limited, failed}, false, true},
		"a spent balance has no reset":   {"codex", []agent.Agent{failed}, false, false},
		"its owner has prompted it":      {"codex", []agent.Agent{limited, working, failed}, false, false},
		"a turn ran while nobody looked": {"codex", []agent.Agent{limited, later}, false, false},
		"it continues by itself":         {"claude", []agent.Agent{limited}, false, false},
		"a resume has ended that":        {"claude", []agent.Agent{limited}, true, true},
		"its server continues":           {"opencode", []agent.Agent{limited}, true, false},
	} {
		s := &Session{ID: "a", End: Open, Tool: c.tool, SeenAt: now}
		for _, row := range c.rows {
			s.Limit.follow(&row, s.Run.Process, now)
		}
		if c.resumed {
			s.Run.Process.PID = 1
		}
		if got := s.ContinuesAt().Equal(until.Add(continueMargin)); got != c.due {
			t.Errorf("%s: it continues at %v, want that due to be %v", name, s.ContinuesAt(), c.due)
		}
		store := NewStore(t.TempDir())
		err := store.Update(func(f *File) error { f.Sessions = []*Session{s}; return nil })
		first, _ := store.SettleLimit("a", true)
		second, _ := store.SettleLimit("a", true)
		if err != nil || first != c.due || second {
			t.Errorf("%s: it is sent %v and then %v, error %v; want %v and then false", name, first, second, err, c.due)
		}
	}
}

// version1 is the stored format, with a line that is damaged.
const version1 = `{"version":1}
{"id":"00000000000000aa","end":"lost","ended_at":"2026-01-02T03:04:05Z","seen_at":"2026-01-02T03:00:00Z","earlier_ids":["00000000000000bb"],"tool":"claude","native_id":"abc","prompted":true,"name":"login","dir":"/src/app","program":"claude","flags":[["--add-dir","/a"]],"flags_known":true,"folders":["CLAUDE_CONFIG_DIR=/c"],"run":{"process":{"pid":7,"start":9,"boot":"old"},"terminal":{"tmux":{"socket":"/s","session":"work","index":2,"key":"k"}},"watched":true}}
{"id":"00000000000000cc","end":"lost","tool":
`

func TestVersion1OpensWholeAndExpires(t *testing.T) {
	store := NewStore(t.TempDir())
	if err := statedir.Write(store.path(), []byte(version1)); err != nil {
		t.Fatal(err)
	}
	all, err := store.All()
	if err != nil || len(all) != 1 {
		t.Fatalf("got %d sessions and error %v, want one", len(all), err)
	}
	encoded, _ := json.Marshal(all[0])
	if diff := cmp.Diff(strings.Split(version1, "\n")[1], string(encoded)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	file := File{Sessions: slices.Clone(all)}
	if file.expire(all[0].EndedAt.Add(kept + time.Hour)); len(file.Sessions) > 0 {
		t.Error("it has not expired")
	}
	if err := statedir.Write(store.path(), []byte(`{"version":2}`)); err != nil {
		t.Fatal(err)
	}
	if err := store.Update(func(*File) error { return nil }); err == nil {
		t.Error("a newer version's file was rewritten")
	}
}

func TestAProcessThatOutlivesItsShimIsNoNewRun(t *testing.T) {
	stopped := &Session{ID: "a", End: Stopped, Tool: "copilot", NativeID: "abc", Run: Run{Process: agent.Process{PID: 7, Start: 1, Boot: "old"}}}
	file := File{Sessions: []*Session{stopped}}
	file.see(&Sighting{Agent: agent.Agent{ID: "b", Tool: "copilot", SessionIDs: []string{"abc"}}, process: agent.Process{PID: 8}, orphan: true})
	if len(file.Sessions) != 1 || file.Sessions[0].End != Stopped {
		t.Errorf("got %+v, want only the stopped session", file.Sessions[0])
	}
}
