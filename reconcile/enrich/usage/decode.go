package usage

import (
	"bytes"
	"encoding/json"
	"iter"
	"strconv"
	"time"
)

// A decoder picks fields out of one JSON object in a single pass, and allocates nothing. Claude and
// Codex write gigabytes, of which a few bytes in each line matter. Unlike a JSON library, it can
// stop at the key that shows a line to be of no interest, and it checks only the nesting of what it skips.
//
// A method that finds a value of another type, null included, returns zero and leaves the value to be skipped.
type decoder struct {
	data   []byte
	at     int
	broken bool // the data is not JSON, or ends too soon
}

// peek skips white space, and returns the next byte.
func (d *decoder) peek() byte {
	for ; d.at < len(d.data); d.at++ {
		if c := d.data[d.at]; c > ' ' {
			return c
		}
	}
	d.broken = true
	return 0
}

func (d *decoder) fail() { d.at, d.broken = len(d.data), true }

// fields yields the keys of an object. A value that the loop's body does not read is skipped.
func (d *decoder) fields() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for more := d.open(); more; {
			key := d.key()
			start := d.at
			if d.broken || !yield(key) {
				return
			}
			more = d.next(start)
		}
	}
}

// open enters an object, and reports whether it has a field.
func (d *decoder) open() bool {
	if d.peek() != '{' {
		return false
	}
	if d.at++; d.peek() == '}' {
		d.at++
		return false
	}
	return true
}

func (d *decoder) key() []byte {
	if d.peek() != '"' {
		d.fail()
		return nil
	}
	key := d.quoted()
	if d.peek() != ':' {
		d.fail()
		return nil
	}
	d.at++
	d.peek()
	return key
}

// next leaves the value that began at start, and reports whether another field follows.
func (d *decoder) next(start int) bool {
	if d.at == start {
		d.skip()
	}
	switch d.peek() {
	case ',':
		d.at++
		return true
	case '}':
		d.at++
	default:
		d.fail()
	}
	return false
}

// quoted reads the string that begins here, and returns it with its escapes.
func (d *decoder) quoted() []byte {
	data, start := d.data, d.at+1
	for end := start; ; end++ {
		n := bytes.IndexByte(data[end:], '"')
		if n < 0 {
			d.fail()
			return nil
		}
		end += n
		before := end - 1
		for data[before] == '\\' {
			before--
		}
		if (end-before)&1 == 1 { // an even number of backslashes escape each other
			d.at = end + 1
			return data[start:end]
		}
	}
}

func (d *decoder) skip() {
	switch d.peek() {
	case '"':
		d.quoted()
	case '{', '[':
		d.skipNested()
	default:
		d.literal()
	}
}

func (d *decoder) skipNested() {
	for depth := 0; d.at < len(d.data); {
		switch d.data[d.at] {
		case '"':
			d.quoted()
			continue
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		}
		if d.at++; depth == 0 {
			return
		}
	}
	d.fail()
}

// literal reads a number, true, false or null.
func (d *decoder) literal() []byte {
	data, end := d.data, d.at
	for end < len(data) && data[end] > '"' && data[end] != ',' && data[end] != '}' && data[end] != '{' {
		end++
	}
	text := data[d.at:end]
	d.at = end
	return text
}

// text reads a string. The result is valid for as long as the data is.
func (d *decoder) text() []byte {
	if d.peek() != '"' {
		return nil
	}
	start := d.at
	text := d.quoted()
	if bytes.IndexByte(text, '\\') < 0 {
		return text
	}
	var unescaped string
	if json.Unmarshal(d.data[start:d.at], &unescaped) != nil {
		d.fail()
	}
	return []byte(unescaped)
}

func (d *decoder) float() float64 {
	if c := d.peek(); c != '-' && (c < '0' || c > '9') {
		return 0
	}
	n, err := strconv.ParseFloat(string(d.literal()), 64)
	if err != nil {
		d.fail()
		return 0
	}
	return n
}

// int reads a number. One that is out of range becomes ±maxTokens.
func (d *decoder) int() int64 {
	var n int64
	data, end := d.data, d.at
	for ; end < len(data) && data[end]-'0' <= 9 && n < maxTokens; end++ {
		n = n*10 + int64(data[end]-'0')
	}
	if end < len(data) && (data[end] == ',' || data[end] == '}') && n < maxTokens {
		d.at = end
		return n
	}
	return int64(max(min(d.float(), maxTokens), -maxTokens))
}

// unixMilli converts an RFC 3339 time, and gives 0 for anything else.
func unixMilli(text []byte) int64 {
	var t time.Time
	if t.UnmarshalText(text) != nil {
		return 0
	}
	return t.UnixMilli()
}

// intField reads an object for the sake of one number.
func (d *decoder) intField(name string) (n int64) {
	for key := range d.fields() {
		if string(key) == name {
			n = d.int()
		}
	}
	return n
}

// textField reads an object for the sake of one string.
func (d *decoder) textField(name string) (text []byte) {
	for key := range d.fields() {
		if string(key) == name {
			text = d.text()
		}
	}
	return text
}
