package install

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"reconciler/config"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/subprocess"
	"reconciler/resources/catalogue"
)

const (
	probeTimeout = 5 * time.Second
	// probeRetry is how soon a tool that was too slow to answer is asked again.
	probeRetry = 10 * time.Minute
	// headSize is how much of a program or its output is looked at.
	headSize = 4096
)

// toolVersion is one answer to --version. It is valid for as long as the binary stays the same.
type toolVersion struct {
	Version string       `json:"version"` // "" if it gave none
	Binary  string       `json:"binary"`
	Stamp   fileio.Stamp `json:"stamp"`
	Retry   time.Time    `json:"retry,omitzero"`

	// tentative says that there was no answer in a scratch home, and the real one was not tried.
	tentative bool
}

func (v toolVersion) validFor(binary string) bool {
	return v.Binary == binary && v.Stamp == fileio.StampAt(binary) && (v.Retry.IsZero() || time.Now().Before(v.Retry))
}

// NeedsVersion reports whether what is installed for a tool depends on its version.
func NeedsVersion(tool *catalogue.Tool) bool {
	return tool.Hooks.File != "" && slices.ContainsFunc(tool.Hooks.Events, catalogue.Event.Gated)
}

// versionOf returns a tool's version, or "". One that is not on PATH keeps its last known version.
func (p *planner) versionOf(tool *catalogue.Tool) string {
	known := p.ledger.Tools[tool.Name]
	if !NeedsVersion(tool) || !p.request.covers(tool.Name) {
		return known.Version
	}
	// A service's PATH may lead to another copy than the shell's, and the hooks must not alternate between the two.
	binary := known.Binary
	if !p.unattended || !isProgram(binary) {
		binary = findTool(p.Config.Env, tool)
	}
	askAgain := known.Version == "" && p.request.Verb == Install
	if binary != "" && (askAgain || !known.validFor(binary)) {
		answer := p.answers[tool.Name]
		if !answer.validFor(binary) || answer.tentative && p.writes {
			answer = probe(p.ctx, p.Config.Env, tool, binary, p.writes)
		}
		if p.ctx.Err() == nil { // a tool that we interrupted has not failed to answer
			p.answers[tool.Name], p.ledger.Tools[tool.Name] = answer, answer
			p.dirty = p.dirty || known != answer
		}
		return answer.Version
	}
	return known.Version
}

// findTool returns a tool's program on PATH. It skips our wrappers and any copy of one.
func findTool(env config.Env, tool *catalogue.Tool) string {
	for _, path := range onPath(env, tool.Command) {
		if !hasMarker(path) {
			return path
		}
	}
	return ""
}

// hasMarker reports whether the start of a file has our version marker.
func hasMarker(path string) bool {
	file, _, err := fileio.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, headSize))
	_, marked := MarkedVersion(head)
	return marked
}

// probe runs --version in a scratch home, since tools create files on any start. A version manager's shim
// finds nothing there, so a run that is allowed to write then tries the real home.
func probe(ctx context.Context, env config.Env, tool *catalogue.Tool, binary string, mayWrite bool) toolVersion {
	answer := toolVersion{Binary: binary, Stamp: fileio.StampAt(binary)}
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	if scratch, err := makeScratch(); err == nil {
		answer.Version = askVersion(ctx, binary, scratch, withHome(env, tool, scratch))
		_ = os.RemoveAll(scratch)
	}
	answer.tentative = answer.Version == "" && !mayWrite
	if answer.Version == "" && mayWrite {
		answer.Version = askVersion(ctx, binary, env.Home(), env)
	}
	if answer.Version == "" && ctx.Err() != nil {
		answer.Retry = time.Now().Add(probeRetry).UTC().Truncate(time.Second)
	}
	return answer
}

// makeScratch also removes the scratch homes of runs that were killed.
func makeScratch() (string, error) {
	const format = "reconciler-probe-%d-"
	entries, _ := os.ReadDir(os.TempDir())
	for _, entry := range entries {
		var pid int
		if _, err := fmt.Sscanf(entry.Name(), format, &pid); err == nil && errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) {
			_ = os.RemoveAll(filepath.Join(os.TempDir(), entry.Name()))
		}
	}
	return os.MkdirTemp("", fmt.Sprintf(format, os.Getpid()))
}

// withHome returns an environment in which all of a tool's folders are under home.
func withHome(env config.Env, tool *catalogue.Tool, home string) config.Env {
	kept := slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return strings.HasPrefix(name, "XDG_") || slices.ContainsFunc(tool.Home.Dirs, func(dir string) bool {
			return strings.HasPrefix(dir+"/", "$"+name+"/")
		})
	})
	return append(kept, "HOME="+home, "TMPDIR="+home)
}

func askVersion(ctx context.Context, binary, dir string, env config.Env) string {
	output, err := subprocess.Command{
		Argv: []string{binary, "--version"}, Dir: dir, Env: env, MaxOutput: headSize, Terminal: subprocess.Detached,
	}.Output(ctx)
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return ""
	}
	return regexp.MustCompile(`\d{1,9}\.\d{1,9}(\.\d{1,9})?`).FindString(output)
}
