package fileio

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

func mustAll(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// oldFile returns a file that holds "old", alone in its folder.
func oldFile(t *testing.T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "settings.json")
	mustAll(t, os.WriteFile(path, []byte("old"), 0o600))
	return path
}

func wantFile(t *testing.T, path, content string) {
	t.Helper()
	switch got, err := os.ReadFile(path); {
	case err != nil:
		t.Errorf("%s holds %q, %v; want %q", path, got, err, content)
	case string(got) != content:
		t.Errorf("%s holds %q, %v; want %q", path, got, err, content)
	}
	switch left, err := filepath.Glob(filepath.Join(filepath.Dir(path), "*"+tempMark+"*")); {
	case err != nil:
		t.Errorf("left behind: got %v, %v; want no error", left, err)
	case left != nil:
		t.Errorf("left behind: got %v, %v; want no temporary file", left, err)
	}
}

func TestReplaceKeepsLinkModeAndOwner(t *testing.T) {
	path, link, owner := oldFile(t), filepath.Join(t.TempDir(), "link"), os.Getuid()
	if os.Chown(path, 1234, 1234) == nil {
		owner = 1234
	}
	mustAll(t, os.Chmod(path, 0o750), os.Symlink(path, link), Replace(link, []byte("old"), []byte("new"), 0o644))
	wantFile(t, path, "new")
	var stat syscall.Stat_t
	_, err := os.Readlink(link)
	mustAll(t, err, syscall.Stat(path, &stat))
	switch {
	case stat.Mode&0o777 != 0o750:
		t.Errorf("mode %o, owner %d; want the mode 750", stat.Mode, stat.Uid)
	case int(stat.Uid) != owner:
		t.Errorf("mode %o, owner %d; want the owner %d", stat.Mode, stat.Uid, owner)
	}
}

func TestReplaceKeepsExtendedAttributes(t *testing.T) {
	path, value := oldFile(t), make([]byte, 4)
	if err := unix.Setxattr(path, "user.note", []byte("mine"), 0); err != nil {
		t.Skip("this filesystem has none:", err)
	}
	mustAll(t, Replace(path, []byte("old"), []byte("new"), 0o600))
	switch _, err := unix.Getxattr(path, "user.note", value); {
	case err != nil:
		t.Errorf("got %q, %v; want no error", value, err)
	case string(value) != "mine":
		t.Errorf("got %q, %v; want the value mine", value, err)
	}
}

func TestRemoveUndoesCreationThroughADanglingLink(t *testing.T) {
	dir := t.TempDir()
	link := filepath.Join(dir, "link")
	mustAll(t, os.Symlink("target", link), Replace(link, nil, []byte("new"), 0o600))
	wantFile(t, filepath.Join(dir, "target"), "new")
	mustAll(t, Replace(link, []byte("new"), nil, 0))
	switch left, err := os.ReadDir(dir); {
	case err != nil:
		t.Errorf("left %v, %v; want no error", left, err)
	case len(left) != 1:
		t.Errorf("left %v, %v; want one file", left, err)
	case left[0].Type() != fs.ModeSymlink:
		t.Errorf("left %v, %v; want the link", left, err)
	}
}

func TestReplaceAndRemoveRefuse(t *testing.T) {
	for name, c := range map[string]struct {
		prepare func(path string) error
		want    error
	}{
		"changed":          {func(p string) error { return os.WriteFile(p, []byte("older"), 0o600) }, ErrChanged},
		"deleted":          {os.Remove, ErrChanged},
		"read-only file":   {func(p string) error { return os.Chmod(p, 0o444) }, ErrReadOnly},
		"read-only folder": {func(p string) error { return os.Chmod(filepath.Dir(p), 0o555) }, ErrReadOnly},
		"hard link":        {func(p string) error { return os.Link(p, p+"2") }, ErrHardLinked},
		"link loop":        {func(p string) error { return errors.Join(os.Remove(p), os.Symlink(p, p)) }, syscall.ELOOP},
		"FIFO":             {func(p string) error { return errors.Join(os.Remove(p), syscall.Mkfifo(p, 0o600)) }, ErrNotRegular},
	} {
		path := oldFile(t)
		mustAll(t, c.prepare(path))
		for _, after := range [][]byte{[]byte("new"), nil} {
			if err := Replace(path, []byte("old"), after, 0o600); !errors.Is(err, c.want) {
				t.Errorf("%s, to %q: %v", name, after, err)
			}
		}
		mustAll(t, os.Chmod(filepath.Dir(path), 0o700))
	}
}

func TestAWriteAfterTheLastCheckSurvives(t *testing.T) {
	path, temp := oldFile(t), oldFile(t)
	mustAll(t, os.WriteFile(path, []byte("theirs"), 0o600))
	for _, err := range []error{swapIn(temp, path, []byte("old")), renameIfAbsent(temp, path)} {
		if !errors.Is(err, ErrChanged) {
			t.Errorf("got %v", err)
		}
	}
	wantFile(t, path, "theirs")
}

func TestSweepTakesOnlyOurLeftovers(t *testing.T) {
	path := oldFile(t)
	dir := filepath.Dir(path)
	theirs := filepath.Join(dir, ".settings.json.swp")
	mustAll(t, os.WriteFile(theirs, nil, 0o600), os.WriteFile(filepath.Join(dir, tempPrefix(path)+"1"), nil, 0o600), Sweep(path))
	wantFile(t, theirs, "")
	wantFile(t, path, "old")
}

func TestSweepAfterAKillAtEachStep(t *testing.T) {
	for name, c := range map[string]struct{ temp, target, want string }{
		"while filling":                  {"ne", "old", "old"},
		"before the exchange":            {"new", "theirs", "theirs"},
		"after the exchange":             {"old", "new", "new"},
		"before putting their edit back": {"theirs", "new", "theirs"},
		"and they have written again":    {"theirs", "later", "later"},
	} {
		t.Run(name, func(t *testing.T) {
			path := oldFile(t)
			temp := filepath.Join(filepath.Dir(path), ".settings.json"+tempSuffix([]byte("old"), []byte("new"))+"1")
			mustAll(t, os.WriteFile(temp, []byte(c.temp), 0o600), os.WriteFile(path, []byte(c.target), 0o600), Sweep(path))
			wantFile(t, path, c.want)
		})
	}
}
