package tail

import "bytes"

// longString is more than any path or id.
const longString = 4096

// outline shrinks JSON as it streams past, by emptying its arrays and long strings: those are what
// make a line long, and encoding/json would hold all of it in memory. The fields that remain can
// come before or after them. An outline that is still long is cut, and so no longer parses.
type outline struct {
	text []byte

	arrays   int // how many are open
	inString bool
	escaped  bool
	stringAt int // where the open string's contents start in text
	emptied  bool
}

func (o *outline) write(data []byte) {
	for len(data) > 0 && len(o.text) <= longLine {
		if o.inString {
			data = o.writeString(data)
			continue
		}
		c := data[0]
		data = data[1:]
		if c == ']' {
			o.arrays--
		}
		if o.arrays <= 0 {
			o.text = append(o.text, c)
		}
		switch c {
		case '[':
			o.arrays++
		case '"':
			o.inString, o.stringAt, o.emptied = true, len(o.text), o.arrays > 0
		}
	}
}

// writeString takes data up to and including its first quote, and returns the rest.
func (o *outline) writeString(data []byte) []byte {
	contents, rest, quoted := bytes.Cut(data, []byte{'"'})
	backslashes := len(contents) - len(bytes.TrimRight(contents, `\`))
	o.escaped = (backslashes%2 == 1) != (o.escaped && backslashes == len(contents))
	if quoted && o.escaped {
		contents, quoted, o.escaped = data[:len(contents)+1], false, false
	}
	if !o.emptied && len(o.text)-o.stringAt+len(contents) > longString {
		o.text, o.emptied = o.text[:o.stringAt], true
	}
	if !o.emptied {
		o.text = append(o.text, contents...)
	}
	o.inString = !quoted
	if quoted && o.arrays <= 0 {
		o.text = append(o.text, '"')
	}
	return rest
}
