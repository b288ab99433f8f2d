package provider

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"reconciler/config"
	"reconciler/hack/fixture"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

// block leaves room for more keys in [[provider]] and in [provider.fields], and for more tables.
const block = `
[[provider]]
name = "acme"
root = "~/runs"
%s
[provider.run_state]
working = ["running", "true"]
needs_input = [" Waiting "]
done = ["3"]
[provider.fields]
work_dir = "dir"
run_state = "status"
started_at = "started"
updated_at = "beat"
branch = "git.branch"
pr = "pr"
%s
`

var now = time.Date(2026, 1, 2, 12, 0, 0, 0, time.UTC)

func newHome(t *testing.T, keys, rest string) *fixture.Home {
	home := fixture.NewHome(t)
	home.Configure(fmt.Sprintf(block, keys, rest))
	return home
}

func observe(home *fixture.Home) ([]agent.Observation, error) {
	return Observers(home.Config())[0].Observe(context.Background(), &reconcile.View{Now: now})
}

func only(t *testing.T, home *fixture.Home) agent.Observation {
	t.Helper()
	observations, err := observe(home)
	if err != nil || len(observations) != 1 {
		t.Fatalf("want one observation, got %+v, error %v", observations, err)
	}
	return observations[0]
}

const sound = `"dir": "/src/app", "status": "running", "started": "2026-01-02T11:00:00Z", "beat": "2026-01-02T11:59:00Z",
"git": {"branch": "eng-612"}, "pr": 637, "prompt": "fix the thing"`

// with returns a sound run with some members replaced: in JSON, the last of two wins.
func with(members string) string { return "{" + sound + ", " + members + "}" }

func soundObservation() agent.Observation {
	return agent.Observation{
		Tool: "acme", Source: agent.Source{Name: "provider:acme", Priority: 150}, NativeID: "r1",
		Status: agent.Status{State: agent.Working}, Branch: "eng-612",
		Details:   agent.Details{Dir: "/src/app", PR: 637, StartedAt: now.Add(-time.Hour)},
		UpdatedAt: now.Add(-time.Minute), Expires: now.Add(14 * time.Minute),
	}
}

