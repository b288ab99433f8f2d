package mcpserver

import (
	"strings"
	"testing"

	"reconciler/hack/fixture"
)

func TestAnAgentIsToldNothingOfPullRequests(t *testing.T) {
	home := fixture.NewHome(t)
	home.Configure(fixture.GitHubOn)
	home.Repo("app", "acme/app")
	c := connect(t, home)
	tools, err := c.ListTools(t.Context(), nil)
	fixture.Must(t, err)
	if schema := fixture.JSON(t, tools); strings.Contains(schema, "pull_request") {
		t.Errorf("the tools' schema has pull requests: %s", schema)
	}
	text, failed := c.call("list_agents", nil)
	if failed || !strings.Contains(text, `"branch":"main"`) || strings.Contains(text, "pull_request") {
		t.Errorf("want an agent on a branch, with no word on its pull request; got %s", text)
	}
}
