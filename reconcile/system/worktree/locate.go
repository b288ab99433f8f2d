package worktree

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"reconciler/reconcile/system/fileio"
)

// layout is where a checkout keeps its files. See gitrepository-layout(5).
type layout struct {
	root      string
	gitDir    string // HEAD, and the state of a merge or rebase.
	commonDir string // The config, shared by every worktree of the repository.
	head      string // The contents of HEAD.
}

// locate walks up from dir to the first folder with a usable .git or .jj.
func (r *Resolver) locate(dir string) (layout, error) {
	root, err := resolve(dir)
	if err != nil {
		return layout{}, err
	}
	for {
		found, ok, err := r.layoutAt(root)
		if ok || err != nil {
			return found, err
		}
		if found, ok := r.jjLayoutAt(root); ok {
			return found, nil
		}
		parent := filepath.Dir(root)
		if parent == root {
			return layout{}, fmt.Errorf("%s: %w", dir, ErrNoRepository)
		}
		root = parent
	}
}

// resolve fails for a deleted folder, which would otherwise pass for the checkout above it.
func resolve(dir string) (string, error) {
	if dir == "" {
		return "", fmt.Errorf("no folder given: %w", ErrNoRepository)
	}
	if !filepath.IsAbs(dir) {
		cwd, err := syscall.Getwd() // Unlike $PWD, it holds no links that ".." would cross.
		if err != nil {
			return "", fmt.Errorf("%s: %w", dir, ErrGone)
		}
		dir = cwd + "/" + dir
	}
	resolved, err := realPath(dir)
	if fileio.Missing(err) {
		return "", fmt.Errorf("%s: %w", dir, ErrGone)
	}
	if err != nil {
		return "", fmt.Errorf("resolve %s: %w", dir, err)
	}
	return resolved, nil
}

// layoutAt goes straight for HEAD: the way that fails tells what .git is, and saves a stat.
func (r *Resolver) layoutAt(root string) (found layout, ok bool, err error) {
	gitDir := filepath.Join(root, ".git")
	head, err := r.knownLine(gitDir + "/HEAD")
	if errors.Is(err, syscall.ENOTDIR) {
		return r.followGitFile(root)
	}
	// Git looks further up when a .git folder is not a repository.
	if fileio.Missing(err) || (err == nil && !validHead(head)) {
		return layout{}, false, nil
	}
	if err != nil {
		return layout{}, false, err
	}
	return layout{root, gitDir, commonDir(gitDir), head}, true, nil
}

// followGitFile reads the .git file of a linked worktree or a submodule.
// As in git, a broken one ends the search.
func (r *Resolver) followGitFile(root string) (found layout, ok bool, err error) {
	file := filepath.Join(root, ".git")
	line, err := r.knownLine(file)
	if fileio.Missing(err) { // root is itself a file.
		return layout{}, false, nil
	}
	if err != nil {
		return layout{}, false, err
	}
	target, ok := strings.CutPrefix(line, "gitdir: ")
	if !ok {
		return layout{}, false, fmt.Errorf("%s: %w: the file has no gitdir line", file, ErrNoRepository)
	}
	gitDir := against(root, target)
	head, err := r.knownLine(gitDir + "/HEAD")
	if fileio.Missing(err) || (err == nil && !validHead(head)) {
		return layout{}, false, fmt.Errorf("%s: %w: its repository was moved or pruned; try git worktree repair", root, ErrNoRepository)
	}
	if err != nil {
		return layout{}, false, err
	}
	return layout{root, gitDir, commonDir(gitDir), head}, true, nil
}

func commonDir(gitDir string) string {
	// Where git itself put a linked worktree, the file says "../..", and need not be read.
	if common, ok := strings.CutSuffix(filepath.Dir(gitDir), "/worktrees"); ok && strings.HasSuffix(common, "/.git") {
		return common
	}
	target, err := readLine(gitDir + "/commondir")
	if err != nil {
		return gitDir
	}
	return against(gitDir, target)
}

// against makes path absolute, taking a relative one from base.
func against(base, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(base, path)
}

// readLine reads one of git's small files, without its line ending.
func readLine(path string) (string, error) {
	data, err := fileio.Read(path, fileio.Small)
	return trimEOL(data), err
}

// knownLine is readLine for the files that every pass needs, and costs one stat while they stand.
func (r *Resolver) knownLine(path string) (string, error) {
	return r.lines.Load(path, fileio.Small, func(data []byte, _ time.Time) (string, error) { return trimEOL(data), nil })
}

func trimEOL(data []byte) string { return strings.TrimRight(string(data), "\r\n") }
