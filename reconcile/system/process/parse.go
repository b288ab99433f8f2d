package process

import (
	"bytes"
	"encoding/binary"
	"strconv"
)

// parseStat reads Linux's /proc/PID/stat. It returns no process for a thread, whose id has such a
// file too. Fields are numbered as in proc_pid_stat(5).
func parseStat(stat []byte) Info {
	// The name can hold anything, brackets and spaces included.
	open, end := bytes.IndexByte(stat, '('), bytes.LastIndexByte(stat, ')')
	if open < 1 || end < open {
		return Info{}
	}
	var field [39][]byte
	rest := bytes.TrimSpace(stat[end+1:])
	for n := 3; n < len(field); n++ {
		field[n], rest, _ = bytes.Cut(rest, []byte(" "))
	}
	const threadExitSignal = "-1"
	if len(field[38]) == 0 || string(field[38]) == threadExitSignal {
		return Info{}
	}
	number := func(text []byte) int {
		value, _ := strconv.Atoi(string(text))
		return value
	}
	const pfExiting = 0x4
	state := field[3][0]
	return Info{
		PID:     number(stat[:open-1]),
		Parent:  number(field[4]),
		Name:    string(stat[open+1 : end]),
		Start:   uint64(number(field[22])),
		TTY:     linuxTTY(number(field[7])),
		Stopped: state == 'T',
		Exiting: number(field[9])&pfExiting != 0,
		zombie:  state == 'Z' || state == 'X',

		foreground: bytes.Equal(field[5], field[8]),
	}
}

// linuxTTY names a terminal by its device number, as the kernel's devices.txt assigns them.
func linuxTTY(device int) string {
	major, minor := device>>8&0xfff, device&0xff|device>>12&0xfff00
	switch {
	case major >= 136 && major <= 143:
		return "pts/" + strconv.Itoa((major-136)*256+minor)
	case major == 4 && minor < 64:
		return "tty" + strconv.Itoa(minor)
	case major == 4:
		return "ttyS" + strconv.Itoa(minor-64)
	}
	return ""
}

// parseProcArgs reads macOS's kern.procargs2: a count, the executable's path, padding, and the
// arguments. The environment follows them, and is not looked at.
func parseProcArgs(raw []byte) []string {
	if len(raw) < 4 {
		return nil
	}
	count := int(binary.LittleEndian.Uint32(raw))
	_, rest, _ := bytes.Cut(raw[4:], []byte{0})
	rest = bytes.TrimLeft(rest, "\x00")
	var args []string
	for len(args) < count && len(rest) > 0 {
		var arg []byte
		arg, rest, _ = bytes.Cut(rest, []byte{0})
		// A program that sets its title pads the old arguments with zeros, or runs them into one.
		// Stopping at the first empty one keeps the count from reaching into the environment.
		if len(arg) == 0 {
			break
		}
		args = append(args, string(arg))
	}
	return args
}
