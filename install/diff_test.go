package install

import (
	"fmt"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
)

func TestTheDiffOfALargeFileHasTheRightLineNumbers(t *testing.T) {
	var lines strings.Builder
	for i := range diffContext / 2 {
		fmt.Fprintln(&lines, i)
	}
	before, after := lines.String()+"old\n"+lines.String(), lines.String()+"new\n"+lines.String()
	if got, want := unifiedDiff("a", "b", []byte(before), []byte(after)), udiff.Unified("a", "b", before, after); got != want {
		t.Errorf("got:\n%.1000s\nwant:\n%s", got, want)
	}
}

func TestTheDiffOfAVeryLongLineIsCut(t *testing.T) {
	long := strings.Repeat("x", 10*diffContext)
	got := unifiedDiff("a", "b", []byte(long+"old"+long), []byte(long+"new"+long))
	kept := long[:diffContext]
	if want := "+…" + kept + "new" + kept + "…\n"; !strings.HasSuffix(got, want) {
		t.Errorf("got %d bytes that end in %q", len(got), got[len(got)-20:])
	}
}
