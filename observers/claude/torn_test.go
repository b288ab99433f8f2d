package claude

import (
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"
)

func TestATornFileIsReadAgain(t *testing.T) {
	path := filepath.Join(t.TempDir(), "1.json")
	// In the bubble, the second write comes exactly while the reader pauses.
	synctest.Test(t, func(t *testing.T) {
		write := func(text string) {
			if os.WriteFile(path, []byte(text), 0o600) != nil || os.Chtimes(path, time.Now(), time.Now()) != nil {
				t.Error("cannot write", path)
			}
		}
		write(`{"pid":1,"status":"busy"}ting"}`) // written, and not yet truncated
		time.AfterFunc(tornPause/2, func() { write(`{"pid":1,"status":"busy"}`) })
		if file, err := new(Sessions).read(t.Context(), path); err != nil || file.content.Status != "busy" {
			t.Errorf("got %+v, %v", file, err)
		}
	})
}
