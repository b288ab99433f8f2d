package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"unicode"

	"golang.org/x/term"

	"reconciler/cmd/reconciler/internal/table"
	"reconciler/config"
)

// invocation is what a command gets from the outside world.
type invocation struct {
	env            config.Env
	stdout, stderr *os.File
	configFlag     string
}

// config loads the settings. A bad file is bad usage.
func (in *invocation) config() (*config.Config, error) {
	cfg, err := config.Load(in.env, in.configFlag)
	if err != nil {
		return nil, usagef("%w", err)
	}
	return cfg, nil
}

// screen describes standard output. A pipe has no width to fit, and gets no colour.
func (in *invocation) screen() table.Screen {
	width, _, err := term.GetSize(int(in.stdout.Fd()))
	return table.Screen{
		Width:  max(width, 0),
		Colour: err == nil && in.env.Get("NO_COLOR") == "" && in.env.Get("TERM") != "dumb",
		Path:   in.env.Abbreviator(),
	}
}

func (in *invocation) print(text string) error {
	_, err := in.stdout.WriteString(text)
	return err
}

// printJSON writes a value as one line.
func (in *invocation) printJSON(value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	_, err = in.stdout.Write(append(escapeControls(data), '\n'))
	return err
}

// escapeControls escapes the control characters that JSON allows bare (DEL, C1, bidi), since a
// terminal may act on them.
func escapeControls(data []byte) []byte {
	isControl := func(r rune) bool { return r >= unicode.MaxASCII && unicode.In(r, unicode.Cc, unicode.Bidi_Control) }
	if !bytes.ContainsFunc(data, isControl) {
		return data
	}
	var escaped []byte
	for _, r := range string(data) {
		if isControl(r) {
			escaped = fmt.Appendf(escaped, `\u%04x`, r)
		} else {
			escaped = append(escaped, string(r)...)
		}
	}
	return escaped
}
