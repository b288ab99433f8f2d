package resources

import _ "embed" // for go:embed

// SystemdUnit is the user service on Linux, with placeholders for its command and environment.
//
//go:embed service/reconciler.service
var SystemdUnit string

// LaunchdAgent is the user service on macOS, with placeholders likewise.
//
//go:embed service/reconciler.plist
var LaunchdAgent string
