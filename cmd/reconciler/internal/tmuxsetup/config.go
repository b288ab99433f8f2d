package tmuxsetup

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"reconciler/config"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/terminal"
)

const (
	// lineMark ends the line that we add to a tmux config.
	lineMark = " # added by reconciler setup"
	// fileMark starts a tmux config that we had to make.
	fileMark = "# Made by reconciler setup.\n"
)

// configPaths lists the files that tmux loads, in its order.
func configPaths(env config.Env) []string {
	return slices.Compact([]string{env.Expand("~/.tmux.conf"), env.Expand("$XDG_CONFIG_HOME/tmux/tmux.conf"), env.Expand("~/.config/tmux/tmux.conf")})
}

// ConfigPath returns the user's tmux config, or where it would be.
func ConfigPath(env config.Env) string {
	paths := configPaths(env)
	return paths[max(slices.IndexFunc(paths, exists), 0)]
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// CanAppend reports whether a line may be added to a tmux config. One with a .local beside it belongs
// to a framework such as Oh my tmux!, which also runs both files as shell scripts.
func CanAppend(path string) bool { return fileio.Writable(path) == nil && !exists(path+".local") }

// ConfigLine returns the line of a tmux config that sets up each new server. It has no path if PATH
// finds this program, so that it suits dotfiles that machines share.
func (s Server) ConfigLine() string {
	if onPath, _ := exec.LookPath("reconciler"); onPath == s.Program {
		s.Program = "reconciler"
	}
	return "run-shell " + terminal.ShellLine(s.format("tmux"))
}

// Line is a line of a tmux config that runs `reconciler tmux`.
type Line struct {
	Path string
	// Ours says that AddLine wrote it.
	Ours bool
}

// FindLines returns the lines in the user's tmux configs that run `reconciler tmux`.
func FindLines(env config.Env) []Line {
	var found []Line
	for _, path := range configPaths(env) {
		for _, file := range []string{path, path + ".local"} {
			text, _ := fileio.ReadOptional(file, fileio.Small) // tmux cannot read it either
			for line := range strings.Lines(string(text)) {
				if ours := isOurs(line); ours || strings.HasPrefix(strings.TrimSpace(line), "run") && strings.Contains(line, "reconciler tmux") {
					found = append(found, Line{file, ours})
				}
			}
		}
	}
	return slices.Compact(found)
}

func isOurs(line string) bool {
	return strings.HasPrefix(line, "run-shell ") && strings.HasSuffix(strings.TrimRight(line, "\r\n"), lineMark)
}

// AddLine appends a line to a tmux config, in such a way that RemoveLine gives back the same bytes.
func AddLine(path, line string) error {
	held, err := fileio.ReadOptional(path, fileio.Small)
	if err != nil {
		return err
	}
	text := string(held) + line + lineMark + "\n"
	if held == nil {
		text = fileMark + text
	} else if len(held) > 0 && !bytes.HasSuffix(held, []byte("\n")) {
		text = string(held) + "\n" + line + lineMark
	}
	return fileio.Replace(path, held, []byte(text), 0o644)
}

// RemoveLine undoes AddLine.
func RemoveLine(path string) error {
	held, err := fileio.ReadOptional(path, fileio.Small)
	if err != nil || held == nil {
		return err
	}
	kept := []byte{}
	for line := range bytes.Lines(held) {
		if !isOurs(string(line)) {
			kept = append(kept, line...)
		} else if !bytes.HasSuffix(line, []byte("\n")) {
			kept = bytes.TrimSuffix(kept, []byte("\n"))
		}
	}
	kept, made := bytes.CutPrefix(kept, []byte(fileMark))
	if made && len(kept) == 0 {
		err = fileio.Remove(path, held)
	} else {
		err = fileio.Replace(path, held, kept, 0o644)
	}
	if err != nil {
		return fmt.Errorf("%w; remove the line that names reconciler by hand", err)
	}
	return nil
}
