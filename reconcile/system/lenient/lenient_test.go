package lenient

import "testing"

func TestAnOddFieldCostsOnlyItself(t *testing.T) {
	var line struct {
		At      Time
		N       int
		Null, X Present
		Type    string
	}
	if !Decode([]byte(`{"at":"9999-12-31T23:00:00-05:00","n":"one","null":null,"x":{},"type":"a"}`), &line) ||
		!line.At.IsZero() || bool(line.Null || !line.X) || line.Type != "a" {
		t.Errorf("%+v", line)
	}
	for _, text := range []string{"null", "[]", "7", "{", "text"} {
		if Decode([]byte(text), &line) {
			t.Errorf("%s passed for an object", text)
		}
	}
}
