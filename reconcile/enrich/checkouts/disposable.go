package checkouts

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"reconciler/config"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/worktree"
)

// findIgnoredFolders finds the folders that git ignores as a whole, and the parts of them that may go.
// A folder inside some other ignored folder does not count: secrets/node_modules is a secret.
func (c *contents) findIgnoredFolders(ctx context.Context) error {
	parents := map[string]bool{}
	for _, ignored := range c.w.status.ignored {
		path := strings.TrimSuffix(ignored, "/")
		if isFolder(ignored) {
			c.addIgnoredFolder(path)
		}
		for dir := filepath.Dir(path); dir != "."; dir = filepath.Dir(dir) {
			parents[dir] = true
		}
	}
	// With a rule such as node_modules/*, git lists what is in the folder. That rule, unlike *.env,
	// ignores a file of any name.
	const probe = "/any-name-at-all"
	var probes []string
	for dir := range parents {
		if len(c.reader.disposableParts(c.w.Path, dir)) == 0 {
			continue
		}
		index, err := c.index()
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(index, func(entry indexEntry) bool { return fileio.Within(dir, entry.path) }) {
			probes = append(probes, "./"+dir+probe)
		}
	}
	if len(probes) == 0 {
		return nil
	}
	out, err := c.reader.git(ctx, c.w.Path, worktree.Call{Args: []string{"check-ignore", "-z", "--stdin"}, Stdin: terminated(probes, "\x00")})
	if err != nil && !saidNo(err) {
		return err
	}
	for _, path := range records(out) {
		c.addIgnoredFolder(filepath.Dir(path))
	}
	return nil
}

func (c *contents) addIgnoredFolder(dir string) {
	c.ignoredFolders[dir] = true
	venv := isVenv(filepath.Join(c.w.Path, dir))
	for _, part := range c.reader.disposableParts(c.w.Path, dir) {
		c.disposable[part] = true
		if venv && part != dir {
			c.venvs[part] = dir
		}
	}
}

// outermost returns the shortest path of a set that is path or a folder above it, or "".
func outermost(set map[string]bool, path string) (found string) {
	for ; path != "."; path = filepath.Dir(path) {
		if set[path] {
			found = path
		}
	}
	return found
}

func (c *contents) inDisposable(path string) bool { return outermost(c.disposable, path) != "" }

// disposableParts returns what may be deleted of the folder dir: itself, some paths in it, or
// nothing. All paths are relative to root.
func (r *Reader) disposableParts(root, dir string) []string {
	if slices.ContainsFunc(r.Disposable, func(pattern string) bool { return matchesFolder(pattern, dir) }) {
		return []string{dir}
	}
	var parts []string
	if slices.Contains(r.Disposable, config.DisposableVenv) {
		parts = venvParts(filepath.Join(root, dir))
	}
	if slices.Contains(r.Disposable, config.DisposableCargo) {
		parts = append(parts, cargoParts(filepath.Join(root, dir))...)
	}
	for i, part := range parts {
		parts[i] = filepath.Join(dir, part)
	}
	return parts
}

// matchesFolder matches a pattern with a slash against the whole path, and any other against its name.
func matchesFolder(pattern, path string) bool {
	if !strings.Contains(pattern, "/") {
		path = filepath.Base(path)
	}
	matches, _ := filepath.Match(strings.TrimPrefix(pattern, "/"), path)
	return matches
}

// cargoParts returns the profile folders of Cargo's target folder, and its own notes. Other tools
// write there too: Solana's keep a program's key in target/deploy.
func cargoParts(dir string) []string {
	tag, _ := fileio.Read(dir+"/CACHEDIR.TAG", fileio.Small)
	besideManifest := filepath.Base(dir) == "target" && exists(filepath.Dir(dir)+"/Cargo.toml")
	if !besideManifest && !strings.Contains(string(tag), "created by cargo") && !exists(dir+"/.rustc_info.json") {
		return nil
	}
	parts := []string{"debug", "release", "CACHEDIR.TAG", ".rustc_info.json", ".rustdoc_fingerprint.json", ".future-incompat-report.json"}
	names, _ := fileio.Names(dir) // If it cannot be read, less is disposable.
	for _, name := range names {
		sub := filepath.Join(dir, name)
		switch {
		case exists(sub + "/.fingerprint"), name == "doc" && exists(sub+"/crates.js"):
			parts = append(parts, name)
		case exists(sub + "/CACHEDIR.TAG"): // the folder of one platform, or rust-analyzer's own
			for _, part := range cargoParts(sub) {
				parts = append(parts, filepath.Join(name, part))
			}
		}
	}
	return parts
}
