package edit

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"

	"reconciler/hack/fixture"
	"reconciler/reconcile/system/fileio"

	"github.com/google/go-cmp/cmp"
)

type editor interface {
	Apply(src []byte, memo Memo) (Result, error)
}

// pair is an editor that installs, and the one that undoes it.
type pair struct{ on, off editor }

func isOurs(command string) bool { return strings.HasPrefix(command, "ours") }

func jsonPair(want ...Hook) pair {
	return pair{JSONHooks{Want: want, Ours: isOurs, Comments: true}, JSONHooks{Ours: isOurs, Comments: true}}
}

func yamlPair(section, only string, want map[string][]any) pair {
	return pair{YAMLLists{Section: section, Only: only, Want: want, Ours: isOurs}, YAMLLists{Section: section, Only: only, Ours: isOurs}}
}

var (
	stop    = Hook{Event: "Stop", Command: "ours"}
	oneHook = jsonPair(stop)
	hooks   = jsonPair(stop, Hook{Event: "Pre", Matcher: "Ask", Command: `ours "$HOME" >x`, Timeout: 5, Async: true})
	block   = pair{TOMLBlock{Table: "hooks", Ours: isOurs, Want: []Entry{{{"command", "ours"}, {"timeout", 5}}}}, TOMLBlock{Table: "hooks", Ours: isOurs}}
	enabled = yamlPair("plugins", "enabled", map[string][]any{"enabled": {"ours"}})
	flat    = yamlPair("plugins", "", map[string][]any{
		"enabled": {Entry{{"matcher", "*"}, {"command", `ours "$HOME/it's" ` + strings.Repeat("a, b ", 30) + ">/dev/null"}}},
		"Stop":    {Entry{{"command", "ours"}, {"timeout", 5}}},
	})
)

type failer interface {
	Fatalf(format string, args ...any)
}

// roundTrip installs twice and uninstalls. It returns the first install's refusal, if any.
func (p pair) roundTrip(t failer, src []byte) error {
	first, err := p.on.Apply(src, Memo{})
	if err != nil {
		return err
	}
	var stored Memo
	switch encoded, err := json.Marshal(first.Memo); {
	case err != nil:
		t.Fatalf("encoding the memo %+v: got %v, want no error", first.Memo, err)
	case json.Unmarshal(encoded, &stored) != nil:
		t.Fatalf("the memo %s does not decode, want it to", encoded)
	}
	second, err := p.on.Apply(first.Content, stored)
	switch {
	case err != nil:
		t.Fatalf("second install of %q: got %q, %v; want no error", first.Content, second.Content, err)
	case !cmp.Equal(first, second):
		t.Fatalf("second install of %q: got %q, %v; want no change", first.Content, second.Content, err)
	}
	last, err := p.off.Apply(second.Content, second.Memo)
	switch {
	case err != nil:
		t.Fatalf("%q became %q and then %q, %v; want no error", src, first.Content, last.Content, err)
	case !bytes.Equal(last.Content, src):
		t.Fatalf("%q became %q and then %q, %v; want the original back", src, first.Content, last.Content, err)
	case (last.Content == nil) != (src == nil):
		t.Fatalf("%q became %q and then %q, %v; want a file at the end only if there was one at first", src, first.Content, last.Content, err)
	case !last.Memo.IsZero():
		t.Fatalf("after an uninstall from %q: got the memo %+v, want an empty one", first.Content, last.Memo)
	}
	switch bare, err := p.off.Apply(first.Content, Memo{}); {
	case err != nil:
		t.Fatalf("uninstall of %q with no memo: got %q, %v; want no error", first.Content, bare.Content, err)
	case bytes.Contains(bare.Content, []byte("ours")):
		t.Fatalf("uninstall of %q with no memo: got %q, %v; want none of our entries", first.Content, bare.Content, err)
	}
	return nil
}

// expand spells out the handlers and the TOML block that the tables abbreviate.
func expand(s string) string {
	return strings.NewReplacer(
		"US", `{"type":"command","command":"ours"}`, "OLD", `{"type":"command","command":"ours old"}`, "THEM", `{"command":"x"}`,
		"START", blockStart, "END", blockEnd, "ENTRY", "[[hooks]]\ncommand = \"ours\"\ntimeout = 5",
	).Replace(s)
}

