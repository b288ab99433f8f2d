package config

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestAMacKeepsItsNameOnEveryNetwork(t *testing.T) {
	const unset = `echo "$2: not set"; exit 1`
	for script, want := range map[string]string{
		`case $2 in HostName) echo build.example.com ;; *) echo Studio ;; esac`: "build.example.com",
		`case $2 in LocalHostName) echo Studio ;; *) ` + unset + ` ;; esac`:     "Studio.local",
		unset: "",
	} {
		scutil := filepath.Join(t.TempDir(), "scutil")
		syscall.ForkLock.RLock() // a script that a child holds open for writing cannot be run
		err := os.WriteFile(scutil, []byte("#!/bin/sh\n"+script+"\n"), 0o700)
		syscall.ForkLock.RUnlock()
		if got := stableMacName(scutil); got != want || err != nil {
			t.Errorf("%s: got %q, error %v", script, got, err)
		}
	}
}
