// Package web holds the files of the web page. They are served as they are, with no build step.
package web

import "embed"

// Files holds them under "page/".
//
//go:embed page/*.html page/*.css page/*.js page/*.png page/*.json
var Files embed.FS
