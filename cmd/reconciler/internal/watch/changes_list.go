package watch

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/cmd/reconciler/internal/table"
	"reconciler/reconcile/enrich/checkouts"
)

// changesItem is a row of a [changesPanel]'s list. It is a file, a comment or a commit.
type changesItem struct {
	key     itemKey
	file    *app.ChangedFile
	comment *app.Comment
	commit  *app.Commit
}

type itemKey struct {
	section int
	name    string
}

// The sections of the list.
const (
	filesSection = iota
	commentsSection
	commitsSection
	changesSections
)

func (item changesItem) path() string {
	switch {
	case item.file != nil:
		return item.file.Path
	case item.comment != nil:
		return item.comment.Path
	}
	return ""
}

// changesList is the selection, which stays on its item while others come and go, and each section's first row.
type changesList struct {
	key  itemKey
	at   int
	tops [changesSections]int
}

func (l *changesList) choose(items []changesItem, at int) changesItem {
	if len(items) == 0 {
		return changesItem{}
	}
	l.at = max(0, min(at, len(items)-1))
	l.key = items[l.at].key
	return items[l.at]
}

func (p *changesPanel) items() (items []changesItem) {
	if p.readings == 0 && p.failure == "" { // The selection is to begin on the first file.
		return nil
	}
	for i, file := range p.changes.Files {
		items = append(items, changesItem{key: itemKey{filesSection, file.Path}, file: &p.changes.Files[i]})
	}
	for i, comment := range p.comments.all {
		items = append(items, changesItem{key: itemKey{commentsSection, comment.ID}, comment: &p.comments.all[i]})
	}
	for i, commit := range p.changes.Commits {
		items = append(items, changesItem{key: itemKey{commitsSection, commit.ID}, commit: &p.changes.Commits[i]})
	}
	return items
}

func (p *changesPanel) selection() changesItem {
	items := p.items()
	at := slices.IndexFunc(items, func(item changesItem) bool { return item.key == p.list.key })
	if at < 0 {
		at, p.inDiff = p.list.at, false
	}
	return p.list.choose(items, at)
}

// turnFile selects the file after or before the one that is shown.
func (p *changesPanel) turnFile(key string) {
	shown := p.selection().path()
	at := slices.IndexFunc(p.changes.Files, func(file app.ChangedFile) bool { return file.Path == shown })
	at += map[string]int{"]": 1, "[": -1}[key]
	p.list.choose(p.items(), min(at, len(p.changes.Files)-1))
}

// enterDiff gives the keys to the diff. The file is then selected, since a comment can be deleted there.
func (p *changesPanel) enterDiff() {
	p.turnFile("")
	p.inDiff = true
}

func (p *changesPanel) nextSection() {
	items, section := p.items(), p.selection().key.section
	p.list.choose(items, slices.IndexFunc(items, func(item changesItem) bool { return item.key.section > section }))
}

func (p *changesPanel) listBindings(m *model, comment *app.Comment) []binding {
	diff, _ := p.shownDiff()
	return []binding{
		{
			keys: keys("enter right l"), help: "go into the diff, to comment", hint: when(diff != nil, "open"), whyNot: when(diff == nil, "There is no diff here."),
			run: do(p.enterDiff),
		},
		{
			keys: keys("c e"), help: "edit the comment", hint: when(comment != nil, "edit"), whyNot: when(comment == nil, "Enter goes into a file's diff, and there c comments on a line."),
			run: do(func() { m.editComment(p.comments, *comment) }),
		},
		{
			keys: keys("tab"), section: moveSection, help: "files, comments, commits",
			hint: when(len(p.comments.all)+len(p.changes.Commits) > 0, "section"), run: do(p.nextSection),
		},
	}
}