func TestOtherSpellingsGiveTheSameRun(t *testing.T) {
	for name, content := range map[string]string{
		"as it is":           "{" + sound + "}",
		"BOM and CRLF":       "\ufeff{\r\n\t" + sound + "\r\n}\r\n",
		"case and padding":   with(`"status": " RUNNING\n"`),
		"a boolean state":    with(`"status": true`),
		"a number in quotes": with(`"pr": " 637"`),
		"a whole fraction":   with(`"pr": 637.0`),
		"a final slash":      with(`"dir": "\/src\/app\/"`),
		"another zone":       with(`"started": "2026-01-02T13:00:00.000+02:00"`),
		"a space for the T":  with(`"started": "2026-01-02 11:00:00z"`),
		"strftime's zone":    with(`"started": "2026-01-02T13:00:00.000+0200"`),
		"a flattened key":    with(`"git": null, "git.branch": "eng-612"`),
		"Latin-1 elsewhere":  with("\"title\": \"caf\xe9\""),
	} {
		t.Run(name, func(t *testing.T) {
			home := newHome(t, "", "")
			home.Write("runs/r1.json", content)
			if diff := cmp.Diff(soundObservation(), only(t, home), cmpopts.IgnoreFields(agent.Observation{}, "Path")); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestABadOptionalFieldLosesOnlyItself(t *testing.T) {
	modified := now.Add(-2 * time.Minute)
	byFile := func(o *agent.Observation) { o.UpdatedAt, o.Expires = modified, now.Add(13*time.Minute) }
	noPR, noBranch := func(o *agent.Observation) { o.PR = 0 }, func(o *agent.Observation) { o.Branch = "" }
	for _, c := range []struct {
		members, note string
		change        func(*agent.Observation)
	}{
		{`"pr": "soon"`, `pr (pr) is "soon", not a whole number`, noPR},
		{`"pr": 1.5`, "is 1.5", noPR},
		{`"pr": -1`, "is -1", noPR},
		{`"pr": 1e999`, "is 1e999", noPR},
		{`"pr": "NaN"`, "NaN", noPR},
		{`"pr": null`, "", noPR},
		{`"pr": 0`, "", noPR},
		{`"git": {"branch": "a..b"}`, "not a branch name", noBranch},
		{`"git": {"branch": false}`, "is false", noBranch},
		{`"git": {"branch": []}`, "is an array", noBranch},
		{`"git": "none"`, "", noBranch},
		{`"beat": "yesterday"`, "not an rfc3339 time", byFile},
		{`"beat": "2027-01-01T00:00:00Z"`, "in the future", byFile},
		{`"beat": ""`, "", byFile},
		{`"status": "dozing"`, `"dozing", which [provider.run_state] does not list`, func(o *agent.Observation) { o.State = agent.Unknown }},
		{`"status": "waiting"`, "", func(o *agent.Observation) { o.State = agent.NeedsInput }},
		{`"status": 3`, "", func(o *agent.Observation) { o.State = agent.Done }},
	} {
		t.Run(c.members, func(t *testing.T) {
			home := newHome(t, "", "")
			fixture.Must(t, os.Chtimes(home.Write("runs/r1.json", with(c.members)), modified, modified))
			got, want := only(t, home), soundObservation()
			if !strings.Contains(got.Note, c.note) || (got.Note == "") != (c.note == "") {
				t.Errorf("note %q, want %q", got.Note, c.note)
			}
			c.change(&want)
			want.Note = got.Note
			if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(agent.Observation{}, "Path")); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func faultOf(o agent.Observation) string {
	if o.Fault == nil {
		return ""
	}
	return o.Fault.Error()
}

func TestARefusalNamesTheFileTheFieldAndTheFault(t *testing.T) {
	const prose = "please fix the login bug"
	for content, want := range map[string]string{
		`{"status": "running"}`:                           "work_dir (dir) is missing; started_at (started) is missing",
		with(`"dir": "src/app"`):                          `work_dir (dir) is "src/app", not an absolute path`,
		with(`"dir": "` + prose + `"`):                    "work_dir (dir) is text of 24 bytes, not an absolute path",
		with(`"status": null`):                            "run_state (status) is missing",
		with(`"status": {"text": "` + prose + `"}`):       "run_state (status) is an object, not a word",
		with(`"started": 1767351600`):                     "started_at (started) is 1767351600, not an rfc3339 time",
		with(`"started": "2026-01-02T11:00:00"`):          "with its zone",
		with(`"started": "9999-12-31T23:59:59-12:00"`):    "not in the years 1970 to 9999",
		with(`"x": ` + strings.Repeat("[", 100_000)):      "exceeded max depth",
		"{\n" + `"dir": "/src/app",` + "\n}":              "not valid JSON at line 3",
		"\xff\xfe{\x00}\x00":                              "not UTF-8",
		`["` + prose + `"]`:                               "not a JSON object",
		"null":                                            "not a JSON object",
		" \n":                                             "the file is empty",
		with(`"x": "` + strings.Repeat("x", 1<<20) + `"`): "over the limit of 1 MiB",
	} {
		home := newHome(t, "", "")
		home.Write("runs/r1.json", content)
		if fault := faultOf(only(t, home)); !strings.HasPrefix(fault, "~/runs/r1.json: ") || !strings.Contains(fault, want) || strings.Contains(fault, "login") {
			t.Errorf("%.60q: fault %q, want %q", content, fault, want)
		}
	}
}

func TestUnixTimes(t *testing.T) {
	started := time.Date(2026, 1, 2, 11, 0, 0, 250e6, time.UTC)
	for _, c := range []struct{ format, value, fault string }{
		{config.UnixMS, "1767351600250", ""},
		{config.UnixMS, `"1767351600250"`, ""},
		{config.UnixMS, "1.76735160025e12", ""},
		{config.UnixS, "1767351600.25", ""},
		{config.UnixS, "1767351600250", "check provider.time.format"},
		{config.UnixMS, "253402300800000", "not in the years"},
		{config.UnixMS, "-1", "not in the years"},
		{config.UnixS, `"2026-01-02T11:00:00Z"`, "not a number"},
		{config.UnixS, `"Infinity"`, "not a number"},
	} {
		home := newHome(t, "time.format = "+strconv.Quote(c.format), "")
		home.Write("runs/r1.json", with(`"started": `+c.value))
		if got := only(t, home); !strings.Contains(faultOf(got), c.fault) || got.StartedAt.Equal(started) != (c.fault == "") {
			t.Errorf("%+v: started %v, fault %q", c, got.StartedAt, faultOf(got))
		}
	}
}

func TestWhatIsNoFileCostsOnlyItself(t *testing.T) {
	home := newHome(t, "", "")
	for _, name := range []string{"r1.json", ".#r1.json", "r1.json.tmp", "folder.json/r2.json"} {
		home.Write("runs/"+name, "{"+sound+"}")
	}
	fixture.Must(t, syscall.Mkfifo(home.Path("runs/fifo.json"), 0o600))
	fixture.Must(t, os.Symlink("/dev/zero", home.Path("runs/device.json")))
	fixture.Must(t, os.Symlink("loop.json", home.Path("runs/loop.json")))
	fixture.Must(t, os.Symlink("nowhere", home.Path("runs/dangling.json")))
	fixture.Must(t, os.Truncate(home.Write("runs/sparse.json", ""), 1<<36))

	observations, err := observe(home)
	fixture.Must(t, err)
	got := map[string]string{}
	for _, o := range observations {
		_, got[o.NativeID], _ = strings.Cut(faultOf(o), ": ")
	}
	want := map[string]string{
		"r1": "", "folder": "a folder, not a regular file", "fifo": "a FIFO, not a regular file",
		"device": "a device, not a regular file", "loop": "too many levels of symbolic links", "sparse": "over the limit of 1 MiB",
	}
	if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(agent.Observation{}, "Path")); diff != "" {
		t.Error(diff)
	}
}

func TestAFolderPastTheLimitIsRefused(t *testing.T) {
	fixture.Slow(t)
	home := newHome(t, "", "")
	for i := range 20_001 {
		home.Write("runs/"+strconv.Itoa(i)+".json", "")
	}
	if observations, err := observe(home); len(observations) > 0 || err == nil || !strings.Contains(err.Error(), "20000 entries") {
		t.Errorf("%d observations, error %v", len(observations), err)
	}
}

func TestRoots(t *testing.T) {
	for _, layout := range []string{config.FilePerAgent, config.SingleFile} {
		if observations, err := observe(newHome(t, "layout = "+strconv.Quote(layout), "")); len(observations) > 0 || err != nil {
			t.Errorf("%s, before the tool has run: %v, error %v", layout, observations, err)
		}
	}
	home := newHome(t, "", "")
	home.Write("runs", "[]")
	if _, err := observe(home); err == nil || !strings.Contains(err.Error(), `layout = "single_file"`) {
		t.Errorf("a file for a folder: %v", err)
	}
}

func TestSingleFile(t *testing.T) {
	a, b := with(`"id": "a"`), with(`"id": 7`)
	for _, c := range []struct{ list, id, content, want string }{
		{"data.runs", "id", `{"data": {"runs": [` + a + "," + b + `]}}`, "a 7"},
		{"", "id", "\ufeff [" + a + "]\n", "a"},
		{"runs", "", `{"runs": {"x": ` + a + `, "y": ` + b + `}}`, "x y"},
		{"", "id", `{"x": ` + a + `, "y": {` + sound + `}}`, "a y"},
		{"runs", "id", `{"runs": null}`, ""},
		{"runs", "id", `{}`, ""},
		{"", "id", `[null, {` + sound + `}, ` + a + `]`, "~/runs, entry 1: not a JSON object ~/runs, entry 2: id (id) is missing a"},
		{"", "", `[` + a + `]`, "~/runs, entry 1: it has no id; set provider.fields.id"},
		{"", "", `{"` + strings.Repeat("k", 257) + `": ` + a + `}`, "~/runs, entry 1: its key is over the limit of 256 bytes"},
		{"runs", "id", `{"jobs": []}`, "error: list (runs) is missing; correct provider.list"},
		{"runs", "id", `{"runs": "many"}`, "error: the list is neither an array nor an object; correct provider.list"},
		{"", "id", `[` + a, "error: not valid JSON at line 2: unexpected end of JSON input"},
		{"", "id", `[0` + strings.Repeat(",0", 20_000) + `]`, "error: the list is over the limit of 20000 entries"},
		{"", "id", `[]` + strings.Repeat(" ", 16<<20), "error: over the limit of 16 MiB"},
	} {
		home := newHome(t, fmt.Sprintf("layout = %q\nlist = %q", config.SingleFile, c.list), "id = "+strconv.Quote(c.id))
		path := home.Write("runs", c.content)
		observations, err := observe(home)
		var got []string
		for _, o := range observations {
			if got = append(got, o.NativeID); faultOf(o) != "" {
				got[len(got)-1] = faultOf(o)
			}
		}
		if err != nil {
			_, cause, _ := strings.Cut(err.Error(), path)
			got = append(got, "error"+cause)
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%.60q: got %q, want %q", c.content, got, c.want)
		}
	}
}

func FuzzFile(f *testing.F) {
	for _, seed := range []string{"{" + sound + "}", "[" + with(`"id": 1`) + "]", `{"k": {` + sound + "}}", `{"git": {"branch": null}}`, "null"} {
		f.Add([]byte(seed))
	}
	var observers []*observer
	for _, format := range []string{config.RFC3339, config.UnixS} {
		cfg, err := config.Parse(config.Env{"HOME=/home/user"}, "", fmt.Appendf(nil, block, "time.format = "+strconv.Quote(format), `id = "id"`))
		fixture.Must(f, err)
		observers = append(observers, &observer{cfg.Providers[0], cfg.Env})
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if checkSyntax(data) != nil {
			return
		}
		whole, _ := listRuns(data, "")
		nested, _ := listRuns(data, "git.runs")
		for _, r := range append(append(whole, nested...), run{json: data, key: "r1"}) {
			r.place, r.modified = "file", now
			for _, p := range observers {
				o := p.observation(r, now)
				_, err := agent.Stamp(o.StartedAt).MarshalJSON()
				switch {
				case o.NativeID == "" || len(o.NativeID) > agent.MaxNativeID || len(faultOf(o))+len(o.Note) > 1000:
					t.Errorf("an unbounded or nameless observation: %+v", o)
				case faultOf(o) == "" && (err != nil || o.State == "" || !strings.HasPrefix(o.Dir, "/") || o.PR < 0):
					t.Errorf("accepted %+v", o)
				}
			}
		}
	})
}
