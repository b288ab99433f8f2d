package install

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"reconciler/resources/catalogue"
)

// Notes returns what a person should know about the changes that were made, or can be.
func (p *Plan) Notes() []string {
	var notes []string
	if p.Superseded {
		notes = append(notes, p.SupersededNote())
	}
	for _, change := range p.Changes {
		if change.Err == nil {
			notes = append(notes, p.notesOn(change)...)
		}
	}
	slices.Sort(notes)
	return slices.Compact(notes)
}

// SupersededNote explains a plan that is Superseded.
func (p *Plan) SupersededNote() string {
	return fmt.Sprintf("Hooks and plugins are left to reconciler %s at %s, which is newer.", p.Launcher.Release, p.Config.Env.Abbreviate(p.Launcher.Binary))
}

func (p *Plan) notesOn(c *Change) []string {
	tool := catalogue.Lookup(c.Tool)
	if tool == nil || c.target.root == "" {
		return nil
	}
	var notes []string
	if len(c.shifted) > 0 {
		notes = append(notes, fmt.Sprintf("Your own %s hooks in %s move up a place, so %s will ask you to trust them again.",
			strings.Join(c.shifted, ", "), p.Config.Env.Abbreviate(c.Path), tool.Title))
	}
	for _, note := range tool.Notes {
		if c.target.wanted && (note.Unless == "" || !exists(filepath.Join(c.target.root, note.Unless))) {
			notes = append(notes, note.Text)
		}
	}
	return notes
}
