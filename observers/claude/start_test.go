package claude

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"reconciler/hack/fixture"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/process"
	"reconciler/reconcile/system/scan"
)

func TestStartScreens(t *testing.T) {
	const onboarded = `{"hasCompletedOnboarding": true}`
	for name, c := range map[string]struct {
		setup, args   string
		damaged, asks bool
	}{
		"not set up":             {setup: "{}", asks: true},
		"not trusted":            {setup: onboarded, asks: true},
		"with a BOM":             {setup: "\ufeff" + onboarded, asks: true},
		"in a trusted folder":    {setup: `{"hasCompletedOnboarding": true, "projects": {"HOME": {"hasTrustDialogAccepted": true}}}`},
		"headless":               {setup: onboarded, args: "-p"},
		"a damaged session file": {setup: onboarded, damaged: true},
	} {
		t.Run(name, func(t *testing.T) {
			h := fixture.NewHome(t)
			h.Write(".claude.json", strings.ReplaceAll(c.setup, "HOME", h.Path(".")))
			s, table := h.Start("claude", h.Repo("app", "acme/app"), strings.Fields(c.args)...), process.NewTable()
			info, _ := table.Get(s.PID)
			match, _ := scan.Recognise(table, info)
			match.TTY = "pts/1"
			var files []agent.Observation
			if c.damaged {
				files = append(files, faulty(sessionSource, fmt.Sprintf("sessions/%d.json", s.PID), fileio.ErrPartial))
			}
			found := new(Sessions).atStartScreen(&reconcile.View{Processes: table, Now: time.Now().Add(time.Minute)}, match, files)
			if got := len(found) == 1; got != c.asks {
				t.Errorf("got %t, want %t", got, c.asks)
			}
		})
	}
}
