package agent

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"unicode"
)

// JSON encodes a value for another program or a terminal. Unlike json.Marshal it also escapes DEL,
// the C1 controls and the characters that change the direction of text. Use it for all JSON that
// is printed or sent.
func JSON(value any) ([]byte, error) {
	data, err := json.Marshal(value)
	return escapeControls(data), err
}

// JSONWriter applies the escaping of [JSON] to the output of another encoder. Each Write must hold
// whole characters.
type JSONWriter struct{ Out io.Writer }

func (w JSONWriter) Write(data []byte) (int, error) {
	if _, err := w.Out.Write(escapeControls(data)); err != nil {
		return 0, err
	}
	return len(data), nil
}

// Close leaves Out open.
func (JSONWriter) Close() error { return nil }

func escapeControls(data []byte) []byte {
	isControl := func(r rune) bool { return r >= unicode.MaxASCII && unicode.In(r, unicode.Cc, unicode.Bidi_Control) }
	if !slices.ContainsFunc(data, func(b byte) bool { return b >= unicode.MaxASCII }) || !bytes.ContainsFunc(data, isControl) {
		return data
	}
	var escaped []byte
	for _, r := range string(data) {
		if isControl(r) {
			escaped = fmt.Appendf(escaped, `\u%04x`, r)
		} else {
			escaped = append(escaped, string(r)...)
		}
	}
	return escaped
}