func TestApply(t *testing.T) {
	keep := JSONHooks{Ours: isOurs, KeepPositions: true}
	for name, c := range map[string]struct {
		editor    editor
		src, want string
	}{
		"JSON minified": {oneHook.on, `{"a":1}`, `{"a":1,"hooks":{"Stop":[{"hooks":[US]}]}}`},
		"JSON layout": {oneHook.on, "{\r\n\t\"hooks\": {\r\n\t\t\"Stop\": [\r\n\t\t\t{}, // c\r\n\t\t]\r\n\t}\r\n}",
			strings.ReplaceAll("{\n\t\"hooks\": {\n\t\t\"Stop\": [\n\t\t\t{}, // c\n\t\t\t{\n\t\t\t\t\"hooks\": [\n\t\t\t\t\t{\n\t\t\t\t\t\t\"type\": \"command\",\n"+
				"\t\t\t\t\t\t\"command\": \"ours\"\n\t\t\t\t\t}\n\t\t\t\t]\n\t\t\t},\n\t\t]\n\t}\n}", "\n", "\r\n")},
		"JSON reformatted":     {oneHook.on, `{"hooks":{"Stop":[{"matcher":"","hooks":[{"command":"\u006furs", "type":"command"}]}]}}`, ""},
		"JSON outdated":        {oneHook.on, `{"hooks":{"Stop":[{"hooks":[OLD,THEM]}]}}`, `{"hooks":{"Stop":[{"hooks":[US,THEM]}]}}`},
		"JSON old matcher":     {oneHook.on, `{"hooks":{"Stop":[{"matcher":"m","hooks":[US]},{}]}}`, `{"hooks":{"Stop":[{"hooks":[US]},{}]}}`},
		"JSON shared matcher":  {oneHook.on, `{"hooks":{"Stop":[{"matcher":"m","hooks":[US,THEM]}]}}`, `{"hooks":{"Stop":[{"matcher":"m","hooks":[THEM]},{"hooks":[US]}]}}`},
		"JSON duplicates":      {oneHook.on, `{"hooks":{"A":[{"hooks":[US]}],"Stop":[{"hooks":[OLD,US,US]}]}}`, `{"hooks":{"Stop":[{"hooks":[US]}]}}`},
		"JSON no memo":         {oneHook.off, `{"hooks":{"Stop":[{"hooks":[US]}]}, "a":1}`, `{"a":1}`},
		"JSON comment by ours": {oneHook.off, "{\"hooks\":{\"Stop\":[// c\n{\"hooks\":[US]},{}]}}", "{\"hooks\":{\"Stop\":[// c\n{}]}}"},
		"JSON positions":       {keep, `{"hooks":{"Stop":[{"hooks":[US]},{"hooks":[THEM]},{"hooks":[US]}]}}`, `{"hooks":{"Stop":[{"hooks":[]},{"hooks":[THEM]}]}}`},
		"TOML append":          {block.on, "a = 1", "a = 1\n\nSTART\nENTRY\nEND\n"},
		"TOML reformatted":     {block.on, "[[hooks]]\ntimeout=5.0\ncommand='ours'", ""},
		"TOML outdated":        {block.on, "START\n[[hooks]]\ncommand = 'ours old'\nEND\n", "START\nENTRY\nEND\n"},
		"TOML end deleted":     {block.off, "START\nENTRY\n# mine\n[[hooks]]\ncommand = 'x'\n", "# mine\n[[hooks]]\ncommand = 'x'\n"},
		"TOML theirs inside":   {block.off, "START\nENTRY\n[[hooks]]\ncommand = 'x'\nENTRY\nEND\n", "[[hooks]]\ncommand = 'x'\n"},
		"TOML block in string": {block.off, "a = '''\nSTART\nENTRY\nEND\n'''\n", ""},
		"YAML absent":          {enabled.on, "a: 1\n", "a: 1\nplugins:\n  enabled:\n    - ours\n"},
		"YAML flow":            {enabled.on, "plugins:\n  enabled: [a] # c\n", "plugins:\n  enabled: [a, ours] # c\n"},
		"YAML same indent":     {enabled.on, "plugins:\n  enabled:\n  - a\n  b: 1\n", "plugins:\n  enabled:\n  - a\n  - ours\n  b: 1\n"},
		"YAML duplicates":      {enabled.on, "plugins: {enabled: [ours-old, 'ours', ours]}", "plugins: {enabled: ['ours']}"},
		"YAML other list":      {enabled.off, "plugins:\n  enabled: [ours]\n  disabled: [ours]\n", "plugins:\n  disabled: [ours]\n"},
		"YAML rewritten":       {flat.off, "plugins:\n  Stop:\n  -\n    command: ours\n    timeout: 5\n  - command: x\n  max: 1\n", "plugins:\n  Stop:\n  - command: x\n  max: 1\n"},
	} {
		if c.want == "" {
			c.want = c.src
		}
		switch got, err := c.editor.Apply([]byte(expand(c.src)), Memo{}); {
		case err != nil:
			t.Errorf("%s: got %q, %v, %v\nwant %q", name, got.Content, got.Shifted, err, expand(c.want))
		case string(got.Content) != expand(c.want):
			t.Errorf("%s: got %q, %v, %v\nwant %q", name, got.Content, got.Shifted, err, expand(c.want))
		case got.Shifted != nil:
			t.Errorf("%s: got the shifted events %v, want none", name, got.Shifted)
		}
	}
}

