// Package resources holds the files that are installed on a user's machine.
package resources

import "embed"

// Launcher is the script that every hook calls, with placeholders for what differs between machines.
//
//go:embed launcher.sh
var Launcher string

// Wrapper is the script that stands in for a tool's command, with placeholders likewise.
//
//go:embed wrapper.sh
var Wrapper string

// Plugins holds the plugins' sources, each under "plugins/". List them by pattern: a whole folder
// would leave out __init__.py, or with "all:" take in what linters leave behind.
//
//go:embed plugins/*.ts plugins/reconciler-control/*.ts plugins/hermes/*.py plugins/hermes/*.yaml plugins/goose/*.json
var Plugins embed.FS
