package process

import (
	"bufio"
	"os/exec"
	"slices"
	"testing"
)

func TestEnvironReturnsOnlyTheNamedVariables(t *testing.T) {
	cmd := exec.Command("/bin/sh", "-c", "echo; read line")
	cmd.Env = []string{"API_KEY=secret", "WINDOW=2", "WINDOWID=7", "NOTE=x\nSTY=forged", "TMUX=/a=b,1,0"}
	input, _ := cmd.StdinPipe()
	output, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = input.Close(), cmd.Wait() }()
	if _, err := bufio.NewReader(output).ReadString('\n'); err != nil {
		t.Fatal(err)
	}
	got := NewTable().Environ(cmd.Process.Pid, "TMUX", "WINDOW", "STY")
	if want := []string{"WINDOW=2", "TMUX=/a=b,1,0"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAnArgumentOnMacOSIsNotAVariable(t *testing.T) {
	raw := []byte("\x03\x00\x00\x00/bin/pi\x00\x00\x00pi\x00\x00STY=argument\x00STY=1.work\x00KEY=secret\x00")
	if got := selectVariables(environOfProcArgs(raw), []string{"STY"}); !slices.Equal(got, []string{"STY=1.work"}) {
		t.Errorf("got %q", got)
	}
}
