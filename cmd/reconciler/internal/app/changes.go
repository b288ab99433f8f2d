package app

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"
	"time"

	"reconciler/reconcile/act/control"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/checkouts"
)

// Changes is what an agent has changed, committed or not. All its text is safe to show.
type Changes struct {
	// Summary is a sentence, such as "2 files and 1 commit against main". It also says why there are no files.
	Summary     string        `json:"summary"`
	Added       int           `json:"added"`
	Removed     int           `json:"removed"`
	Files       []ChangedFile `json:"files,omitempty"`
	MoreFiles   int           `json:"more_files,omitempty"`
	Commits     []Commit      `json:"commits,omitempty"`
	MoreCommits int           `json:"more_commits,omitempty"`
	// Checkout is the folder that comments on these changes are kept under, since an agent's id can change.
	Checkout string `json:"checkout"`
}

// ChangedFile is a file of [Changes].
type ChangedFile struct {
	Path string `json:"path"`
	// Short is the least of Path that tells it from the other files, such as "api/…/main.go".
	Short       string               `json:"short"`
	From        string               `json:"from,omitempty"` // its path before a rename
	Status      checkouts.FileStatus `json:"status"`
	Letter      string               `json:"letter"` // stands for Status
	Added       int                  `json:"added"`
	Removed     int                  `json:"removed"`
	Binary      bool                 `json:"binary,omitempty"`
	Uncommitted bool                 `json:"uncommitted,omitempty"`
	// Version differs whenever the file's diff does.
	Version string `json:"version"`
}

// Commit is a commit of [Changes].
type Commit struct {
	ID      string    `json:"id"`
	Author  string    `json:"author"`
	Subject string    `json:"subject"`
	Time    time.Time `json:"time"`
}

const maxCommits = 100

// Changes lists an agent's commits and changed files.
func (b *Backend) Changes(ctx context.Context, a agent.Agent) (Changes, error) {
	changes := Changes{Checkout: a.Worktree.Path}
	c, err := b.compare(ctx, a)
	if reason, plain := errors.AsType[noChanges](err); plain {
		changes.Summary = "There are no changes to show: " + reason.Error() + "."
		return changes, nil
	}
	if err != nil {
		return changes, err
	}
	defer c.Close()
	changes.Summary = summaryOf(c)
	for _, file := range c.Changed {
		changes.Added += file.Added
		changes.Removed += file.Removed
	}
	changes.Files = changedFiles(c.Changed[:min(len(c.Changed), checkouts.MaxFiles)])
	changes.MoreFiles = len(c.Changed) - len(changes.Files)
	commits, err := c.Commits(ctx, maxCommits)
	for _, commit := range commits {
		changes.Commits = append(changes.Commits, Commit{commit.ID, visibleName(commit.Author), visibleName(commit.Subject), commit.Time})
	}
	changes.MoreCommits = c.Ahead - len(commits)
	return changes, err
}

// summaryOf is [Changes.Summary].
func summaryOf(c *checkouts.Comparison) string {
	from := "against " + visibleName(c.Base)
	switch {
	case !c.Since.IsZero():
		from = "since its session began"
	case c.Base == "":
		from = "since the last commit"
	}
	if len(c.Changed) == 0 && c.Ahead == 0 {
		return "Nothing has changed " + from + "."
	}
	what := counted(len(c.Changed), "file")
	if c.Ahead > 0 {
		what += " and " + counted(c.Ahead, "commit")
	}
	if c.Ahead > 0 && c.Merged && c.Since.IsZero() {
		from += ", which has these commits"
	}
	return what + " " + from
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

func changedFiles(changed []checkouts.ChangedFile) []ChangedFile {
	files, namesakes := make([]ChangedFile, len(changed)), map[string][]string{}
	for i, file := range changed {
		letter := strings.ToUpper(string(file.Status[:1]))
		if file.Status == checkouts.FileUnread {
			letter = "?"
		}
		files[i] = ChangedFile{
			Path: visibleName(file.Path), From: visibleName(file.From), Status: file.Status, Letter: letter, Added: file.Added, Removed: file.Removed,
			Binary: file.Binary, Uncommitted: file.Uncommitted, Version: versionOf(file),
		}
		name := path.Base(files[i].Path)
		namesakes[name] = append(namesakes[name], files[i].Path)
	}
	for i, file := range files {
		files[i].Short = shortPath(file.Path, namesakes[path.Base(file.Path)])
	}
	return files
}

func versionOf(file checkouts.ChangedFile) string {
	return string(file.Status) + file.OldMode + file.NewMode + file.Version
}

// shortPath keeps a file's name and, for each namesake, the last folder in which their paths differ.
func shortPath(whole string, namesakes []string) string {
	parts := strings.Split(whole, "/")
	last := len(parts) - 1
	kept := map[int]bool{last: true}
	for _, namesake := range namesakes {
		other := strings.Split(namesake, "/")
		i, j := last, len(other)-1
		for i >= 0 && j >= 0 && parts[i] == other[j] {
			i, j = i-1, j-1
		}
		if namesake != whole {
			kept[max(i, 0)] = true
		}
	}
	var short []string
	for i, part := range parts {
		if kept[i] {
			short = append(short, part)
		} else if kept[i-1] {
			short = append(short, "…")
		}
	}
	return strings.Join(short, "/")
}

// visibleName spells out what would be hidden in a name, or would break its line.
func visibleName(name string) string {
	name = strings.ReplaceAll(name, "\n", "<U+000A>")
	return control.VisibleMessage(strings.ReplaceAll(name, "\t", "<U+0009>"))
}
