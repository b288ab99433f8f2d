package checkouts

import (
	"bytes"
	"encoding/csv"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"reconciler/reconcile/system/fileio"
)

// venvParts returns where venv, virtualenv, uv and pip write in a Python environment. People keep
// scripts and .env files beside these.
func venvParts(dir string) []string {
	if !isVenv(dir) {
		return nil
	}
	return []string{"bin", "lib", "lib64", "include", "share", "man", "etc/jupyter", "pyvenv.cfg", ".gitignore", ".lock", "CACHEDIR.TAG"}
}

func isVenv(dir string) bool { return filepath.Base(dir) == ".venv" || exists(dir+"/pyvenv.cfg") }

var (
	// venvOwnFile matches what an environment has besides the files that its packages record.
	venvOwnFile = pattern(`^([^/]+|lib(64)?/(python|pypy)[\d.]+t?/.*|.*/__pycache__/.*|` +
		`bin/((python|pypy)[\d.]*t?|[aA]ctivate(\.\w+|_this\.py)?|deactivate\.\w+|pydoc\.bat))$`)
	exportedName   = pattern(`(?m)^\s*(?:export|setenv|set -gx)\s+(\w+)`)
	activationName = pattern(`^(_OLD_\w+|VIRTUAL_ENV\w*|PATH|PS1|PYTHONHOME|PKG_CONFIG_PATH|TCL_LIBRARY|TK_LIBRARY|SCRIPT_PATH)$`)
)

// addedToVenv reports whether a person wrote a file in one of the [venvParts]: a script in bin, a key
// in the activate script, or the lib of a project that was itself made an environment.
func (c *contents) addedToVenv(file inventoryItem) bool {
	part := outermost(c.disposable, file.path)
	venv := c.venvs[part]
	if venv == "" || file.kind == fs.ModeSymlink {
		return false
	}
	root, name := filepath.Join(c.w.Path, venv), strings.TrimPrefix(file.path, venv+"/")
	if !venvOwnFile().MatchString(name) {
		if c.installed[venv] == nil {
			c.installed[venv] = installedFiles(root)
		}
		return !c.installed[venv][name]
	}
	if !slices.Contains([]string{"bin/activate", "bin/activate.csh", "bin/activate.fish"}, name) {
		return false
	}
	script, err := fileio.Read(filepath.Join(root, name), fileio.Small)
	for _, match := range exportedName().FindAllSubmatch(script, -1) {
		if !activationName().Match(match[1]) {
			return true
		}
	}
	return err != nil
}

// installedFiles returns the files that an environment's packages record outside their own folder,
// relative to root. If a record cannot be read, less is disposable.
func installedFiles(root string) map[string]bool {
	installed := map[string]bool{}
	lists, _ := fs.Glob(os.DirFS(root), "lib*/*/site-packages/*.dist-info/RECORD")
	for _, list := range lists {
		data, _ := fileio.Read(filepath.Join(root, list), fileio.Large)
		rows, _ := csv.NewReader(bytes.NewReader(data)).ReadAll()
		for _, row := range rows {
			if strings.HasPrefix(row[0], "../") {
				installed[filepath.Join(list, "../..", row[0])] = true
			} else if filepath.IsAbs(row[0]) {
				installed[strings.TrimPrefix(row[0], root+"/")] = true
			}
		}
	}
	return installed
}

// pattern compiles an expression at its first use, since every hook would pay for it at the program's start.
func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
