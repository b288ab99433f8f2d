package main

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/rogpeppe/go-internal/txtar"

	"reconciler/hack/fixture"
	"reconciler/reconcile/agent"
)

// releasedHome is the sample of a whole home, unpacked.
type releasedHome struct {
	*fixture.Home
	files  map[string]string
	agents map[string]*fixture.StandIn
}

// unpackReleasedHome gives each agent that was running a live process. The ids of those agents
// follow from their processes, here by the release's own rule.
func unpackReleasedHome(t *testing.T, server *fixture.NATS) releasedHome {
	home := releasedHome{fixture.NewHome(t), map[string]string{}, map[string]*fixture.StandIn{}}
	home.Repo("app", "acme/app")
	home.Link("reconciler", fixture.Binary(t))
	text := readFile(t, "testdata/compat/home-e2fa8e3.txtar")
	replacements := []string{"/home/user", home.Dir, "127.0.0.1:4222", server.Address}
	for _, tool := range []string{"claude", "gemini", "opencode", "batch"} {
		record := regexp.MustCompile(`/` + tool + `\.(\w+)\.json --\n.*"process":(\{("pid":\d+,).*?\})`).FindStringSubmatch(text)
		home.agents[tool] = home.Start(tool, "app")
		p := home.agents[tool].Identity()
		id := agent.NewID(tool, fmt.Sprintf("process:%d:%d:%s", p.PID, p.Start, p.Boot))
		replacements = append(replacements, record[1], string(id), record[2], fixture.JSON(t, p), record[3], fmt.Sprintf(`"pid":%d,`, p.PID))
	}
	for _, file := range txtar.Parse([]byte(strings.NewReplacer(replacements...).Replace(text))).Files {
		home.files[file.Name] = string(file.Data)
		if name, found := strings.CutPrefix(file.Name, "home/"); found {
			home.Write(name, string(file.Data))
		}
	}
	return home
}

// wantPrinted requires every value of every agent that the release printed. Later fields are ignored.
func (h releasedHome) wantPrinted(t *testing.T, sample, output string) {
	t.Helper()
	byID := func(text string) map[any]fixture.Fields {
		agents := map[any]fixture.Fields{}
		for _, a := range fixture.Decode[struct{ Agents []fixture.Fields }](t, text).Agents {
			agents[a["id"]] = a
		}
		return agents
	}
	want, got := byID(h.files[sample]), byID(output)
	for id, a := range got {
		maps.DeleteFunc(a, func(field string, _ any) bool { return want[id][field] == nil })
	}
	if diff := cmp.Diff(want, got); diff != "" || len(want) == 0 {
		t.Errorf("%s (-) and now (+):\n%s", sample, diff)
	}
}

// wantFleetEntry reads the release's entry from the release's bucket, as another host.
func (h releasedHome) wantFleetEntry(t *testing.T, server *fixture.NATS) {
	conn, err := nats.Connect(server.URL())
	fixture.Must(t, err)
	defer conn.Close()
	js, err := jetstream.New(conn)
	fixture.Must(t, err)
	_, err = js.CreateStream(t.Context(), fixture.Decode[jetstream.StreamConfig](t, h.files["fleet/bucket.json"]))
	fixture.Must(t, err)
	_, err = js.Publish(t.Context(), "$KV.reconciler.devbox", []byte(h.files["fleet/entry.json"]))
	fixture.Must(t, err)

	laptop := fixture.NewHost(t, "laptop", server.URL())
	laptop.AwaitFleet("devbox=live[idle needs_input needs_input needs_input working]")
	var listed fixture.Result
	fixture.Eventually(t, "the server answers in time", func() bool {
		listed = laptop.Run("who", "--fleet", "--json")
		return listed.Code == 0
	})
	rows := fixture.Decode[struct{ Agents []fixture.Fields }](t, listed.Stdout).Agents
	for _, row := range rows {
		checkout, _ := row["worktree"].(fixture.Fields)
		maps.Copy(row, checkout)
		row["finished"] = row["last_turn"] != nil // an entry's field, which no list prints
	}
	h.wantPrinted(t, "fleet/entry.json", fixture.JSON(t, fixture.Fields{"agents": rows}))
}

func TestAHomeOfTheReleaseOpensWhole(t *testing.T) {
	t.Parallel()
	server := fixture.StartNATS(t, fixture.OpenNATS)
	home := unpackReleasedHome(t, server)
	wantListAndHistory := func() {
		t.Helper()
		list, history := home.OK("who", "--json"), home.OK("history", "--json", "--since=2026-01-01")
		home.wantPrinted(t, "printed/who.json", list)
		home.wantPrinted(t, "printed/history.json", history)
		fixture.WantIn(t, list, `"errors":[]`)
		fixture.WantIn(t, history, `"skipped_lines":0`)
	}
	wantListAndHistory()
	home.wantFleetEntry(t, server)

	// The upgrade replaces old plugins, publishes to the old bucket, and loses nothing.
	const plugin = ".config/opencode/plugins/reconciler.ts"
	if result := home.Run("once", "--check"); result.Code != 1 || !strings.Contains(result.Stdout, plugin) {
		t.Errorf("the old plugin is no drift: %+v", result)
	}
	fixture.Eventually(t, "once succeeds", func() bool { return home.Run("once").Code == 0 })
	home.OK("once", "--check")
	wantListAndHistory()
	if codex := home.Read(".codex/hooks.json"); codex != home.files["home/.codex/hooks.json"] {
		t.Errorf("Codex's hooks changed, so it would ask for trust again:\n%s", codex)
	}

	// An agent that kept running still has the old hook, and its event reaches the old record.
	hook := regexp.MustCompile(`"\\"\$HOME.* gemini AfterTool .*?"`).FindString(home.files["home/.gemini/settings.json"])
	home.agents["gemini"].Do(`echo '{"session_id": "s-gemini"}' | ` + fixture.Decode[string](t, hook))
	if got := home.Only("--tool=gemini"); got.State != agent.Working || got.StartedAt.Format("2006-01-02") != "2026-01-02" {
		t.Errorf("after the old hook: %+v", got)
	}

	home.OK("uninstall")
	home.wantOriginals(t)
}

// wantOriginals requires the user's files as they were before the release, and nothing else of ours.
func (h releasedHome) wantOriginals(t *testing.T) {
	want := fixture.NewHome(t)
	for name, content := range h.files {
		if name, found := strings.CutPrefix(name, "original/"); found {
			want.Write(name, content)
		}
	}
	got := h.Tree()
	maps.DeleteFunc(got, func(name, _ string) bool {
		top, _, _ := strings.Cut(name, string(os.PathSeparator))
		return slices.Contains([]string{"app", "bin", ".stand-ins"}, top)
	})
	if diff := cmp.Diff(want.Tree(), got); diff != "" {
		t.Errorf("the original home (-) and the home after uninstall (+):\n%s", diff)
	}
}
