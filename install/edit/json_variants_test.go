package edit

import (
	"strings"
	"testing"

	"reconciler/hack/fixture"
)

// installAndRemove returns src with the hooks in it, and requires that taking them out restores it.
func (p pair) installAndRemove(t *testing.T, src []byte) string {
	t.Helper()
	on, err := p.on.Apply(src, Memo{})
	fixture.Must(t, err)
	again, err := p.on.Apply(on.Content, on.Memo)
	fixture.Must(t, err)
	if string(again.Content) != string(on.Content) {
		t.Errorf("a second edit made %q of %q", again.Content, on.Content)
	}
	off, err := p.off.Apply(again.Content, again.Memo)
	fixture.Must(t, err)
	if string(off.Content) != string(src) || (off.Content == nil) != (src == nil) {
		t.Errorf("got %q back, want %q", off.Content, src)
	}
	return strings.Join(strings.Fields(string(on.Content)), "")
}

func TestVersionedFlatJSON(t *testing.T) {
	p := pair{VersionedJSON{JSONHooks{Want: []Hook{stop}, Ours: isOurs, Flat: true}}, VersionedJSON{JSONHooks{Ours: isOurs, Flat: true}}}
	const alone = `{"version":1,"hooks":{"Stop":[{"command":"ours"}]}}`
	for _, c := range []struct {
		src  []byte
		want string
	}{
		{nil, alone},
		{[]byte(versionedFile), alone},
		{[]byte(`{"version": 1, "hooks": {"Stop": [{"command": "mine"}]}}`), `{"version":1,"hooks":{"Stop":[{"command":"mine"},{"command":"ours"}]}}`},
	} {
		if got := p.installAndRemove(t, c.src); got != c.want {
			t.Errorf("%q: got %s", c.src, got)
		}
	}
}

func TestOverridingJSONAddsNoEvent(t *testing.T) {
	p := pair{OverridingJSON{hooks.on.(JSONHooks)}, OverridingJSON{hooks.off.(JSONHooks)}}
	const mine, ours = `{"hooks":[{"type":"command","command":"mine"}]}`, `{"hooks":[{"type":"command","command":"ours"}]}`
	for src, want := range map[string]string{
		"":                         "",
		"{}\n":                     "{}",
		`{"Other":[` + mine + `]}`: `{"Other":[` + mine + `]}`,
		"\ufeff{\r\n\t\"Stop\": [\r\n\t\t" + mine + "\r\n\t]\r\n} // end": "\ufeff" + `{"Stop":[` + mine + "," + ours + "]}//end",
	} {
		if got := p.installAndRemove(t, []byte(src)); got != want {
			t.Errorf("%q: got %s", src, got)
		}
	}
	left, err := p.on.Apply([]byte(`{"Stop":[`+ours+"]}\n"), Memo{})
	fixture.Must(t, err)
	if string(left.Content) != "{}\n" {
		t.Errorf("with the user's hook gone, the file is %q", left.Content)
	}
}
