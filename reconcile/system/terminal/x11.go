package terminal

import (
	"context"
	"errors"
	"os/exec"
	"strconv"
	"strings"
)

// x11 works with any window manager that follows EWMH. Window ids are decimal, as in WINDOWID.
type x11 struct{ request }

func (x x11) windows(ctx context.Context) ([]window, error) {
	listed, err := x.run(ctx, "wmctrl", "-l", "-p")
	if errors.Is(err, exec.ErrNotFound) {
		return nil, errors.New("install wmctrl to raise a window on X11, or set [jump] command")
	}
	if err != nil {
		return nil, err
	}
	property, _ := x.run(ctx, "xprop", "-root", "_NET_ACTIVE_WINDOW")
	_, active, _ := strings.Cut(property, "# ")
	active, _, _ = strings.Cut(strings.TrimSpace(active), ",") // Xfce appends a second value
	var windows []window
	for line := range strings.Lines(listed) {
		// The columns are the id, desktop, pid, host and title.
		if f := strings.Fields(line); len(f) >= 4 {
			pid, _ := strconv.Atoi(f[2])
			windows = append(windows, window{decimal(f[0]), pid, strings.Join(f[4:], " "), decimal(f[0]) == decimal(active)})
		}
	}
	return windows, nil
}

func decimal(hex string) string {
	id, _ := strconv.ParseUint(hex, 0, 32)
	return strconv.FormatUint(id, 10)
}

func (x x11) raise(ctx context.Context, id string) error {
	_, err := x.run(ctx, "wmctrl", "-i", "-a", id)
	return err
}
