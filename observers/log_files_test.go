package observers_test

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"reconciler/hack/fixture"
)

func TestALogIsCutShortTruncatedAndRotated(t *testing.T) {
	m := newMachine(t)
	p := m.Start("codebuff", "app")
	c := m.chat(p, "05")
	c.say(sends, finished)
	whole := m.Read(c.path)
	m.Write(c.path, whole[:len(whole)-10])
	m.expect("a half-written last line", p, "working")
	m.Write(c.path, "\ufeff"+strings.ReplaceAll(whole, "\n", "\r\n"))
	m.expect("whole, with a BOM and CRLF", p, "idle completed")
	m.Write(c.path, "")
	c.say("Loaded")
	m.expect("truncated", p, "idle")
	fixture.Must(t, os.Rename(m.Path(c.path), m.Path(c.path+".1")))
	c.say(sends)
	m.expect("rotated", p, "working")
}

func TestWhatIsNoLogIsRefusedForItsSessionAlone(t *testing.T) {
	m := newMachine(t)
	other, c := m.startCodebuff()
	c.say(sends)
	s := m.startGemini()
	m.Append(s.path)
	path := m.Path(s.path)
	for _, odd := range []struct {
		name, note string
		make       func() error
	}{
		{"a FIFO", "not a regular file", func() error { return syscall.Mkfifo(path, 0o600) }},
		{"a device", "not a regular file", func() error { return os.Symlink("/dev/zero", path) }},
		{"a folder", "not a regular file", func() error { return os.Mkdir(path, 0o700) }},
		{"a link loop", "too many levels of symbolic links", func() error { return os.Symlink(path, path) }},
		{"deep nesting", "holds no message", func() error { return os.WriteFile(path, []byte(strings.Repeat(`{"a":`, 1<<20)+"\n"), 0o600) }},
	} {
		fixture.Must(t, os.Remove(path))
		fixture.Must(t, odd.make())
		notes := s.expect(odd.name, "idle")
		m.requireNote(notes, odd.note)
		m.requireNote(notes, path)
		m.expect(odd.name, other, "working")
	}
}

// bytesRead is the kernel's count for this process.
func bytesRead(t *testing.T) (n int) {
	data, err := os.ReadFile("/proc/self/io")
	if err != nil {
		t.Skip(err)
	}
	_, err = fmt.Sscanf(string(data), "rchar: %d", &n)
	fixture.Must(t, err)
	return n
}

func TestAGigabyteLogCostsOneLongLineAndThenNothing(t *testing.T) {
	fixture.Slow(t)
	m := newMachine(t)
	p, c := m.startCodebuff()
	c.say(sends)
	m.Inflate(c.path, fixture.JSON(t, fields{
		"pid": p.PID, "timestamp": "2026-01-02T03:04:05Z", "msg": stepEnd,
		"data": fields{"toolResults": []string{strings.Repeat(canary, fixture.LongLine/len(canary))}},
	}))
	const slack = 3 << 20 // the process table, and the search for the start of the line before
	// A long line is passed over once to find its start, and once to read it.
	for _, limit := range []int{2*fixture.LongLine + slack, slack} {
		before := bytesRead(t)
		m.expect("mid-turn", p, "working")
		if read := bytesRead(t) - before; read > limit {
			t.Errorf("the pass read %d bytes, over %d", read, limit)
		}
	}
	c.say(finished)
	m.expect("its end", p, "idle completed")

	fixture.Must(t, os.Truncate(m.Path(c.path), 10<<30))
	m.requireNote(m.expect("10 GB with no line's end", p, "unknown"), "no line near its end")
}
