package main

import (
	"os"

	"golang.org/x/sys/unix"
)

// discardTypedInput drops what was typed on a terminal and has not been read.
func discardTypedInput(terminal *os.File) {
	_ = unix.IoctlSetInt(int(terminal.Fd()), unix.TCFLSH, unix.TCIFLUSH)
}