// drawList returns at most height lines. Each section scrolls by itself, so that all stay in sight.
func (p *changesPanel) drawList(m *model, y, width, height int) (lines []line) {
	items, selected := p.items(), p.selection()
	counts := [changesSections]int{len(p.changes.Files), len(p.comments.all), len(p.changes.Commits)}
	more := [changesSections]int{p.changes.MoreFiles, 0, p.changes.MoreCommits}
	first := 0 // of the section, among the items
	for section, rows := range shareRows(counts, height) {
		if counts[section] == 0 {
			continue
		}
		top, position := &p.list.tops[section], ""
		if selected.key.section == section {
			*top, position = scroll(*top, p.list.at-first, counts[section], rows), fmt.Sprint(p.list.at-first+1, "/")
		}
		*top = clampTop(*top, counts[section], rows)
		title := fmt.Sprint([...]string{"Files", "Comments", "Commits"}[section], " ", position, counts[section])
		lines = append(lines, rule(title+when(more[section] > 0, fmt.Sprintf(", and %d more", more[section])), width))
		for at := first + *top; at < first+*top+rows; at++ {
			m.targets = append(m.targets, target{y + len(lines), 0, width, func() tea.Cmd {
				p.list.choose(items, at)
				p.inDiff = false
				return nil
			}})
			mark := gutter(at == p.list.at)
			if at == p.list.at && p.inDiff {
				mark = faint("›")
			}
			lines = append(lines, append(line{mark}, items[at].draw(width-2)...))
		}
		first += counts[section]
	}
	return lines[:min(len(lines), height)]
}

// shareRows divides a height among the sections, each of which also has a title. Files get two rows for one.
func shareRows(counts [changesSections]int, height int) (rows [changesSections]int) {
	for section, count := range counts {
		rows[section] = min(count, 1)
		height -= 2 * rows[section]
	}
	for height > 0 && rows != counts {
		for _, section := range []int{filesSection, filesSection, commentsSection, commitsSection} {
			if height > 0 && rows[section] < counts[section] {
				rows[section]++
				height--
			}
		}
	}
	return rows
}

func (item changesItem) draw(width int) line {
	switch {
	case item.file != nil:
		return fileRow(*item.file, width)
	case item.commit != nil:
		return line{faint(item.commit.ID + " "), {Text: item.commit.Subject}}
	}
	place := table.Cell{Text: truncateLeft(path.Base(placeOf(*item.comment)), width/2) + " ", Style: accent}
	return line{place, {Text: when(item.comment.Outdated, "changed "), Style: table.Alert}, {Text: strings.Join(strings.Fields(item.comment.Text), " ")}}
}

func fileRow(file app.ChangedFile, width int) line {
	styles := map[checkouts.FileStatus]table.Style{checkouts.FileAdded: table.Green, checkouts.FileDeleted: table.Red, checkouts.FileRenamed: accent}
	status := line{{Text: file.Letter, Style: cmp.Or(styles[file.Status], table.Alert)}, {Text: pad(when(file.Uncommitted, "*"), 2), Style: accent}}
	counts := lineCounts(file.Added, file.Removed)
	if file.Binary {
		counts = line{faint(" binary")}
	}
	room := width - status.width() - counts.width()
	return slices.Concat(status, fileName(file, room).fit(room), counts)
}

// fileName is the most of a file's path that fits, and always what tells it from the other files.
func fileName(file app.ChangedFile, width int) line {
	folder, name := path.Split(file.Path)
	whole := line{faint(folder), {Text: name}}
	renamed := append(line{faint(when(file.From != "", file.From+" → "))}, whole...)
	room := width - textWidth(name)
	switch {
	case renamed.width() <= width:
		return renamed
	case whole.width() <= width:
		return whole
	case file.Short != name:
		return line{faint(strings.TrimSuffix(file.Short, name)), {Text: name}}
	case room > 4:
		return line{faint(truncateLeft(folder, room)), {Text: name}}
	}
	return line{{Text: truncateLeft(name, width)}}
}

func lineCounts(added, removed int) line {
	if added+removed == 0 {
		return nil
	}
	return line{{Text: fmt.Sprintf(" +%d", added), Style: table.Green}, {Text: fmt.Sprintf(" -%d", removed), Style: table.Red}}
}
