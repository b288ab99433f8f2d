package cline

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ncruces/go-sqlite3"

	"reconciler/hack/fixture"
)

func TestMain(m *testing.M) { fixture.Main(m) }

const canary = "CANARY"

type fields = fixture.Fields

// save writes a session as Cline does.
func save(t *testing.T, h *fixture.Home, host *fixture.StandIn, manifest, last fields) {
	last["ts"] = time.Now().UnixMilli()
	messages, err := json.MarshalIndent(fields{"messages": []fields{{"role": "user"}, last}, "system_prompt": canary}, "", "  ")
	fixture.Must(t, err)
	const path = ".cline/data/sessions/s1/s1"
	h.Write(path+".messages.json", string(messages))
	manifest["pid"], manifest["cwd"], manifest["prompt"], manifest["interactive"] = host.PID, host.Dir, canary, true
	h.Write(path+".json", fixture.JSON(t, manifest))
}

// shows checks each row's status, by its pid.
func shows(t *testing.T, h *fixture.Home, want map[int]string) {
	t.Helper()
	got := map[int]string{}
	for _, a := range h.Who().Agents {
		if a.Tool == tool && strings.HasPrefix(a.Dir, h.Path("app")) {
			got[a.PID] += fixture.Words(a.Status)
		}
	}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func reply(blocks ...fields) fields {
	return fields{"role": "assistant", "content": slices.Concat([]fields{{"type": "text", "text": canary}}, blocks)}
}

func TestASessionInItsOwnProcess(t *testing.T) {
	h := fixture.NewHome(t)
	p := h.Start(tool, h.Repo("app", "acme/app"))
	shows(t, h, map[int]string{p.PID: "unknown"})
	for _, step := range []struct {
		manifest, last fields
		want           string
	}{
		{fields{"status": "running"}, reply(), "working"},
		{fields{"status": "pending"}, reply(), "needs_input permission"},
		{fields{"status": "running"}, reply(fields{"type": "tool_use", "name": "ask_question"}), "needs_input question"},
		{fields{"status": "idle"}, reply(), "idle completed"},
		{fields{"status": "idle"}, fields{"role": "user", "content": canary}, "idle interrupted"},
		{fields{"status": "idle"}, fields{"role": "assistant", "metadata": fields{"displayRole": "error"}}, "idle failed"},
		{fields{"status": "completed", "ended_at": time.Now()}, reply(), "idle"},
		{fields{"status": "novel"}, reply(), "unknown"},
	} {
		save(t, h, p, step.manifest, step.last)
		shows(t, h, map[int]string{p.PID: step.want})
	}
	if out := h.OK("doctor", "--json"); strings.Contains(out, canary) {
		t.Errorf("prose came through: %s", out)
	}
}

func TestSessionsInTheHub(t *testing.T) {
	h := fixture.NewHome(t)
	dir := h.Repo("app", "acme/app")
	hub, first, second := h.Start(tool, dir, "--cline-hub-daemon"), h.Start(tool, dir), h.Start(tool, dir)
	db, err := sqlite3.Open(h.Write(".cline/data/db/hub-events-hub-production.db", ""))
	fixture.Must(t, err)
	defer db.Close()
	fixture.Must(t, db.Exec(`CREATE TABLE hub_events (sequence INTEGER PRIMARY KEY, event, session_id, envelope_json, created_at)`))
	event := func(name, session string, payload fields) {
		fixture.Must(t, db.Exec(fmt.Sprintf(`INSERT INTO hub_events VALUES (NULL, '%s', nullif('%s', ''), '%s', %d)`,
			name, session, fixture.JSON(t, fields{"payload": payload}), time.Now().UnixMilli())))
	}
	event("hub.client.registered", "", fields{"clientId": "c1", "metadata": fields{"pid": first.PID}})
	event("hub.client.registered", "", fields{"clientId": "c2", "metadata": fields{"pid": second.PID}})
	event("session.created", "s1", fields{"session": fields{"createdByClientId": "c2"}})
	save(t, h, hub, fields{"status": "running"}, reply())
	shows(t, h, map[int]string{first.PID: "unknown", second.PID: "working"})

	second.Kill()
	shows(t, h, map[int]string{first.PID: "unknown", hub.PID: "working"})
	save(t, h, hub, fields{"status": "idle"}, reply())
	shows(t, h, map[int]string{first.PID: "unknown"})

	event("run.started", "s1", fields{"clientId": "c1"})
	save(t, h, hub, fields{"status": "pending"}, reply())
	shows(t, h, map[int]string{first.PID: "needs_input permission"})
}

func TestAKillInATurnIsADeath(t *testing.T) {
	for status, want := range map[string]int{"running": 1, "idle": 0} {
		h := fixture.NewHome(t)
		p := h.Start(tool, h.Repo("app", "acme/app"))
		save(t, h, p, fields{"status": status}, reply())
		p.Kill()
		if got := h.Who().Ended; len(got) != want {
			t.Errorf("killed while %s: ended is %+v", status, got)
		}
	}
}

func TestATurnThatFailsInTheHubWithoutItsTerminalIsListed(t *testing.T) {
	h := fixture.NewHome(t)
	hub := h.Start(tool, h.Repo("app", "acme/app"), "--cline-hub-daemon")
	save(t, h, hub, fields{"status": "failed", "interactive": true, "ended_at": time.Now()}, reply())
	if got := h.Who().Ended; len(got) != 1 || got[0].LastTurn != "failed" {
		t.Errorf("got %+v as ended, want one failed turn", got)
	}
}

func TestAsksForLogin(t *testing.T) {
	for text, want := range map[string]bool{
		`{"lastUsedProvider": "cline", "providers": {"cline": {"settings": {"model": "m"}}}}`:   true,
		`{"lastUsedProvider": "cline", "providers": {"cline": {"settings": {"auth": {}}}}}`:     false,
		`{"lastUsedProvider": "cline", "providers": {"cline": {"settings": {"apiKey": "k"}}}}`:  false,
		`{"lastUsedProvider": "ollama", "providers": {"ollama": {"settings": {"model": "m"}}}}`: false,
	} {
		if got, err := asksForLogin([]byte(text), time.Time{}); got != want || err != nil {
			t.Errorf("%s: got %t, error %v", text, got, err)
		}
	}
}
