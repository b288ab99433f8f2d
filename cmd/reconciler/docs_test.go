package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"

	"reconciler/hack/fixture"
	"reconciler/resources/catalogue"
)

// pagePath takes a page's name: README.md, or a file in docs.
func pagePath(page string) string {
	if page == "README.md" {
		return "../../README.md"
	}
	return "../../docs/" + page
}

func readFile(t fixture.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	fixture.Must(t, err)
	return string(text)
}

func manualPages(t *testing.T) []string {
	paths, _ := filepath.Glob(pagePath("*.md"))
	if len(paths) == 0 {
		t.Fatal("the manual has no pages")
	}
	pages := []string{"README.md"}
	for _, path := range paths {
		pages = append(pages, filepath.Base(path))
	}
	return pages
}

func TestTheManualStaysShort(t *testing.T) {
	const limit = 16_000
	words := 0
	for _, page := range manualPages(t) {
		words += len(strings.Fields(readFile(t, pagePath(page))))
	}
	if words >= limit {
		t.Errorf("the manual has %d words, want under %d: cut what is said twice, or what no user needs", words, limit)
	}
}

type codeBlock struct{ language, code string }

// splitPage returns a page's text outside its code blocks, and those blocks.
func splitPage(t fixture.T, path string) (text string, blocks []codeBlock) {
	for i, part := range strings.Split(readFile(t, path), "```") {
		if language, code, _ := strings.Cut(part, "\n"); i%2 == 1 {
			blocks = append(blocks, codeBlock{language, code})
		} else {
			text += part
		}
	}
	return text, blocks
}

func codeBlocks(t fixture.T, page string) []codeBlock {
	_, blocks := splitPage(t, pagePath(page))
	return blocks
}

// commands returns the lines of a block that are typed, without their comments.
func (b codeBlock) commands() (lines []string) {
	for line := range strings.Lines(b.code) {
		line, prompted := strings.CutPrefix(line, "$ ")
		if prompted || slices.Contains([]string{"sh", "tmux", "dockerfile"}, b.language) {
			line, _, _ = strings.Cut(line, " # ")
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	return lines
}

// mentionedCommands returns the arguments of each call of reconciler in a page, in a block or in the
// text. There a command with a flag, such as `who --long`, counts too. A shell variable becomes 1.
func mentionedCommands(t *testing.T, page string) (calls [][]string) {
	text, blocks := splitPage(t, pagePath(page))
	var lines []string
	for _, span := range regexp.MustCompile("`([^`]+)`").FindAllStringSubmatch(text, -1) {
		name, rest, _ := strings.Cut(span[1], " ")
		if _, err := findCommand(name); err == nil && strings.HasPrefix(rest, "--") {
			span[1] = "reconciler " + span[1]
		}
		lines = append(lines, span[1])
	}
	for _, block := range blocks {
		lines = append(lines, block.commands()...)
	}
	call := regexp.MustCompile(`(?:^|RUN |[|&] |-- |['(]|\./cmd/)reconciler\s((?:'[^']*'|[^'|&>)])*)`)
	word, variable := regexp.MustCompile(`'[^']*'|\S+`), regexp.MustCompile(`"\$\w+"`)
	for _, line := range lines {
		for _, match := range call.FindAllStringSubmatch(variable.ReplaceAllString(line, "1"), -1) {
			calls = append(calls, word.FindAllString(match[1], -1))
		}
	}
	return calls
}

func TestTheManualUsesRealCommandsAndFlags(t *testing.T) {
	text, checked := "", 0
	for _, page := range manualPages(t) {
		text += readFile(t, pagePath(page))
		for _, args := range mentionedCommands(t, page) {
			checked++
			name, rest := splitCommand(args)
			cmd, err := findCommand(name)
			if err == nil {
				flags, _ := cmd.bind(&invocation{})
				if err = flags.Parse(rest); cmd.args == "" && flags.NArg() > 0 {
					t.Errorf("%s: reconciler %s: it takes no arguments", page, args)
				}
			}
			if err != nil {
				t.Errorf("%s: reconciler %s: %v", page, args, err)
			}
		}
	}
	if checked < 100 {
		t.Errorf("found only %d calls", checked)
	}
	for _, cmd := range commands() {
		if !cmd.hidden && !regexp.MustCompile("(`|reconciler (help )?)"+cmd.name+`\b`).MatchString(text) {
			t.Errorf("the manual never mentions %s", cmd.name)
		}
	}
}

func TestAScriptChecksEachOutputThatTheManualShows(t *testing.T) {
	paths, _ := filepath.Glob("testdata/script/*.txtar")
	scripts := ""
	for _, path := range paths {
		scripts += readFile(t, path)
	}
	for _, page := range manualPages(t) {
		for _, block := range codeBlocks(t, page) {
			for _, line := range block.commands() {
				want := "example " + page + " '" + strings.ReplaceAll(line, "'", "''") + "'\n"
				if block.language == "console" && !strings.Contains(scripts, want) {
					t.Errorf("no script has the line: %s", want)
				}
			}
		}
	}
}

// anchors returns those that GitHub gives a page's headings.
func anchors(t *testing.T, path string) (names []string) {
	text, _ := splitPage(t, path)
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(text, -1) {
		name := regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading[1]), "")
		names = append(names, strings.ReplaceAll(name, " ", "-"))
	}
	return names
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	link := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	for _, page := range manualPages(t) {
		if page != "README.md" && !strings.Contains(readFile(t, pagePath("README.md")), "(docs/"+page) {
			t.Errorf("README.md has no link to %s", page)
		}
		text, _ := splitPage(t, pagePath(page))
		for _, match := range link.FindAllStringSubmatch(text, -1) {
			target, anchor := pagePath(page), match[2]
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(target), match[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if anchor != "" && !slices.Contains(anchors(t, target), anchor) {
				t.Errorf("%s: %s has no heading for #%s", page, target, anchor)
			}
		}
	}
}

// Blocks of config are checked in package config. This covers the text, as in `[fleet] host`.
func TestTheManualNamesRealConfigKeys(t *testing.T) {
	var settings map[string]any
	meta, err := toml.Decode(fixture.NewHome(t).OK("config"), &settings)
	fixture.Must(t, err)
	checked := 0
	for _, page := range manualPages(t) {
		text, _ := splitPage(t, pagePath(page))
		for _, match := range regexp.MustCompile("`\\[(\\w+)\\] (\\w+)").FindAllStringSubmatch(text, -1) {
			if checked++; !meta.IsDefined(match[1], match[2]) {
				t.Errorf("%s: there is no key %s.%s", page, match[1], match[2])
			}
		}
	}
	if checked == 0 {
		t.Error("found no key")
	}
}

func TestTheContributorsExampleIsACatalogueFile(t *testing.T) {
	var tool catalogue.Tool
	meta, err := toml.Decode(recipe(t, "contributing.md", "Add an agent")[0], &tool)
	fixture.Must(t, err)
	if unknown := meta.Undecoded(); len(unknown) > 0 || len(tool.Hooks.Events) == 0 {
		t.Errorf("unknown keys %v in %+v", unknown, tool)
	}
}
