// Package jsonscan picks a few fields out of large JSON lines.
package jsonscan

import (
	"bytes"
	"encoding/json"
	"iter"
	"strconv"
)

// A Decoder picks fields out of one JSON object in a single pass, and allocates nothing. Agents
// write gigabytes, of which a few bytes in each line matter. Unlike a JSON library, it can
// stop at the key that shows a line to be of no interest, and it checks only the nesting of what it skips.
//
// A method that finds a value of another type, null included, returns zero and leaves the value to be skipped.
type Decoder struct {
	data   []byte
	at     int
	broken bool // the data is not JSON, or ends too soon
}

// MaxInt is the largest number that [Decoder.Int] returns.
const MaxInt = 1 << 40

// New returns a decoder at the start of data.
func New(data []byte) *Decoder { return &Decoder{data: data} }

// Broken reports whether what has been read so far is not JSON, or ends too soon.
func (d *Decoder) Broken() bool { return d.broken }

// Peek skips white space, and returns the next byte.
func (d *Decoder) Peek() byte {
	for ; d.at < len(d.data); d.at++ {
		if c := d.data[d.at]; c > ' ' {
			return c
		}
	}
	d.broken = true
	return 0
}

func (d *Decoder) fail() { d.at, d.broken = len(d.data), true }

// Fields yields the keys of an object. A value that the loop's body does not read is skipped.
func (d *Decoder) Fields() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for more := d.open('{', '}'); more; {
			key := d.key()
			start := d.at
			if d.broken || !yield(key) {
				return
			}
			more = d.next(start, '}')
		}
	}
}

// open enters an object or an array, and reports whether it holds anything.
func (d *Decoder) open(begin, end byte) bool {
	if d.Peek() != begin {
		return false
	}
	d.at++
	if d.Peek() == end {
		d.at++
		return false
	}
	return true
}

func (d *Decoder) key() []byte {
	if d.Peek() != '"' {
		d.fail()
		return nil
	}
	key := d.quoted()
	if d.Peek() != ':' {
		d.fail()
		return nil
	}
	d.at++
	d.Peek()
	return key
}

// next leaves the value that began at start, and reports whether another follows.
func (d *Decoder) next(start int, end byte) bool {
	if d.at == start {
		d.skip()
	}
	switch d.Peek() {
	case ',':
		d.at++
		return true
	case end:
		d.at++
	default:
		d.fail()
	}
	return false
}

// quoted reads the string that begins here, and returns it with its escapes.
func (d *Decoder) quoted() []byte {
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

func (d *Decoder) skip() {
	switch d.Peek() {
	case '"':
		d.quoted()
	case '{', '[':
		d.skipNested()
	default:
		d.literal()
	}
}

func (d *Decoder) skipNested() {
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
		d.at++
		if depth == 0 {
			return
		}
	}
	d.fail()
}

// literal reads a number, true, false or null.
func (d *Decoder) literal() []byte {
	data, end := d.data, d.at
	for end < len(data) && data[end] > '"' && data[end] != ',' && data[end] != '}' && data[end] != ']' && data[end] != '{' {
		end++
	}
	text := data[d.at:end]
	d.at = end
	return text
}

// Text reads a string. The result is valid for as long as the data is.
func (d *Decoder) Text() []byte {
	if d.Peek() != '"' {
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

// Float reads a number.
func (d *Decoder) Float() float64 {
	if !d.AtNumber() {
		return 0
	}
	n, err := strconv.ParseFloat(string(d.literal()), 64)
	if err != nil {
		d.fail()
		return 0
	}
	return n
}

// Int reads a number. One that is out of range becomes ±MaxInt.
func (d *Decoder) Int() int64 {
	var n int64
	data, end := d.data, d.at
	for ; end < len(data) && data[end]-'0' <= 9 && n < MaxInt; end++ {
		n = n*10 + int64(data[end]-'0')
	}
	if end < len(data) && (data[end] == ',' || data[end] == '}') && n < MaxInt {
		d.at = end
		return n
	}
	return int64(max(min(d.Float(), MaxInt), -MaxInt))
}

// IntField reads an object for the sake of one number.
func (d *Decoder) IntField(name string) (n int64) {
	for key := range d.Fields() {
		if string(key) == name {
			n = d.Int()
		}
	}
	return n
}

// TextField reads an object for the sake of one string.
func (d *Decoder) TextField(name string) (text []byte) {
	for key := range d.Fields() {
		if string(key) == name {
			text = d.Text()
		}
	}
	return text
}

// Items yields the index of each item of an array. One that the loop's body does not read is skipped.
func (d *Decoder) Items() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, more := 0, d.open('[', ']'); more; i++ {
			d.Peek()
			start := d.at
			if d.broken || !yield(i) {
				return
			}
			more = d.next(start, ']')
		}
	}
}

// AtNumber reports whether the next value is a number.
func (d *Decoder) AtNumber() bool {
	c := d.Peek()
	return c == '-' || c >= '0' && c <= '9'
}

// Raw reads a value of any type, and returns its JSON. That is valid for as long as the data is.
func (d *Decoder) Raw() []byte {
	d.Peek()
	start := d.at
	d.skip()
	return d.data[start:d.at]
}
