package fileio_test

import (
	"errors"
	"io"
	"io/fs"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"reconciler/hack/fixture"
	"reconciler/reconcile/system/fileio"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestReadUpToTheLimit(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.Symlink("file", "link"))
	stamp := time.Unix(1_700_000_000, 0)
	for _, size := range []int{0, 1, 511, 512, 513, fileio.Small} {
		want := strings.Repeat("x", size)
		must(t, os.WriteFile("file", []byte(want), 0o600))
		must(t, os.Chtimes("file", stamp, stamp))
		data, modified, err := fileio.ReadInfo("link", fileio.Small)
		if err != nil || string(data) != want || !modified.Equal(stamp) {
			t.Errorf("%d bytes: read %d, modified %v, error %v", size, len(data), modified, err)
		}
	}
}

func TestReadNamesTheLimit(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("big", nil, 0o600))
	for limit, want := range map[int64]string{100: "100 bytes", 64 << 10: "64 KiB", fileio.Small: "1 MiB", fileio.Large: "16 MiB"} {
		must(t, os.Truncate("big", limit+1))
		_, err := fileio.Read("big", limit)
		if !errors.Is(err, fileio.ErrTooLarge) || err.Error() != "read big: over the limit of "+want {
			t.Errorf("limit %d: %v", limit, err)
		}
	}
}

func TestReadAFileThatClaimsToBeEmpty(t *testing.T) {
	const path = "/proc/self/limits"
	want, err := os.ReadFile(path)
	if err != nil {
		t.Skip("needs /proc")
	}
	if got, err := fileio.Read(path, fileio.Small); err != nil || string(got) != string(want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
	if _, err := fileio.Read(path, 600); !errors.Is(err, fileio.ErrTooLarge) {
		t.Errorf("past the limit: %v", err)
	}
}

func TestRefusals(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, syscall.Mkfifo("pipe", 0o600))
	must(t, os.Mkdir("dir", 0o700))
	must(t, os.Symlink("loop", "loop"))
	must(t, os.Symlink("absent", "dangling"))
	listener, err := net.Listen("unix", "socket")
	must(t, err)
	defer func() { must(t, listener.Close()) }()
	for path, want := range map[string]error{
		"pipe": fileio.ErrNotRegular, "dir": fileio.ErrNotRegular, "socket": fileio.ErrNotRegular, "/dev/zero": fileio.ErrNotRegular,
		"loop": syscall.ELOOP, "absent": fs.ErrNotExist, "dangling": fs.ErrNotExist,
	} {
		_, readErr := fileio.Read(path, fileio.Small)
		_, _, openErr := fileio.Open(path)
		for _, err := range []error{readErr, openErr} {
			if !errors.Is(err, want) || !strings.Contains(err.Error(), path) {
				t.Errorf("%s: got %v, want %v", path, err, want)
			}
		}
	}
}

func TestNoDescriptorIsLeftOpen(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("file", []byte("text"), 0o600))
	lowestFree := func() int {
		fd, err := syscall.Dup(1)
		must(t, err)
		must(t, syscall.Close(fd))
		return fd
	}
	before := lowestFree()
	_, _ = fileio.Read("file", 4)
	_, _ = fileio.Read("file", 3)
	_, _ = fileio.Read(".", 4)
	_, _ = fileio.Names(".")
	if after := lowestFree(); after > before {
		t.Errorf("the lowest free descriptor went from %d to %d", before, after)
	}
}

func TestOpenReadsFromAnywhere(t *testing.T) {
	path := t.TempDir() + "/log"
	must(t, os.WriteFile(path, []byte("head tail"), 0o600))
	file, info, err := fileio.Open(path)
	must(t, err)
	defer func() { must(t, file.Close()) }()
	if tail, err := io.ReadAll(io.NewSectionReader(file, info.Size()-4, 4)); err != nil || string(tail) != "tail" {
		t.Errorf("got %q, %v", tail, err)
	}
}

func TestNames(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.Mkdir("empty", 0o700))
	must(t, syscall.Mkfifo("pipe", 0o600))
	must(t, os.WriteFile(".hidden", nil, 0o600))
	for dir, want := range map[string][]string{".": {".hidden", "empty", "pipe"}, "empty": nil, "absent": nil} {
		if got, err := fileio.Names(dir); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %q, %v; want %q", dir, got, err, want)
		}
	}
	if _, err := fileio.Names("pipe"); !errors.Is(err, syscall.ENOTDIR) {
		t.Errorf("a FIFO: %v", err)
	}
}

func TestNamesUpToTheLimit(t *testing.T) {
	fixture.Slow(t)
	t.Chdir(t.TempDir())
	for i := range 20_000 {
		must(t, os.WriteFile(strconv.Itoa(i), nil, 0o600))
	}
	if names, err := fileio.Names("."); err != nil || len(names) != 20_000 {
		t.Errorf("at the limit: %d names, %v", len(names), err)
	}
	must(t, os.WriteFile("one more", nil, 0o600))
	if _, err := fileio.Names("."); !errors.Is(err, fileio.ErrTooLarge) || !strings.Contains(err.Error(), "20000 entries") {
		t.Errorf("past the limit: %v", err)
	}
}

func TestTrimBOM(t *testing.T) {
	for text, want := range map[string]string{"\ufeff{}": "{}", "{}": "{}", "": "", "a\ufeff": "a\ufeff"} {
		if got := fileio.TrimBOM([]byte(text)); string(got) != want {
			t.Errorf("TrimBOM(%q) = %q", text, got)
		}
	}
}
