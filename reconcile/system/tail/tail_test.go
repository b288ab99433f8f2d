package tail

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"reconciler/reconcile/system/fileio"
)

func logOf(text string) *Log { return &Log{source: strings.NewReader(text), size: int64(len(text))} }

func backward(log *Log) []string {
	var lines []string
	for line := range log.Backward() {
		lines = append(lines, string(line))
	}
	return lines
}

func TestLinesComeNewestFirstHoweverTheFileWasSaved(t *testing.T) {
	for name, text := range map[string]string{
		"clean":                  "{\"n\":1}\n{\"n\":2}\n",
		"no final newline":       "{\"n\":1}\n{\"n\":2}",
		"BOM, CRLF, blank lines": "\ufeff{\"n\":1}\r\n\r\n{\"n\":2}\r\n\n",
		"half-written":           "{\"n\":1}\n{\"n\":2}\n{\"n\":",
		"half-written and long":  "{\"n\":1}\n{\"n\":2}\n{\"n\":\"" + strings.Repeat("x", 2*Reach),
	} {
		log := logOf(text)
		if diff := cmp.Diff([]string{`{"n":2}`, `{"n":1}`}, backward(log)); diff != "" || log.Exhausted {
			t.Errorf("%s: exhausted %t\n%s", name, log.Exhausted, diff)
		}
		if first := string(log.First()); first != `{"n":1}` {
			t.Errorf("%s: the first line is %q", name, first)
		}
	}
	if empty := logOf(""); len(backward(empty))+len(empty.First())+len(empty.End()) > 0 {
		t.Error("an empty log has something in it")
	}
}

func TestALongLineKeepsTheFieldsOnEitherSideOfItsBulk(t *testing.T) {
	bulk := strings.Repeat(`a \"]\\`, 40_000)
	line := `{"type":"x","data":{"text":"` + bulk + `","list":[["` + bulk + `"],{"a":"]"}],"n":1},"msg":"say \"hi\" \\"}`
	want := []string{`{"type":"x","data":{"text":"","list":[],"n":1},"msg":"say \"hi\" \\"}`}
	if diff := cmp.Diff(want, backward(logOf(line+"\n"))); diff != "" {
		t.Error(diff)
	}
}

// repeated is a log of one line over and over. It counts what is read.
type repeated struct {
	line []byte
	read int
}

func (r *repeated) ReadAt(p []byte, at int64) (int, error) {
	for n := 0; n < len(p); {
		n += copy(p[n:], r.line[(at+int64(n))%int64(len(r.line)):])
	}
	r.read += len(p)
	return len(p), nil
}

func TestAGigabyteCostsTheReachAndOneLine(t *testing.T) {
	for _, length := range []int{100, 100 << 10, 10 << 20} {
		source := &repeated{line: []byte(`{"output":"` + strings.Repeat("x", length) + `","type":"call"}` + "\n")}
		log := &Log{source: source, size: int64(1 << 30 / len(source.line) * len(source.line))}
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		lines := 0
		for line := range log.Backward() {
			if lines++; !bytes.HasSuffix(line, []byte(`"type":"call"}`)) {
				t.Fatalf("line %q", line)
			}
		}
		runtime.ReadMemStats(&after)
		// A line is passed over once to find its start, and once to read it.
		if limit := 3*Reach + 2*length; lines == 0 || !log.Exhausted || source.read > limit {
			t.Errorf("lines of %d: %d lines, exhausted %t, %d bytes read", length, lines, log.Exhausted, source.read)
		}
		if allocated := after.TotalAlloc - before.TotalAlloc; allocated > Reach {
			t.Errorf("lines of %d: %d bytes allocated", length, allocated)
		}
	}
}

func TestALineOverTheLimitEndsTheWalk(t *testing.T) {
	source := &repeated{line: bytes.Repeat([]byte("x"), 1<<16)}
	log := &Log{source: source, size: 1 << 40}
	if lines := backward(log); len(lines) > 0 || !log.Exhausted || log.First() != nil || source.read > maxLine+2*Reach {
		t.Errorf("%d lines, exhausted %t, %d bytes read", len(lines), log.Exhausted, source.read)
	}
}

