package daemon

import (
	"fmt"
	"slices"
	"testing"
)

func TestOnlyUnchangedPagesOfTheProgramAreReleased(t *testing.T) {
	var smaps string
	add := func(header string, anonymous, swapped int) {
		smaps += fmt.Sprintf("%s\nRss:  64 kB\nAnonymous:  %d kB\nSwap:  %d kB\nVmFlags: rd mr mw me sd\n", header, anonymous, swapped)
	}
	add("1000-2000 r--p 00000000 fe:00 7 /opt/my tools/reconciler (deleted)", 0, 0)
	add("2000-3000 r-xp 00001000 fe:00 7 /opt/my tools/reconciler (deleted)", 0, 0)
	add("3000-4000 r--p 00002000 fe:00 7 /opt/my tools/reconciler (deleted)", 4, 0)
	add("4000-5000 r--p 00003000 fe:00 7 /opt/my tools/reconciler (deleted)", 0, 4)
	add("5000-6000 rw-p 00004000 fe:00 7 /opt/my tools/reconciler (deleted)", 0, 0)
	add("6000-7000 r-xp 00000000 fe:00 8 /lib/libc.so.6", 0, 0)
	add("7000-8000 r--p 00000000 00:00 0", 0, 0)
	if got, want := unchangedMappings(smaps, 0x2800), []mapping{{0x1000, 0x2000}, {0x2000, 0x3000}}; !slices.Equal(got, want) {
		t.Errorf("got %x, want %x", got, want)
	}
}
