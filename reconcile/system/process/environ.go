package process

import (
	"bytes"
	"encoding/binary"
	"slices"
)

// Environ returns the named variables, as NAME=VALUE, from the environment that a process started
// with. It returns none for another user's process. Call it only with names from the
// catalogue: the rest of an environment holds secrets.
func (t *Table) Environ(pid int, names ...string) []string {
	if _, alive := t.Get(pid); !alive || !t.Mine(pid) {
		return nil
	}
	return selectVariables(readEnviron(pid), names)
}

// selectVariables copies the named entries out of a block of NUL-terminated ones.
func selectVariables(block []byte, names []string) []string {
	var selected []string
	for entry := range bytes.SplitSeq(block, []byte{0}) {
		name, _, ok := bytes.Cut(entry, []byte("="))
		if ok && slices.ContainsFunc(names, func(wanted string) bool { return wanted == string(name) }) {
			selected = append(selected, string(entry))
		}
	}
	return selected
}

// environOfProcArgs returns what follows the arguments in macOS's kern.procargs2.
func environOfProcArgs(raw []byte) []byte {
	if len(raw) < 4 {
		return nil
	}
	_, rest, _ := bytes.Cut(raw[4:], []byte{0})
	rest = bytes.TrimLeft(rest, "\x00")
	for count := binary.LittleEndian.Uint32(raw); count > 0 && len(rest) > 0; count-- {
		_, rest, _ = bytes.Cut(rest, []byte{0})
	}
	return rest
}
