package fileio

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"
)

func TestCacheParsesAgainOnlyWhatMayHaveChanged(t *testing.T) {
	path, realNow := filepath.Join(t.TempDir(), "file"), time.Now()
	synctest.Test(t, func(t *testing.T) {
		var cache Cache[string]
		expect := func(when, want string, wantParsed bool) {
			t.Helper()
			parsed := false
			got, err := cache.Load(path, Small, func(data []byte, _ time.Time) (string, error) {
				parsed = true
				return string(data), nil
			})
			if got != want || parsed != wantParsed || errors.Is(err, fs.ErrNotExist) != (want == "") {
				t.Errorf("%s: got %q, parsed %v, error %v", when, got, parsed, err)
			}
		}
		write := func(text string) {
			if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		time.Sleep(time.Until(realNow)) // the bubble's clock starts in 2000, and the file's does not
		write("one")
		expect("at first", "one", true)
		expect("while fresh", "one", true)
		time.Sleep(time.Hour)
		expect("once settled", "one", true)
		expect("unchanged", "one", false)
		write("three")
		expect("rewritten", "three", true)
		if err := os.Remove(path); err != nil {
			t.Fatal(err)
		}
		expect("removed", "", false)
		for range 2 {
			time.Sleep(2 * unusedKept)
			cache.files.At("another")
		}
		if cache.files.At(path).Load() != nil {
			t.Error("an unused entry is kept")
		}
	})
}
