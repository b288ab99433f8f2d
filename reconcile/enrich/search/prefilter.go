package search

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// prefilter tells quickly that JSON cannot hold a text, in any case and however it is escaped. It looks
// for one stretch of the text in each way that it can be written, and may give a false yes.
//
// Each of those forms is at least stride+gram-1 bytes long. So it is enough to look at gram bytes at every
// stride-th offset, in a table of what the forms contain.
type prefilter struct {
	forms   []string // folded
	longest int
	stride  int
	mask    uint32 // the bytes of a gram
	grams   [1 << tableBits]bool
	// hasI means that the stretch has an i, which also stands for İ and ı. Forms for those would be too many.
	hasI bool
}

const (
	tableBits = 14
	// caseBit is set in every byte that is compared, which makes ASCII letters lower case.
	caseBit = 0x20
	// maxForms bounds the mixtures of upper and lower case outside ASCII.
	maxForms = 32
)

// newPrefilter returns nil for a text with too little to look for.
func newPrefilter(text string) *prefilter {
	stretch := bestStretch([]rune(text))
	if len(string(stretch)) < 2 {
		return nil
	}
	p := &prefilter{forms: formsOf(stretch), hasI: strings.ContainsAny(string(stretch), "iI")}
	shortest := len(p.forms[0])
	for _, form := range p.forms {
		shortest, p.longest = min(shortest, len(form)), max(p.longest, len(form))
	}
	gram := min(shortest, 3)
	p.stride, p.mask = shortest-gram+1, 1<<(8*gram)-1
	for _, form := range p.forms {
		for at := range p.stride {
			p.grams[slot([]byte(form[at:]+"   "), p.mask)] = true
		}
	}
	return p
}

func slot(data []byte, mask uint32) uint32 {
	return (binary.LittleEndian.Uint32(data) | 0x20202020) & mask * 2654435761 >> (32 - tableBits)
}

// bestStretch returns the longest part of a text that has no character that only some writers escape.
func bestStretch(text []rune) (best []rune) {
	const enough = 64
	for start := range text {
		end, forms := start, 1
		for ; end < len(text) && end-start < enough; end++ {
			r := text[end]
			forms *= len(casesOf(r))
			if forms > maxForms || !unicode.IsPrint(r) || r == utf8.RuneError || strings.ContainsRune("\"\\/<>&'=+`", r) {
				break
			}
		}
		if len(string(text[start:end])) > len(string(best)) {
			best = text[start:end]
		}
	}
	return best
}

// casesOf returns the characters that r stands for, other than those that caseBit covers.
func casesOf(r rune) []rune {
	if r == 'İ' || r == 'ı' { // SimpleFold does not pair Turkish's two letters i.
		return []rune{'i', 'İ', 'ı'}
	}
	cases := []rune{r}
	for other := unicode.SimpleFold(r); r >= utf8.RuneSelf && other != r; other = unicode.SimpleFold(other) {
		cases = append(cases, other)
	}
	return cases
}

// formsOf writes a text plainly, with escapes outside ASCII, and with those escaped again as in JSON within JSON.
func formsOf(text []rune) (all []string) {
	for _, backslash := range []string{"", `\`, `\\`} {
		forms := []string{""}
		for _, r := range text {
			var longer []string
			for _, form := range forms {
				for _, c := range casesOf(r) {
					longer = append(longer, form+encode(c, backslash))
				}
			}
			forms = longer
		}
		all = append(all, forms...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func encode(r rune, backslash string) string {
	written := []byte(string(r))
	if r >= utf8.RuneSelf && backslash != "" {
		written = nil
		for _, unit := range utf16.AppendRune(nil, r) {
			written = fmt.Appendf(written, "%su%04x", backslash, unit)
		}
	}
	for i := range written {
		written[i] |= caseBit
	}
	return string(written)
}

// admits reports whether data may hold the text.
func (p *prefilter) admits(data []byte) bool {
	if p.hasI && (bytes.Contains(data, []byte("İ")) || bytes.Contains(data, []byte("ı"))) {
		return true
	}
	at := p.skip(data, 0)
	for ; at+4 <= len(data); at = p.skip(data, at+p.stride) {
		if p.formStartsIn(data, at-p.stride+1, at) {
			return true
		}
	}
	return p.formStartsIn(data, at-p.stride+1, len(data))
}

// skip returns the next offset whose gram is in the table, or the first that is too near the end.
func (p *prefilter) skip(data []byte, at int) int {
	stride, mask, grams := p.stride, p.mask, &p.grams
	for at+4 <= len(data) && !grams[slot(data[at:at+4], mask)] {
		at += stride
	}
	return at
}

func (p *prefilter) formStartsIn(data []byte, first, last int) bool {
	for at := max(first, 0); at <= last; at++ {
		for _, form := range p.forms {
			n := 0
			for n < len(form) && at+n < len(data) && data[at+n]|caseBit == form[n] {
				n++
			}
			if n == len(form) {
				return true
			}
		}
	}
	return false
}

// admitsStream is admits for a file. The buffer must be much longer than the text.
func (p *prefilter) admitsStream(file io.Reader, buffer []byte) (bool, error) {
	kept := 0
	for {
		n, err := file.Read(buffer[kept:])
		end := kept + n
		switch {
		case n > 0 && p.admits(buffer[:end]):
			return true, nil
		case errors.Is(err, io.EOF):
			return false, nil
		case err != nil:
			return false, err
		}
		kept = copy(buffer, buffer[max(end-p.longest, 0):end])
	}
}
