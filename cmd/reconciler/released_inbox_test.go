package main

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"reconciler/hack/fixture"
)

// unpackHomeWithInbox unpacks the sample of the release that added the inbox, usage, control and the page.
func unpackHomeWithInbox(t *testing.T) releasedHome {
	home := releasedHome{Home: fixture.NewHome(t), files: map[string]string{}}
	home.Repo("app", "acme/app")
	home.Link("reconciler", fixture.Binary(t))
	text := strings.ReplaceAll(readFile(t, "testdata/compat/home-d32dd8e.txtar"), "/home/user", home.Dir)
	for _, file := range txtar.Parse([]byte(text)).Files {
		home.files[file.Name] = string(file.Data)
		name, isInHome := strings.CutPrefix(file.Name, "home/")
		name, isEncoded := strings.CutSuffix(name, ".base64")
		data := file.Data
		if isEncoded {
			var err error
			data, err = base64.StdEncoding.DecodeString(string(data))
			fixture.Must(t, err)
		}
		if isInHome {
			home.Write(name, string(data))
		}
	}
	return home
}

func TestAHomeWithAnInboxAndUsageOpensWhole(t *testing.T) {
	t.Parallel()
	home := unpackHomeWithInbox(t)
	type usageReport struct {
		Errors, Quotas []fixture.Fields
		Rows           []struct {
			Model, Repo             string
			Requests, Input, Output int
			CacheRead               int `json:"cache_read"`
			CacheWrite              int `json:"cache_write"`
		}
	}
	wantEverything := func() {
		t.Helper()
		list := home.OK("who", "--json", "--tool", "bot")
		home.wantPrinted(t, "printed/who.json", list)
		if unseen := strings.Count(list, `"unseen":true`); unseen != 1 {
			t.Errorf("%d results are unseen, want the one that was not marked: %s", unseen, list)
		}
		home.wantPrinted(t, "printed/history.json", home.OK("history", "--json", "--since=2026-01-01"))
		// The transcript is gone, so only the index has these.
		got := fixture.Decode[usageReport](t, home.OK("usage", "--json", "--since=2026-01-01", "--by=model,repo"))
		if diff := cmp.Diff(fixture.Decode[usageReport](t, home.files["printed/usage.json"]), got); diff != "" {
			t.Errorf("usage in the release (-) and now (+):\n%s", diff)
		}
		link, _, _ := strings.Cut(home.files["printed/pair.txt"], "\n")
		fixture.WantIn(t, home.OK("web", "--pair"), link)
	}
	wantEverything()
	fixture.Eventually(t, "once succeeds", func() bool { return home.Run("once").Code == 0 })
	home.OK("once", "--check")
	wantEverything()
	for _, name := range []string{".local/state/reconciler/actions.jsonl", ".local/state/reconciler/jump.json"} {
		if diff := cmp.Diff(home.files["home/"+name], home.Read(name)); diff != "" {
			t.Errorf("%s in the release (-) and now (+):\n%s", name, diff)
		}
	}
	// The place to go back to is read, although its terminal has long closed.
	if result := home.Run("jump", "--back"); result.Code != 1 || strings.Contains(result.Stderr, "no earlier place") {
		t.Errorf("jump --back gave %+v, want a failure to reach the stored place", result)
	}

	home.OK("uninstall", "--purge", "--yes")
	for name := range home.Tree() {
		if strings.HasPrefix(name, ".local/state/reconciler") || strings.HasPrefix(name, ".claude/skills") {
			t.Errorf("%s is left after a purge", name)
		}
	}
	if diff := cmp.Diff(home.files["original/.claude/settings.json"], home.Read(".claude/settings.json")); diff != "" {
		t.Errorf("Claude's settings before the release (-) and after uninstall (+):\n%s", diff)
	}
}