func TestRefusals(t *testing.T) {
	long := strings.Repeat("x", fileio.MaxParsedBytes)
	strict, deep := JSONHooks{Want: []Hook{stop}}, strings.Repeat("[", 20_000)
	for _, c := range []struct {
		editor editor
		src    string
		kind   error
		want   string
	}{
		{strict, "{\n\"é\": 1,\n}", ErrNotStrict, "line 2, column 7: trailing comma"},
		{strict, "{} // c", ErrNotStrict, "line 1, column 4: comment"},
		{strict, "{\"a\":\n1", ErrSyntax, "line 2, column 2: unexpected end of file"},
		{strict, "{\n\"a\": secret}", ErrSyntax, "line 2, column 6: invalid literal"},
		{strict, "\xff\xfe{\x00", ErrSyntax, "UTF-16"},
		{strict, "[]", ErrShape, "not an object"},
		{strict, `{"hooks":null}`, ErrShape, `"hooks" is not an object`},
		{strict, `{"hooks":{},"hooks":{}}`, ErrShape, `column 13: duplicate key "hooks"`},
		{strict, deep, ErrLimit, "100 levels"},
		{strict, "[" + strings.Repeat("1,", maxJSONValues), ErrLimit, "500000 values"},
		{strict, `{"hooks":{"Stop":[` + strings.Repeat("1,", fileio.MaxParsedValues) + "1]}}", ErrLimit, `20000 values in and around "hooks"`},
		{strict, `{"hooks":{"Stop":["` + long + `"]}}`, ErrLimit, "1 MiB"},
		{strict, `{"a":"` + long + "\",\n\"b\":tru}", ErrSyntax, "line 2, column 8"},
		{strict, `{"a":"` + long + "\",\n\"b\":[,]}", ErrSyntax, "line 2, column 6"},
		{strict, `{"a":"` + long + "\",\n\"b\":[1,]}", ErrNotStrict, "line 2, column 7"},
		{strict, "{\"a\":[\n1],\"b\":2,\n\"hooks\":null}", ErrShape, "line 3, column 9"},
		{block.on, `a = "` + long + `"`, ErrLimit, "1 MiB"},
		{block.on, "a = [" + strings.Repeat("1,", fileio.MaxParsedValues) + "]", ErrLimit, "20000 values"},
		{block.on, "[" + long[:1<<19] + "]\n" + strings.Repeat("a = 1\n", 100), ErrLimit, "1 MiB of keys"},
		{enabled.on, "a: " + long, ErrLimit, "1 MiB"},
		{enabled.on, "a: &x " + long[:1<<19] + "\nb: [*x, *x]", ErrLimit, "1 MiB"},
		{block.on, "\nhooks = []", ErrShape, "line 2, column 1: \"hooks\" is an inline array"},
		{block.on, "a = 1\nb = ", ErrSyntax, "line 2"},
		{block.on, "a = " + deep, ErrLimit, "100 levels"},
		{block.on, strings.Repeat("a.", 200) + "a = 1", ErrLimit, "100 levels"},
		{block.off, expand("START\nENTRY\nEND\nmine = 1\n"), ErrShape, "line 6"},
		{enabled.on, "plugins:\n- a\n", ErrShape, `line 2, column 1: "plugins" is a list`},
		{enabled.on, "a: &x [b]\nplugins:\n  enabled: *x\n", ErrShape, "alias"},
		{enabled.on, "a: 1\na: 2\n", ErrSyntax, "line 2"},
		{enabled.on, "a: 1\n---\nb: 2\n", ErrShape, "more than one document"},
		{enabled.on, "a: " + deep, ErrLimit, "100 levels"},
	} {
		got, err := c.editor.Apply([]byte(c.src), Memo{})
		switch {
		case !errors.Is(err, c.kind):
			t.Errorf("%.40q: got %v, want an error of the kind %q", c.src, err, c.kind)
		case !strings.Contains(err.Error(), c.want):
			t.Errorf("%.40q: got %v, want %s", c.src, err, c.want)
		case got.Content != nil:
			t.Errorf("%.40q: got the content %q with the refusal, want none", c.src, got.Content)
		}
	}
}

