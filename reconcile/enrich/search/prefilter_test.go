package search

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"testing/iotest"
	"unicode"
	"unicode/utf16"

	"pgregory.net/rapid"
)

func quote(text string) string {
	data, _ := json.Marshal(text)
	return string(data)
}

// quoteASCII escapes as Python does.
func quoteASCII(text string) string {
	var out strings.Builder
	for _, unit := range utf16.Encode([]rune(quote(text))) {
		if unit < 0x80 {
			out.WriteByte(byte(unit))
		} else {
			fmt.Fprintf(&out, `\u%04X`, unit)
		}
	}
	return out.String()
}

func TestThePrefilterMissesNothing(t *testing.T) {
	letters := rapid.SampledFrom([]rune("abZk _-\"\\/<\n\téÉжЖσςΣİı語😀"))
	rapid.Check(t, func(t *rapid.T) {
		sought := rapid.StringOfN(letters, 1, 20, -1).Draw(t, "sought")
		written := strings.Map(func(r rune) rune {
			return rapid.SampledFrom([]rune{r, unicode.ToUpper(r), unicode.ToLower(r)}).Draw(t, "case")
		}, sought)
		text := rapid.StringOf(letters).Draw(t, "before") + written + rapid.StringOf(letters).Draw(t, "after")
		if start, end := Locate(text, sought); start < 0 || fold(text[start:end]) != fold(sought) {
			t.Fatalf("%q is at %d to %d of %q", sought, start, end, text)
		}
		filter := newPrefilter(sought)
		if filter == nil {
			return
		}
		for _, data := range []string{text, quote(text), quoteASCII(text), quote(quote(text)), quote(quoteASCII(text))} {
			inPieces, _ := filter.admitsStream(iotest.OneByteReader(strings.NewReader(data)), make([]byte, 1024))
			if !filter.admits([]byte(data)) || !inPieces {
				t.Fatalf("%q is not found in %s", sought, data)
			}
		}
	})
}

func TestThePrefilterKnowsTurkishCases(t *testing.T) {
	for sought, text := range map[string]string{"izmir": "İZMİR", "İzmir": "izmir", "IŞIK": "ışık", "ışık": "IŞIK"} {
		if start, _ := Locate(text, sought); start < 0 || !newPrefilter(sought).admits([]byte(quote(text))) {
			t.Errorf("%q is not found in %q", sought, text)
		}
	}
}

func TestThePrefilterRefusesOtherText(t *testing.T) {
	if newPrefilter("password hash").admits([]byte(`{"text": "a password, a hash, and a password has"}`)) {
		t.Error("it is admitted")
	}
}
