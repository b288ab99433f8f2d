package usage

import (
	"encoding/json"
	"testing"
	"unicode/utf8"
)

func FuzzDecoderAgreesWithEncodingJSON(f *testing.F) {
	for _, seed := range []string{
		`{"n":12,"s":"a"}`, ` { "x" : [1, {"n": 2}, "]\\"] , "n" : 1e3 , "s" : "\"\u00e9\\" } `, `{"x":{"s":"}"},"n":null,"s":7}`,
		`{"n":-4,"x":true}`, `{}`, `{"n":7`, `{"s":"\`, `{"x":[[`, `{"n":77{"n":1}`, claudeReply("a", 1),
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, format := range formats() { // No reader may panic.
			if format.line != nil {
				format.line(&reader{file: file{format: format}, emit: func(Response) {}}, data)
			}
		}
		d := decoder{data: data}
		got := map[string]any{}
		for key := range d.fields() {
			var name string
			_ = json.Unmarshal([]byte(`"`+string(key)+`"`), &name) // compared only if all of it is valid
			switch name {
			case "n":
				got[name] = d.int()
			case "s":
				got[name] = string(d.text())
			}
		}
		var want map[string]any
		if json.Unmarshal(data, &want) != nil || !utf8.Valid(data) {
			return
		}
		wantEqual(t, d.broken, false)
		if n, ok := want["n"].(float64); ok {
			wantEqual[any](t, got["n"], int64(max(min(n, maxTokens), -maxTokens)))
		}
		if s, ok := want["s"].(string); ok {
			wantEqual[any](t, got["s"], s)
		}
	})
}

func TestNoPartOfALineCounts(t *testing.T) {
	line := []byte(claudeReply("a", 123))
	for n := range line {
		readClaude(&reader{file: file{format: formats()[0]}, emit: func(Response) { t.Errorf("%s counts", line[:n]) }}, line[:n])
	}
}