func TestAnUnavoidableShiftIsReported(t *testing.T) {
	j := JSONHooks{Ours: isOurs, KeepPositions: true}
	src := []byte(expand(`{"hooks":{"Stop":[{},{"hooks":[US,THEM]}]}}`))
	switch found, err := j.Handlers(src); {
	case err != nil:
		t.Errorf("handlers: got %+v, %v; want no error", found, err)
	case len(found) != 2:
		t.Errorf("handlers: got %+v, %v; want two", found, err)
	case found[1] != (Handler{Hook: Hook{Event: "Stop", Command: "x"}, Group: 1, Index: 1}):
		t.Errorf("handlers: got %+v, %v; want the second to be Stop's command x, at group 1 and index 1", found, err)
	}
	switch got, err := j.Apply(src, Memo{}); {
	case err != nil:
		t.Errorf("shifted: got %v, %v; want no error", got.Shifted, err)
	case !slices.Equal(got.Shifted, []string{"Stop"}):
		t.Errorf("shifted: got %v, %v; want only Stop", got.Shifted, err)
	}
}

func TestMembersOtherThanHooksAreNotParsed(t *testing.T) {
	fixture.Slow(t)
	src := []byte(`{"a":[` + strings.Repeat("1,", 2*fileio.MaxParsedValues) + `1],"b":"` + strings.Repeat("x", 2*fileio.MaxParsedBytes) + `"}`)
	if err := jsonPair(Hook{Event: "Stop", Command: "ours"}).roundTrip(t, src); err != nil {
		t.Fatal(err)
	}
}

func TestJSONValue(t *testing.T) {
	for src, want := range map[string]string{
		`{"a":{"b":true}}`: "true",
		"\ufeff// c\r\n" + `{"x":["}",{"b":1}],"\u0061":/*c*/{"b":false/*c*/,},}`: "false",
		`{"a":{"b":1,"b":2}}`: "2",
		`{"a":"b"}`:           "",
		`{"a":{"b":true}`:     "",
		``:                    "",
	} {
		if got := JSONValue([]byte(src), []string{"a", "b"}); got != want {
			t.Errorf("%q: got %q, want %q", src, got, want)
		}
	}
}

func TestYAMLStrings(t *testing.T) {
	got, err := YAMLStrings([]byte("x: &x [a, 1, b]\nplugins:\n  disabled: *x\n"), "plugins", "disabled")
	switch {
	case err != nil:
		t.Errorf("got %v, %v; want no error", got, err)
	case !slices.Equal(got, []string{"a", "b"}):
		t.Errorf("got %v, %v; want a and b", got, err)
	}
}

func TestSetTOMLBool(t *testing.T) {
	for src, want := range map[string]string{
		"":                                "k = false\n",
		"k = false":                       "k = false",
		"\ufeff\"k\"\t= true # true\r\n":  "\ufeff\"k\"\t= false # true\r\n",
		"# top\n\n# t\n[t]\nk = true\n":   "# top\n\nk = false\n\n# t\n[t]\nk = true\n",
		"a = '''\nk = true\n[t]'''\n[t]":  "a = '''\nk = true\n[t]'''\nk = false\n[t]",
		"a = [\r\n[1], # ]\r\n]\r\nb = 1": "a = [\r\n[1], # ]\r\n]\r\nb = 1\r\nk = false",
	} {
		switch got, err := SetTOMLBool([]byte(src), "k", false); {
		case err != nil:
			t.Errorf("%q: got %q, %v; want no error", src, got, err)
		case string(got) != want:
			t.Errorf("%q: got %q, %v; want %q", src, got, err, want)
		}
	}
	if _, err := SetTOMLBool([]byte("k = 'true'"), "k", false); !errors.Is(err, ErrShape) {
		t.Errorf("a string: %v", err)
	}
}

func TestSetTOMLTableBool(t *testing.T) {
	for src, want := range map[string]string{
		"":                                   "[t]\nk = true\n",
		"k = false":                          "k = false\n\n[t]\nk = true",
		"[t] # mine\r\n[u]\r\nk = false\r\n": "[t] # mine\r\nk = true\r\n[u]\r\nk = false\r\n",
		"[u]\nk = false\n[t]\nk = false # c": "[u]\nk = false\n[t]\nk = true # c",
		"t.k = false\n":                      "t.k = true\n",
		"t = { k = false }\n":                "t = { k = true }\n",
		"[t]\nk = true\n":                    "[t]\nk = true\n",
	} {
		if got, err := SetTOMLTableBool([]byte(src), "t", "k", true); err != nil || string(got) != want {
			t.Errorf("%q: got %q, %v; want %q", src, got, err, want)
		}
	}
	for _, src := range []string{"t = {}", "t = 1", "[t]\nk = 'no'", "t = { j = false, k = false }"} {
		if got, err := SetTOMLTableBool([]byte(src), "t", "k", true); err == nil {
			t.Errorf("%q: got %q, want a refusal", src, got)
		}
	}
}
