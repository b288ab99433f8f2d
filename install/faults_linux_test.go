package install_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"reconciler/hack/fixture"
	"reconciler/install"
)

func TestAFullDiskLeavesTheOldFile(t *testing.T) {
	for _, full := range []string{".claude", ".local/state"} {
		m := newMachine(t)
		m.mkdir(full)
		if err := syscall.Mount("tmpfs", m.Path(full), "tmpfs", 0, "size=64k"); err != nil {
			t.Skip("a small disk cannot be mounted here:", err)
		}
		t.Cleanup(func() { m.must(syscall.Unmount(m.Path(full), syscall.MNT_DETACH)) })
		m.Write(claudeSettings, "{}")
		filler := m.Path(full + "/filler")
		if err := os.WriteFile(filler, make([]byte, 1<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
			t.Fatalf("filling the disk: %v", err)
		}
		fixture.WantIn(t, fmt.Sprint(m.try(install.Pass).Actions()), "no space left on device")
		switch left, _ := filepath.Glob(m.Path(full + "/*tmp*")); {
		case m.Read(claudeSettings) != "{}":
			t.Errorf("got %q, and %q; want the settings unchanged", m.Read(claudeSettings), left)
		case left != nil:
			t.Errorf("got %q, and %q; want no temporary file", m.Read(claudeSettings), left)
		}
		m.must(os.Remove(filler))
		m.do(install.Pass)
		m.wantEvents(claudeSettings, "claude", minimalClaude)
	}
}

func TestAFileThatIsOpenForWritingIsLeftToItsWriter(t *testing.T) {
	r := newRepairing(t)
	writer, err := os.Create(r.Path(claudeSettings))
	r.must(err)
	r.after(time.Second, "")
	r.after(time.Second, "has it open for writing")
	_, err = writer.WriteString(`{"model": "opus"}`)
	r.must(err, writer.Close())
	r.do(install.Pass)
	fixture.WantIn(t, r.Read(claudeSettings), "opus", "claude Stop")
}
