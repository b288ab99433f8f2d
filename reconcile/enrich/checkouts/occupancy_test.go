package checkouts_test

import (
	"testing"

	"reconciler/hack/fixture"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/checkouts"
)

func TestAProcessWithNoFolderStopsPruningOnlyWhileItRuns(t *testing.T) {
	t.Parallel()
	standIn := fixture.NewHome(t).Start("other", ".")
	snapshot := reconcile.Snapshot{Agents: []agent.Agent{{Source: agent.ProcessScan.Name, PID: standIn.PID, Status: agent.Status{State: agent.Unknown}}}}
	if checkouts.NewOccupancy(snapshot, snapshot).Incomplete == "" {
		t.Error("got no reason to keep worktrees while the process runs")
	}
	standIn.Kill()
	if reason := checkouts.NewOccupancy(snapshot, snapshot).Incomplete; reason != "" {
		t.Errorf("got %q after the process has ended, want no reason", reason)
	}
}
