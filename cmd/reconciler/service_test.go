package main

import (
	"encoding/xml"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"reconciler/hack/fixture"
)

// plistValue is an element of a property list. A dict's children are keys and values in turn.
type plistValue struct {
	XMLName  xml.Name
	Text     string       `xml:",chardata"`
	Children []plistValue `xml:",any"`
}

func (v plistValue) get(key string) plistValue {
	for pair := range slices.Chunk(v.Children, 2) {
		if pair[0].XMLName.Local == "key" && pair[0].Text == key {
			return pair[1]
		}
	}
	return plistValue{}
}

func TestThePlistParsesBackWithEveryPathWrittenOut(t *testing.T) {
	home := daemonHome(t, "")
	odd := home.Path(`a b%h&<é>"'$x__LOG__`)
	config := home.Write(odd+"/other.toml", "")
	fixture.Must(t, os.Symlink(fixture.Binary(t), odd+"/reconciler"))
	home.Env = append(home.Env, "HOME="+odd, "PATH=/bin:.:"+odd+":/bin", "CODEX_HOME=~/codex", "ANTHROPIC_API_KEY=secret")
	text := home.OK("service", "print", "--platform", "darwin", "--config", config)

	var plist plistValue
	fixture.Must(t, xml.Unmarshal([]byte(text), &plist))
	job := plist.Children[0]
	argv, env := job.get("ProgramArguments").Children, job.get("EnvironmentVariables")
	for _, pair := range [][2]string{
		{job.get("Label").Text, "local.reconciler"},
		{argv[0].Text + " " + argv[1].Text + " " + argv[2].Text, odd + "/reconciler run --service"},
		{job.get("RunAtLoad").XMLName.Local, "true"},
		{job.get("KeepAlive").get("SuccessfulExit").XMLName.Local, "false"},
		{job.get("StandardErrorPath").Text, odd + "/.local/state/reconciler/daemon.log"},
		{env.get("PATH").Text, "/bin:" + odd},
		{env.get("CODEX_HOME").Text, odd + "/codex"},
		{env.get("XDG_STATE_HOME").Text, odd + "/.local/state"},
		{env.get("RECONCILER_CONFIG").Text, config},
		{env.get("ANTHROPIC_API_KEY").Text, ""},
	} {
		if pair[0] != pair[1] {
			t.Errorf("got %q, want %q", pair[0], pair[1])
		}
	}

	home.Env = append(home.Env, "CODEX_HOME=/a\x01b")
	switch result := home.Run("service", "print"); {
	case result.Code != 1:
		t.Errorf("a control character: got %+v, want exit 1", result)
	case !strings.Contains(result.Stderr, "CODEX_HOME"):
		t.Errorf("a control character: got %+v, want an error that names CODEX_HOME", result)
	}
}

func TestWithNoUserManagerInstallSaysWhatToDoInstead(t *testing.T) {
	if runtime.GOOS == "darwin" {
		t.Skip("the user's own launchd would answer")
	}
	home := daemonHome(t, "")
	home.Env = append(home.Env, "PATH="+home.Path("bin"))
	for _, systemctl := range []string{"", "#!/bin/sh\necho 'Failed to connect to bus' >&2; exit 1\n"} {
		if systemctl != "" {
			home.Write("bin/systemctl", systemctl)
		}
		result := home.Run("service", "install")
		switch _, err := os.Stat(home.Path(".config/systemd")); {
		case err == nil:
			t.Errorf("got %+v and a folder for units, want no such folder", result)
		case result.Code != 1:
			t.Errorf("got %+v, want exit 1", result)
		case !strings.Contains(result.Stderr, "`reconciler run`"):
			t.Errorf("got %+v, want the advice to use `reconciler run`", result)
		}
		if output := home.OK("service", "uninstall"); !strings.Contains(output, "not installed") {
			t.Errorf("got %s", output)
		}
	}
}
