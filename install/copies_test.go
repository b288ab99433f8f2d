package install_test

import (
	"strings"
	"testing"
)

func TestASecondCopyOfThePluginIsReported(t *testing.T) {
	t.Parallel()
	const root = ".config/opencode"
	m := newMachine(t)
	m.Write(root+"/plugins/reconciler.ts", "// @reconciler-version 1\n")
	m.Write(root+"/plugins/theirs.ts", "export default {};\n")
	if got := m.silencers("opencode", root); got != "[]" {
		t.Errorf("with one copy: %s", got)
	}
	m.Write(root+"/plugin/reconciler.ts", m.Read(root+"/plugins/reconciler.ts"))
	if got := m.silencers("opencode", root); !strings.Contains(got, "plugin/reconciler.ts is a second copy") {
		t.Errorf("with two copies: %s", got)
	}
}
