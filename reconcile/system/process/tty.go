package process

import "golang.org/x/sys/unix"

// DrawsOnTerminal reports whether a process has taken over its terminal, as an editor does: it is in
// the foreground, and reads each key as it is pressed.
func (info Info) DrawsOnTerminal() bool {
	if info.TTY == "" || !info.foreground {
		return false
	}
	fd, err := unix.Open("/dev/"+info.TTY, unix.O_RDONLY|unix.O_NOCTTY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(fd)
	settings, err := unix.IoctlGetTermios(fd, getTermios)
	return err == nil && settings.Lflag&unix.ICANON == 0
}
