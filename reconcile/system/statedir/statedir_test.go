package statedir

import (
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

func TestALockThatIsHeldTimesOutAndCanBeTakenOnceReleased(t *testing.T) {
	name := MarksLock.In(t.TempDir())
	held, err := Lock(t.Context(), name, 0)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := Lock(t.Context(), name, 10*time.Millisecond); !errors.Is(err, ErrLocked) {
		t.Errorf("locking it twice: got %v, want %v", err, ErrLocked)
	}
	held.Close()
	again, err := Lock(t.Context(), name, time.Minute)
	if err != nil {
		t.Fatalf("locking it after its release: %v", err)
	}
	again.Close()
}

func TestAWriteLeavesOnePrivateFile(t *testing.T) {
	for name, write := range map[string]func(string, []byte) error{"Write": Write, "WriteUnsynced": WriteUnsynced} {
		file := Jumps.In(t.TempDir())
		if err := errors.Join(os.WriteFile(file, []byte("a longer text"), 0o644), write(file, []byte("new"))); err != nil {
			t.Fatal(err)
		}
		data, _ := os.ReadFile(file)
		info, _ := os.Stat(file)
		entries, _ := os.ReadDir(filepath.Dir(file))
		if string(data) != "new" || info.Mode() != 0o600 || len(entries) != 1 {
			t.Errorf(`%s left %q with mode %v among %v, want only "new" with mode -rw-------`, name, data, info.Mode(), entries)
		}
	}
}

func TestPatternsMatchOnlyOurFiles(t *testing.T) {
	patterns := Patterns([]string{"claude"}, []string{"hooks"})
	for name, want := range map[string]bool{
		"jump.json": true, ".jump.json123": true, "daemon.json.tmp": true, "quotas/claude.json": true,
		"inbox/.marks.json.reconciler-tmp-a-b-1": true, "records/hooks/pi.5312a223c5ebdf57.json.ended.tmp": true,
		"notes.json": false, "quotas/q3.json": false, "records/taxes/.lock": false, "inbox/jump.json": false,
	} {
		got := slices.ContainsFunc(patterns, func(pattern string) bool {
			matched, _ := path.Match(pattern, name)
			return matched
		})
		if got != want {
			t.Errorf("%s is ours: got %v, want %v", name, got, want)
		}
	}
}
