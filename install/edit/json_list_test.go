package edit

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestAListEntryComesAndGoesWithoutATrace(t *testing.T) {
	for name, file := range map[string]struct {
		before []byte
		after  string
	}{
		"no file":       {nil, "{\n  \"plugin\": [\n    \"ours\"\n  ]\n}\n"},
		"other keys":    {[]byte(`{"theme": "dark"} // mine`), `{"theme": "dark","plugin":["ours"]} // mine`},
		"an empty list": {[]byte(`{"plugin": [ ]}`), `{"plugin": ["ours"]}`},
		"other plugins": {[]byte(`{"plugin": ["a", ["b", {"n": 1}],], "hooks": 1}`), `{"plugin": ["a", ["b", {"n": 1}], "ours",], "hooks": 1}`},
	} {
		added, err := JSONList{"plugin", "ours", true}.Apply(file.before, Memo{})
		if diff := cmp.Diff(file.after, string(added.Content)); err != nil || diff != "" {
			t.Errorf("%s: adding: %v (-want +got):\n%s", name, err, diff)
		}
		removed, err := JSONList{"plugin", "ours", false}.Apply(added.Content, added.Memo)
		if diff := cmp.Diff(file.before, removed.Content); err != nil || diff != "" {
			t.Errorf("%s: removing: %v (-want +got):\n%s", name, err, diff)
		}
	}
}

func TestAListOfAnotherShapeIsLeftAlone(t *testing.T) {
	for _, src := range []string{`{"plugin": "a"}`, `{"plugin": [], "plugin": []}`, `[]`, `{"plugin": [`} {
		if result, err := (JSONList{"plugin", "ours", true}).Apply([]byte(src), Memo{}); err == nil {
			t.Errorf("%s became %s, want an error", src, result.Content)
		}
	}
}
