package terminal

import (
	"context"
	"strings"
)

// macOS treats an application as one window, whose id is its bundle. Listing real windows would take
// the Accessibility permission.
type macOS struct {
	request
	place place
}

// windows returns the application that the place is in.
func (m macOS) windows(ctx context.Context) ([]window, error) {
	var app window
	for info := range m.processes.Lineage(m.place.provider.PID) {
		args := m.processes.Args(info.PID)
		if len(args) == 0 {
			continue
		}
		// An editor's helpers are bundles within its own, and the outermost process is the editor.
		if bundle, _, ok := strings.Cut(args[0], ".app/Contents/"); ok && (app.id == "" || app.id == bundle+".app") {
			app = window{id: bundle + ".app", pid: info.PID}
		}
	}
	if app.id == "" {
		return nil, nil
	}
	const frontmost = `ObjC.import("AppKit"); $.NSWorkspace.sharedWorkspace.frontmostApplication.bundleURL.path.js`
	front, _ := m.run(ctx, "osascript", "-l", "JavaScript", "-e", frontmost)
	app.focused = strings.TrimSpace(front) == app.id
	return []window{app}, nil
}

func (m macOS) raise(ctx context.Context, id string) error {
	_, err := m.run(ctx, "open", "-a", id)
	return err
}
