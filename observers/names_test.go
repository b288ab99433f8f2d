package observers_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"reconciler/hack/fixture"
	"reconciler/resources/catalogue"
)

// mayNameTools reports whether a file is a test, a tool's own, the catalogue, the table or the config's sections.
func mayNameTools(file string) bool {
	dir := path.Dir(file)
	return strings.HasSuffix(file, "_test.go") || strings.HasPrefix(file, "hack/") ||
		path.Dir(dir) == "observers" && catalogue.Lookup(path.Base(dir)) != nil ||
		slices.Contains([]string{"resources/catalogue", "resources/prices"}, dir) || // prices name models
		slices.Contains([]string{"observers/tools.go", "config/tools.go", "config/config.go", "config/worktrees.go"}, file) ||
		file == "cmd/reconciler/install.go" // it has the released command install-claude-hook
}

func TestNoSharedCodeNamesATool(t *testing.T) {
	// Cursors and pools are ordinary things too, so those count only as a whole string.
	distinct := slices.DeleteFunc(catalogue.Names(), func(name string) bool { return name == "cursor" || name == "pool" || name == "amp" })
	word := regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`)
	namesTool := func(text string) bool {
		return catalogue.Lookup(strings.TrimPrefix(strings.TrimSuffix(text, `"`), `"`)) != nil && text[0] == '"' ||
			slices.ContainsFunc(word.FindAllString(text, -1), func(w string) bool { return slices.Contains(distinct, strings.ToLower(w)) })
	}
	fixture.Must(t, fs.WalkDir(os.DirFS(".."), ".", func(file string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(file) != ".go" || mayNameTools(file) {
			return err
		}
		source, err := parser.ParseFile(token.NewFileSet(), "../"+file, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for node := range ast.Preorder(source) {
			var text string
			switch node := node.(type) {
			case *ast.Ident:
				text = node.Name
			case *ast.BasicLit:
				text = node.Value
			}
			isHelp := strings.HasPrefix(file, "cmd/") && strings.Contains(text, " ")
			if !isHelp && namesTool(text) {
				t.Errorf("%s has %s; want that in the tool's package or catalogue file", file, text)
			}
		}
		return nil
	}))
}
