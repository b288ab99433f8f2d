//go:build !linux

package main

import (
	"errors"
	"os/exec"
)

var errNoNamespaces = errors.New("no private process table and network (only Linux has namespaces)")

func inNamespaces([]string) (*exec.Cmd, error) { return nil, errNoNamespaces }

func runInit([]string) (int, error) { return 0, errNoNamespaces }
