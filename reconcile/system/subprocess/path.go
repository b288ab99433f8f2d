package subprocess

import (
	"fmt"
	"os/exec"
	"path/filepath"
)

// LookPath finds a program in the absolute folders of a PATH, where exec.LookPath searches our own.
func LookPath(pathList, program string) (string, error) {
	for _, dir := range filepath.SplitList(pathList) {
		path, err := exec.LookPath(filepath.Join(dir, program))
		if err == nil && filepath.IsAbs(dir) {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s is not installed, or not on PATH", program)
}
