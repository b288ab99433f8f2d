package main

import (
	"os"

	"reconciler/hack/fixture"
)

const pictureColumns, pictureRows = 112, 24

// required makes a missing program a failure, where a test would be skipped.
type required struct{ *fixture.Program }

func (r required) Skipf(format string, args ...any) { r.Fatalf(format, args...) }

// picture saves what tmux shows of the live view.
func picture(p *fixture.Program, file string) {
	pane := newScene(p).Tmux(required{p}, "picture").Session(pictureColumns, pictureRows, "NO_COLOR= reconciler watch")
	pane.Await("clean-build", "+2", "$1.40", "rm -rf build", "+3", "Allow Bash?")
	svg := drawSVG(pane.Screen("-e", "-N"), pictureColumns, pictureRows)
	fixture.Must(p, os.WriteFile(file, []byte(svg), 0o644))
}
