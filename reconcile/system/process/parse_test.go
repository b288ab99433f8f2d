package process

import (
	"slices"
	"strings"
	"testing"
)

func TestParseStat(t *testing.T) {
	stat := "42 (a) T 1 (b) T 7 42 42 34821 42 4194304 1 0 0 0 0 0 0 0 20 0 1 0 67086 1 1 1 1 1 1 0 0 0 0 0 0 0 0 0 17 1 0 0\n"
	want := Info{PID: 42, Parent: 7, Name: "a) T 1 (b", Start: 67086, TTY: "pts/5", Stopped: true, foreground: true}
	if got := parseStat([]byte(stat)); got != want {
		t.Errorf("got %+v", got)
	}
	if got := parseStat([]byte(strings.Replace(stat, "4194304", "4194308", 1))); !got.Exiting {
		t.Errorf("with PF_EXITING got %+v, want it exiting", got)
	}
	for _, bad := range []string{"", ")(", stat[:60], strings.Replace(stat, " 17 ", " -1 ", 1)} {
		if got := parseStat([]byte(bad)); got != (Info{}) {
			t.Errorf("%q gave %+v", bad, got)
		}
	}
	if got := linuxTTY(1<<20 | 136<<8 | 44); got != "pts/300" {
		t.Errorf("a minor number over 255 gave %q", got)
	}
}

func TestParseProcArgsStopsBeforeTheEnvironment(t *testing.T) {
	for raw, want := range map[string][]string{
		"\x02\x00\x00\x00/bin/x\x00\x00\x00x\x00a b\x00SECRET=1\x00":      {"x", "a b"},
		"\x03\x00\x00\x00/bin/node\x00pi\x00\x00\x00\x00\x00SECRET=1\x00": {"pi"},
		"\x01": nil,
	} {
		if got := parseProcArgs([]byte(raw)); !slices.Equal(got, want) {
			t.Errorf("%q gave %q", raw, got)
		}
	}
}
