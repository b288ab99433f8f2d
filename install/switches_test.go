package install

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"howett.net/plist"

	"reconciler/resources/catalogue"
)

func TestTheLastFileThatHasASwitchDecides(t *testing.T) {
	dir := t.TempDir()
	s := catalogue.Switch{Files: []string{"settings.json", dir + "/managed.d/*.json", dir + "/$USER/policy.plist"}, Key: "disableAllHooks", Off: true}
	binary, err := plist.Marshal(map[string]bool{s.Key: true}, plist.BinaryFormat)
	if err != nil {
		t.Fatal(err)
	}
	for _, step := range []struct {
		file, content string
		off           bool
	}{
		{"settings.json", `{"disableAllHooks": false}`, false},
		{"managed.d/10.json", "\ufeff{\r\n\"disableAllHooks\": true}", true},
		{"managed.d/20.json", `{"disableAllHooks": false}`, false},
		{"me/policy.plist", string(binary), true},
		{"me/policy.plist", `<plist version="1.0"><dict><key>disableAllHooks</key><false/></dict></plist>`, false},
	} {
		file := filepath.Join(dir, step.file)
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(step.content), 0o600)); err != nil {
			t.Fatal(err)
		}
		if path, off := isSwitchedOff(s, dir, "me"); path != file || off != step.off {
			t.Errorf("after %s: off is %t in %s", step.file, off, path)
		}
	}
}