func TestTheCacheReadsOnlyWhatChanged(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	var cache Cache[string]
	reads := 0
	expect := func(what, want string, wantReads int) {
		t.Helper()
		got, _, err := cache.Read(path, func(log *Log) string { reads++; return strings.Join(backward(log), " ") })
		if err != nil || got != want || reads != wantReads {
			t.Fatalf("%s: %q after %d reads, error %v; want %q after %d", what, got, reads, err, want, wantReads)
		}
	}
	must := func(errs ...error) {
		t.Helper()
		if err := errors.Join(errs...); err != nil {
			t.Fatal(err)
		}
	}
	must(os.WriteFile(path, []byte("1\n2\n"), 0o600))
	expect("new", "2 1", 1)
	expect("unchanged", "2 1", 1)
	must(os.Truncate(path, 2))
	expect("truncated", "1", 2)
	was, err := os.Stat(path)
	must(err, os.WriteFile(path+".new", []byte("7\n"), 0o600))
	must(os.Chtimes(path+".new", was.ModTime(), was.ModTime()), os.Rename(path+".new", path))
	expect("rotated, with the same size and time", "7", 3)

	must(os.Remove(path), syscall.Mkfifo(path, 0o600))
	if _, _, err := cache.Read(path, nil); !errors.Is(err, fileio.ErrNotRegular) {
		t.Errorf("a FIFO: %v", err)
	}
}

func TestALogThatShrinksDuringTheWalkIsReadAgain(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	if err := os.WriteFile(path, []byte("1\n2\n3\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	got, _, err := new(Cache[[]string]).Read(path, func(log *Log) []string {
		_ = os.Truncate(path, 2)
		return backward(log)
	})
	if err != nil || !slices.Equal(got, []string{"1"}) {
		t.Errorf("%q, error %v", got, err)
	}
}

// FuzzBackward holds the walk to splitting the whole file, wherever the blocks' edges fall.
func FuzzBackward(f *testing.F) {
	f.Add([]byte("{\"a\":1}\n\n[2]\r\n{\"b\":"), uint16(blockSize-9))
	f.Add([]byte("\ufeff1\n2"), uint16(0))
	f.Fuzz(func(t *testing.T, data []byte, padding uint16) {
		text := string(data[:min(len(data), 4096)])
		text += strings.Repeat(" ", int(padding)%(blockSize+1)) + "\n" + text
		var want []string
		for i, line := range slices.Backward(strings.Split(text, "\n")) {
			line = strings.TrimSpace(strings.TrimPrefix(line, "\ufeff"))
			if line != "" && (i < strings.Count(text, "\n") || json.Valid([]byte(line))) {
				want = append(want, line)
			}
		}
		if diff := cmp.Diff(want, backward(logOf(text))); diff != "" {
			t.Error(diff)
		}
	})
}

// FuzzOutline holds the outline to encoding/json, however the text is cut into pieces.
func FuzzOutline(f *testing.F) {
	f.Add([]byte(`{"a":"x\\","b":["\"]",[1]],"c":{"d":"\\\"\\"}}`), uint8(0))
	f.Add([]byte(`]]"\`), uint8(3))
	f.Fuzz(func(t *testing.T, data []byte, step uint8) {
		var o outline
		for piece := range slices.Chunk(data, int(step)+1) {
			o.write(piece)
		}
		var whole, outlined any
		if len(data) > longString || json.Unmarshal(data, &whole) != nil {
			return
		}
		err := json.Unmarshal(o.text, &outlined)
		if diff := cmp.Diff(withoutArrays(whole), outlined); err != nil || diff != "" {
			t.Errorf("%s: error %v\n%s", o.text, err, diff)
		}
	})
}

func withoutArrays(value any) any {
	switch value := value.(type) {
	case []any:
		return []any{}
	case map[string]any:
		for key := range value {
			value[key] = withoutArrays(value[key])
		}
	}
	return value
}
