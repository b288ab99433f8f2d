package agent

import "testing"

func TestIDIsTheDocumentedHash(t *testing.T) {
	// printf 'claude\0abc' | sha256sum
	if got := NewID("claude", "abc"); got != "a130d9b46573d8f8" {
		t.Errorf("got %s", got)
	}
}

func TestPrintable(t *testing.T) {
	for text, want := range map[string]string{
		"café 日本語":               "café 日本語",
		"a\x1b[2Jb\r\n\t\x7f":    "a�[2Jb����",
		"\u009b31m\u202egpj\xff": "�31m�gpj�",
	} {
		if got := Printable(text); got != want {
			t.Errorf("%q gave %q", text, got)
		}
	}
}

func TestCheckTool(t *testing.T) {
	for name, valid := range map[string]bool{"my-tool2": true, "": false, "a/../b": false, "a.b": false, "Tool": false, "a b": false} {
		if err := CheckTool(name); (err == nil) != valid {
			t.Errorf("%q: %v", name, err)
		}
	}
}
