package web_test

import (
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"reconciler/hack/fixture"
	"reconciler/reconcile/act/control"
)

// The canary goes through every path that handles text, and must come out only in peek.
func TestTheServiceKeepsNoProseFromThePage(t *testing.T) {
	t.Parallel()
	if err := control.CheckNotFromAgent(0, nil); err != nil {
		fixture.Unable(t, err)
	}
	const canary = "xanthic-canary"
	s := &site{Home: fixture.NewConfinedHome(t, fixture.ControlOn+"notify.desktop = false\nweb.listen = '127.0.0.1:0'\n"), t: t, client: &http.Client{}}
	plugin := s.StartClaude("app").StartControl()
	daemon := s.StartDaemon()
	s.address = fmt.Sprint("http://", daemon.Await("serving the page")["address"])
	_, s.token, _ = strings.Cut(strings.Fields(s.OK("web", "--pair"))[0], "#token=")
	path := "/api/agents/" + string(s.Only().ID)

	s.want(200, "POST", path+"/send", `{"text": "`+canary+`"}`)
	fixture.WantIn(t, s.want(200, "POST", path+"/review", `[{"path": "a", "line": 1, "text": "`+canary+`"}]`), canary)
	plugin.Ask("r1", "permission", "Bash", fixture.Fields{"command": canary})
	fixture.WantIn(t, s.want(200, "GET", path+"/peek", ""), canary)
	s.want(409, "POST", path+"/send", `{"text": "`+canary+`"}`)
	s.want(400, "POST", path+"/send", canary)
	list, history := s.want(200, "GET", "/api/agents", ""), s.want(200, "GET", "/api/history?period=today", "")
	s.want(200, "POST", path+"/answer", `{"request": "r1", "deny": true, "message": "`+canary+`"}`)
	daemon.Stop(syscall.SIGTERM)

	stored := fixture.Finish(t, s.Command("grep", "-r", "", ".local", ".config")).Stdout
	fixture.WantIn(t, stored, `"interface":"web"`)
	for _, text := range []string{list, history, stored, fmt.Sprint(daemon.Log())} {
		if strings.Contains(text, canary) {
			t.Errorf("the canary is in: %s", text)
		}
	}
}
