package observers_test

import (
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"reconciler/hack/fixture"
	"reconciler/observers"
	"reconciler/observers/screens"
	"reconciler/reconcile"
	"reconciler/reconcile/system/process"
	"reconciler/reconcile/system/scan"
)

type files = map[string]string

func TestEvidence(t *testing.T) {
	const (
		hooked       = `{"hooks": {"SessionStart": "reconciler"}} // a comment`
		projects     = `{"projects": {"HOME/app": "app"}}`
		qwenTrust    = `{"security": {"folderTrust": {"enabled": true}}}`
		workspaces   = `{"workspaces": {"wd_app": {"root": "HOME/app", "last_opened_at": "NOW"}}}`
		pagerStarted = `{"ts":"NOW","pid":PID,"msg":"pager started"}` + "\n"
	)
	// Names that start with + are held open, and those that start with - are from before the process.
	for name, c := range map[string]struct {
		files       files
		hooked, ask bool
	}{
		"gemini: no rule and silent hooks": {ask: true, files: files{"-settings.json": hooked, "projects.json": projects, "tmp/app/chats/s": ""}},
		"gemini: still starting":           {files: files{"-settings.json": hooked, "projects.json": projects}},
		"gemini: no hooks installed":       {files: files{"-settings.json": "{}", "projects.json": projects, "tmp/app/chats/s": ""}},
		"gemini: hooks installed since":    {files: files{"settings.json": hooked, "projects.json": projects, "tmp/app/chats/s": ""}},
		"gemini: refused trust": {files: files{
			"-settings.json": hooked, "projects.json": projects, "tmp/app/chats/s": "", "trustedFolders.json": `{"HOME/app": "DO_NOT_TRUST"}`,
		}},
		"gemini: no login":            {ask: true, hooked: true, files: files{"settings.json": hooked}},
		"gemini: a login":             {hooked: true, files: files{"settings.json": "\ufeff" + `{"security": {"auth": {"selectedType": "key"}}}` + "\r\n"}},
		"gemini: the project's login": {hooked: true, files: files{"../app/.gemini/settings.json": `{"security": {"auth": {"selectedType": "key"}}}`}},
		"gemini: damaged settings":    {hooked: true, files: files{"settings.json": "{"}},

		"qwen: trust is off":       {},
		"qwen: another's rule":     {ask: true, files: files{"settings.json": qwenTrust, "trustedFolders.json": `{"HOME/app2": "TRUST_FOLDER"}`}},
		"qwen: the parent's trust": {files: files{"settings.json": qwenTrust, "trustedFolders.json": `{"HOME/other": "TRUST_PARENT"}`}},

		"copilot: held":         {ask: true, files: files{"+process-1.log": "session policy applied"}},
		"copilot: trusted once": {files: files{"+process-1.log": "session policy applied\ninitial_auth"}},
		"copilot: remembered":   {files: files{"+process-1.log": "session policy applied", "config.json": `{"trustedFolders": ["HOME"]}`}},
		"copilot: no log":       {},

		"kimi: held":     {ask: true, files: files{"workspaces.json": workspaces}},
		"kimi: trusted":  {files: files{"workspaces.json": workspaces, "workspace-trust/wd_app": "{}"}},
		"kimi: headless": {files: files{"workspaces.json": workspaces, "+kimi-code.log": ""}},
		"kimi: bare":     {},

		"grok: held":              {ask: true, files: files{"+unified.jsonl": pagerStarted + `{"pid":1,"sid":"other"}` + "\n"}},
		"grok: has had a session": {files: files{"+unified.jsonl": pagerStarted + `{"pid":PID,"sid":"s"}` + "\n"}},
		"grok: bare":              {},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tool, _, _ := strings.Cut(name, ":")
			h := fixture.NewHome(t)
			p, table := h.Start(tool, h.Repo("app", "acme/app")), process.NewTable()
			info, _ := table.Get(p.PID)
			later := table.StartedAt(info).Add(time.Second)
			fill := strings.NewReplacer("HOME", h.Path("."), "NOW", later.Format(time.RFC3339Nano), "PID", strconv.Itoa(p.PID))
			for name, text := range c.files {
				path, modified := h.Write("root/"+strings.TrimLeft(name, "+-"), fill.Replace(text)), later
				if name[0] == '-' {
					modified = later.Add(-time.Hour)
				}
				fixture.Must(t, os.Chtimes(path, modified, modified))
				if name[0] == '+' {
					p.Do("exec 7<" + fixture.Quote(path))
				}
			}
			s := screens.Start{
				Match: scan.Match{Info: info}, View: &reconcile.View{Processes: table, Now: time.Now().Add(time.Minute)},
				Root: h.Path("root"), Dir: p.Dir, Started: table.StartedAt(info), Hooked: c.hooked,
			}
			if got := observers.Tools(h.Config(), "")[tool].Screen.Asks(s); got != c.ask {
				t.Errorf("got %t, want %t", got, c.ask)
			}
		})
	}
}
