package jsonscan

import (
	"encoding/json"
	"testing"
	"unicode/utf8"
)

func FuzzDecoderAgreesWithEncodingJSON(f *testing.F) {
	for _, seed := range []string{
		`{"n":12,"s":"a"}`, ` { "x" : [1, {"n": 2}, "]\\"] , "n" : 1e3 , "s" : "\"\u00e9\\" } `, `{"x":{"s":"}"},"n":null,"s":7}`,
		`{"n":-4,"x":true}`, `{}`, `{"n":7`, `{"s":"\`, `{"x":[[`, `{"n":77{"n":1}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		d := New(data)
		got := map[string]any{}
		for key := range d.Fields() {
			var name string
			_ = json.Unmarshal([]byte(`"`+string(key)+`"`), &name) // compared only if all of it is valid
			switch name {
			case "n":
				got[name] = d.Int()
			case "s":
				got[name] = string(d.Text())
			}
		}
		var want map[string]any
		if json.Unmarshal(data, &want) != nil || !utf8.Valid(data) {
			return
		}
		if d.Broken() {
			t.Errorf("valid JSON reads as broken: %s", data)
		}
		if n, ok := want["n"].(float64); ok && got["n"] != int64(max(min(n, MaxInt), -MaxInt)) {
			t.Errorf("got the number %v, want %v", got["n"], n)
		}
		if s, ok := want["s"].(string); ok && got["s"] != s {
			t.Errorf("got the string %q, want %q", got["s"], s)
		}
	})
}
