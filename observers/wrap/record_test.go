package wrap_test

import (
	"os/exec"
	"testing"

	"reconciler/hack/fixture"
	"reconciler/observers/wrap"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/process"
	"reconciler/reconcile/system/records"
)

func TestACommandThatEndsBeforeItIsRecordedKeepsItsExitCode(t *testing.T) {
	t.Parallel()
	command := exec.Command("sh", "-c", "exit 7")
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = command.Wait() })
	fixture.Eventually(t, "it is a zombie", func() bool {
		_, alive := process.NewTable().Get(command.Process.Pid)
		return !alive
	})
	recorder := &wrap.Recorder{Store: records.Open(t.TempDir(), agent.Wrapper), Tool: "batch"}
	recorder.Started(command.Process.Pid)
	recorder.Ended(wrap.Exit{Code: 7})
	entries, err := recorder.Store.List()
	if err != nil || len(entries) != 1 || entries[0].ExitCode == nil || *entries[0].ExitCode != 7 {
		t.Errorf("want one record with exit code 7; got %+v, %v", entries, err)
	}
}
