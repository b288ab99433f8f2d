// Package macos names the privacy setting behind an error, which macOS reports as an ordinary one.
//
// macOS grants access to an application. A command has that of its terminal, and the service its own.
package macos

import (
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"strings"
	"syscall"

	"reconciler/reconcile/system/fileio"
)

const settings = "System Settings > Privacy & Security > "

// LocalNetworkFix says how to let this program reach a server nearby.
const LocalNetworkFix = "allow reconciler (for a command, its terminal) under " + settings + "Local Network; " +
	"if it is not listed there, use an address outside the local network, such as a VPN's"

// NamesSetting reports whether the text of an error came from [ExplainRead] or [ExplainDial].
func NamesSetting(text string) bool { return strings.Contains(text, settings) }

// ExplainRead adds the setting to an error from reading a path. With an empty path, it takes the
// error's own. Other errors, and all errors on other systems, stay as they are.
func ExplainRead(path string, err error) error {
	if err == nil || runtime.GOOS != "darwin" {
		return err
	}
	return explainRead(path, err)
}

func explainRead(path string, err error) error {
	// A file's own permissions give EACCES. git passes on only the text.
	refused := strings.Contains(strings.ToLower(err.Error()), syscall.EPERM.Error())
	place := protectedPlace(path)
	if failed, ok := errors.AsType[*fs.PathError](err); ok && refused && place == "" {
		path, place = failed.Path, protectedPlace(fileio.RealPath(failed.Path))
	}
	const allow = "allow reconciler (for a command, its terminal) under " + settings
	switch {
	case refused && place != "":
		return fmt.Errorf("%w; macOS protects %s: %sFiles & Folders, or Full Disk Access", err, place, allow)
	case refused && path != "":
		return fmt.Errorf("%w; macOS may protect it: %sFull Disk Access", err, allow)
	case errors.Is(err, fileio.ErrHung) && place != "": // a read waits while the dialog is open
		return fmt.Errorf("%w; macOS may be asking you about %s: answer it, or %sFiles & Folders", err, place, allow)
	}
	return err
}

// protectedPlace returns the name under Files & Folders of the place that a path is in, or "".
func protectedPlace(path string) string {
	if strings.HasPrefix(path, "/Volumes/") {
		return "removable and network volumes"
	}
	rest, inHomes := strings.CutPrefix(path, "/Users/")
	_, rest, _ = strings.Cut(rest, "/")
	for folder, name := range map[string]string{
		"Documents": "the Documents folder", "Desktop": "the Desktop folder", "Downloads": "the Downloads folder",
		"Library/Mobile Documents": "iCloud Drive", "Library/CloudStorage": "cloud storage",
	} {
		// The usual file system ignores case.
		if inHomes && strings.HasPrefix(strings.ToLower(rest)+"/", strings.ToLower(folder)+"/") {
			return name
		}
	}
	return ""
}

// ExplainDial is [ExplainRead] for an error from connecting to a server.
func ExplainDial(err error) error {
	if runtime.GOOS != "darwin" {
		return err
	}
	return explainDial(err)
}

// explainDial cannot tell a refusal from a host that is down: macOS 15 reports both as "no route to host".
func explainDial(err error) error {
	if !errors.Is(err, syscall.EHOSTUNREACH) {
		return err
	}
	return fmt.Errorf("%w; if that host is up, %s", err, LocalNetworkFix)
}
