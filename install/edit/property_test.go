package edit

import (
	"errors"
	"flag"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func pick(t *rapid.T, options ...string) string { return rapid.SampledFrom(options).Draw(t, "part") }

// checkRoundTrips tries generated files as users save them. None may be refused.
func checkRoundTrips(t *testing.T, generate func(*rapid.T) string, pairs ...pair) {
	t.Helper()
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		if err := seed.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		body := strings.TrimSuffix(generate(t), pick(t, "", "\n"))
		src := pick(t, "", "\ufeff") + strings.ReplaceAll(body, "\n", pick(t, "\n", "\r\n"))
		for _, p := range pairs {
			if err := errors.Join(p.roundTrip(t, []byte(src)), p.roundTrip(t, nil)); err != nil {
				t.Fatalf("%q: %v", src, err)
			}
		}
	})
}

func TestJSONRoundTrip(t *testing.T) {
	checkRoundTrips(t, func(t *rapid.T) string {
		gap := func() string { return pick(t, "", " ", "\n  ", "\n\n\t", " // é \n", "/* ] */") }
		some := func(brackets string, items ...string) string {
			var kept []string
			for _, item := range items {
				if rapid.Bool().Draw(t, "present") {
					kept = append(kept, gap()+item+gap())
				}
			}
			inside := strings.Join(kept, ",")
			if inside != "" {
				inside += pick(t, "", ",")
			}
			return brackets[:1] + inside + gap() + brackets[1:]
		}
		groups := func() string { return gap() + some("[]", `{"hooks":[{"command":"x"}]}`, `{"hooks":[]}`) }
		events := some("{}", `"Stop":`+groups(), `"on":true`, `"Pre":`+groups())
		return gap() + pick(t, some("{}", `"é":1e999`, `"hooks":`+gap()+events, `"é":"//,]"`), "") + gap()
	}, hooks, oneHook)
}

func TestTOMLRoundTrip(t *testing.T) {
	checkRoundTrips(t, func(t *rapid.T) string {
		return pick(t, "", "\n", "# é\n") + pick(t, "", "a = nan\n", "a = \"\"\"\n[[hooks]]\n\"\"\"\"\n") +
			pick(t, "", "[[hooks]]\n\tcommand = 'x' # c\n") + pick(t, "", "[t]\nb = [\n[1],\n]\n") + pick(t, "", "\n\n", " ", "# c\n")
	}, block)
}

func TestYAMLRoundTrip(t *testing.T) {
	checkRoundTrips(t, func(t *rapid.T) string {
		list := pick(t, "", " # c", " []", " [ ] # c", " null", " ~", " [é, 'it''s, ]', it's]", " [\n@@a, # c\n@@b,\n@]",
			"\n@- a\n@- b # c", "\n@@- a\n\n@@# c", "\n@-\n@  a: |\n@    # x\n@  b: 1")
		section := pick(t, "", "plugins:\n", "plugins: {}\n", "plugins: null\n", "plugins: {é: [a]}\n", "plugins:\n@b:\n@- c\n",
			"plugins:\n@enabled:"+list+"\n", "plugins: # c\n@enabled:"+list+"\n@disabled: [b]\n")
		return pick(t, "", "# é\n", "---\n") + pick(t, "", "a: |\n  plugins:\n  # x\nb: .nan\n") +
			strings.ReplaceAll(section, "@", pick(t, "  ", "    ")) + pick(t, "", "\n# c\n", "z:\n- 1\n")
	}, enabled, flat)
}

// fuzz holds an editor to its promise: refuse, or change only our entries,
// which Apply checks itself, and restore the bytes.
func fuzz(f *testing.F, p pair, seeds ...string) {
	f.Helper()
	for _, seed := range append(seeds, "", "\ufeff\r\n") {
		f.Add(expand(seed))
	}
	f.Fuzz(func(t *testing.T, src string) {
		clean, err := p.off.Apply([]byte(src), Memo{})
		switch {
		case err != nil:
		case string(clean.Content) == src && !strings.Contains(src, "ours"):
			err = p.roundTrip(t, []byte(src))
		default:
			_, err = p.on.Apply([]byte(src), Memo{})
		}
		if _, typed := errors.AsType[*Error](err); err != nil && !typed {
			t.Fatalf("a refusal with no kind: %v", err)
		}
	})
}

func FuzzJSON(f *testing.F) {
	fuzz(f, hooks, "{ }", "{\"a\":0 \n}", "// c", "{\"a\":1, // c\r\n}", `{"hooks":{"Stop":[ /**/ ],"Pre":[{"hooks":[THEM]}]}}`, `{"hooks":{"Stop":[{"hooks":[OLD,THEM,US]}]}}`)
}

func FuzzTOML(f *testing.F) {
	fuzz(f, block, "a = '''\n[x]'''\r\n# c", "[[hooks]]\ncommand = \"x\"\n\n", "hooks = [{a = 1}]", "START\nENTRY\n[t]\n")
}

func FuzzYAML(f *testing.F) {
	fuzz(f, enabled, "a: |\n  b\n", "{}", "plugins:\n  enabled: [a, 'b'] # c", "plugins:\r\n  enabled:\r\n  - a\r\n", "plugins: {enabled: ~}", "plugins:\n  enabled:\n    - ours-old\n")
}
