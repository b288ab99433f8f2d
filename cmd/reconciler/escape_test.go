package main

import (
	"io"
	"os"
	"strings"
	"syscall"
	"testing"

	"reconciler/hack/fixture"
)

func TestAllJSONEscapesControlAndDirectionCharacters(t *testing.T) {
	const raw, escaped = "a\u202eb\u009bc\x7f", `a\u202eb\u009bc\u007f`
	home := daemonHome(t, keepAlerts)
	d := home.StartDaemon()
	home.OK("declare", "--id", "a", "--worktree", home.Repo(raw, "acme/app"), "--state", "needs_input")
	var alerts []byte
	fixture.Eventually(t, "an alert is sent", func() bool {
		alerts, _ = os.ReadFile(home.Path("alerts"))
		return strings.HasSuffix(string(alerts), "\n")
	})
	d.Stop(syscall.SIGTERM)

	server := home.Command(fixture.Binary(t), "mcp")
	requests, err := server.StdinPipe()
	fixture.Must(t, err)
	mcp := home.Begin(server)
	_, err = io.WriteString(requests, `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18"}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"`+escaped+`"}}
{"jsonrpc":"2.0","id":"`+escaped+`","method":"ping"}
`)
	fixture.Must(t, err)
	fixture.Eventually(t, "mcp has answered", func() bool { return strings.Count(mcp.Output(), "\n") == 3 })

	for name, output := range map[string]string{
		"the alert": string(alerts), "who": home.OK("who", "--json"), "history": home.OK("history", "--json"), "mcp": mcp.Output(),
	} {
		if !strings.Contains(output, escaped) {
			t.Errorf("%s lacks the escaped text: %q", name, output)
		}
		if strings.ContainsAny(output, "\u202e\u009b\x7f") {
			t.Errorf("%s has a raw control character: %q", name, output)
		}
	}
}
