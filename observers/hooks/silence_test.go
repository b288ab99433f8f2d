package hooks

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"reconciler/hack/fixture"
)

// hook runs the real command, after some lines of shell, and requires that it exits 0 in silence.
func hook(t *testing.T, h *fixture.Home, prelude string, input io.Reader, args ...string) {
	t.Helper()
	cmd := h.Command("/bin/sh", append([]string{"-c", prelude + "\nexec \"$0\" hook \"$@\"", fixture.Binary(t)}, args...)...)
	cmd.Stdin = input
	if got := fixture.Finish(t, cmd); got != (fixture.Result{}) {
		t.Errorf("hook %q: %+v", args, got)
	}
}

func padded(size int) string { return `{"prompt": "` + strings.Repeat("x", size-14) + `"}` }

func TestHookIsSilentWhateverHappens(t *testing.T) {
	fixture.Slow(t)
	t.Parallel()
	for name, c := range map[string]struct {
		prelude, input, args string
		recorded             bool
	}{
		"no arguments":          {args: " "},
		"a flag":                {args: "--nonsense mytool stop"},
		"a bad tool name":       {args: "../up stop"},
		"extra arguments":       {args: "mytool stop --later", recorded: true},
		"no home":               {prelude: "unset HOME"},
		"a broken config":       {prelude: "mkdir -p .config/reconciler; echo '= [' >.config/reconciler/config.toml", recorded: true},
		"a full disk":           {prelude: "ulimit -f 0"},
		"a file for a folder":   {prelude: ": >.local"},
		"a deleted folder":      {prelude: "mkdir gone; cd gone; rmdir ../gone", recorded: true},
		"closed input":          {prelude: "exec <&-", recorded: true},
		"turned off":            {prelude: "export RECONCILER_MYTOOL_HOOKS_DISABLED=1"},
		"a BOM and CRLF":        {input: "\uFEFF{\r\n\t\"cwd\": \"/tmp/é\"\r\n}\r\n", recorded: true},
		"a field of a new type": {input: `{"details": "text", "tool_name": 3}`, recorded: true},
		"cut short":             {input: `{"cwd": "/`},
		"not an object":         {input: `[1]`},
		"nested without end":    {input: `{"a":` + strings.Repeat("[", 1<<20)},
		"an endless session id": {input: `{"session_id": "` + strings.Repeat("x", 257) + `"}`},
		"a payload over 64 MiB": {input: padded(maxPayload + 1)},
	} {
		t.Run(name, func(t *testing.T) {
			h := fixture.NewHome(t)
			if c.args == "" {
				c.args = "mytool stop"
			}
			hook(t, h, c.prelude, strings.NewReader(c.input), strings.Fields(c.args)...)
			fixture.Must(t, os.RemoveAll(h.Path(".config")))
			if got := h.Who().Agents; (len(got) == 1) != c.recorded {
				t.Errorf("who lists %+v", got)
			}
		})
	}
}

// Not through the binary, which gives up after a few seconds: a loaded machine can need more.
func TestAPayloadOf64MiBIsRead(t *testing.T) {
	fixture.Slow(t)
	t.Parallel()
	_, err := readPayload(padded(maxPayload))
	fixture.Must(t, err)
}

// No input is known to cause a panic, so one is built into a copy of the program.
func TestHookIsSilentOnAPanic(t *testing.T) {
	fixture.Slow(t)
	t.Parallel()
	h := fixture.NewHome(t)
	path, err := filepath.Abs("receive.go")
	fixture.Must(t, err)
	source, err := os.ReadFile(path)
	fixture.Must(t, err)
	const opening = "func Receive(store records.Store, call Call) error {"
	broken := h.Write("receive.go", strings.Replace(string(source), opening, opening+`panic("a bug");`, 1))
	overlay := h.Write("overlay.json", fixture.JSON(t, fixture.Fields{"Replace": fixture.Fields{path: broken}}))
	build := exec.Command("go", "build", "-ldflags=-s -w", "-overlay", overlay, "-o", h.Path("broken"), "reconciler/cmd/reconciler")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if got := fixture.Finish(t, build); got.Code != 0 {
		t.Fatal(got.Stderr)
	}
	if got := fixture.Finish(t, h.Command(h.Path("broken"), "hook", "mytool", "stop")); got != (fixture.Result{}) {
		t.Errorf("got %+v", got)
	}
	shows(t, h)
}

func TestHookIsSilentWithAReadOnlyStateFolder(t *testing.T) {
	t.Parallel()
	if os.Geteuid() == 0 {
		t.Skip("no folder is read-only to root")
	}
	h := fixture.NewHome(t)
	hook(t, h, "mkdir -m 500 .local", nil, "mytool", "stop")
	shows(t, h)
}

func TestHookDoesNotWaitForItsInputToClose(t *testing.T) {
	fixture.Slow(t)
	t.Parallel()
	for input, want := range map[string][]string{"{}": {"working"}, `{"cwd":`: nil} {
		h := fixture.NewHome(t)
		reader, writer, err := os.Pipe()
		fixture.Must(t, err)
		_, err = writer.WriteString(input)
		fixture.Must(t, err)
		hook(t, h, "", reader, "mytool", "prompt-submit")
		_, _ = reader.Close(), writer.Close()
		shows(t, h, want...)
	}
}

func TestAToolsPayloadThatIsNoLongerJSONGivesUnknown(t *testing.T) {
	t.Parallel()
	h := fixture.NewHome(t)
	s := h.Start("gemini", ".")
	s.Hook("gemini", "BeforeAgent", "{}")
	s.Hook("gemini", "AfterAgent", "prompt: "+canary)
	shows(t, h, "unknown")
	if said := h.Run("doctor").Stdout; !strings.Contains(said, "AfterAgent hook was not a JSON object") || strings.Contains(said, canary) {
		t.Errorf("doctor says:\n%s", said)
	}
	s.Hook("gemini", "BeforeAgent", "{}")
	shows(t, h, "working")
}
