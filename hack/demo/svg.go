package main

import (
	"fmt"
	"html"
	"image/color"
	"strings"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
)

// The sizes are in pixels.
const (
	cellWidth, cellHeight = 8, 17
	baseline, margin      = 13, 12
	font                  = `font-family="ui-monospace,Menlo,Consolas,'DejaVu Sans Mono',monospace" font-size="13.3"`

	background, foreground = "#16181d", "#d8dee9"
)

// basicColours are the sixteen that a terminal's theme chooses.
var basicColours = [16]string{
	"#16181d", "#f07178", "#98c379", "#e5c07b", "#61afef", "#c678dd", "#56b6c2", "#d8dee9",
	"#7f8795", "#ff8b92", "#b5e890", "#ffd68a", "#82c4ff", "#dc9bf0", "#7bd3de", "#ffffff",
}

// drawSVG draws a terminal's screen, given as text with escape sequences for its styles.
func drawSVG(screen string, columns, rows int) string {
	cells := uv.NewScreenBuffer(columns, rows)
	uv.NewStyledString(screen).Draw(cells, cells.Bounds())

	var out strings.Builder
	width, height := columns*cellWidth+2*margin, rows*cellHeight+2*margin
	fmt.Fprintf(&out, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" %s>`+"\n", width, height, font)
	fmt.Fprintf(&out, `<rect width="100%%" height="100%%" rx="8" fill="%s"/>`+"\n", background)
	for row := range rows {
		line := cells.Line(row)
		for start := 0; start < len(line); {
			end := start + 1
			for end < len(line) && line[end].Style.Equal(&line[start].Style) {
				end++
			}
			drawRun(&out, line[start:end], margin+start*cellWidth, margin+row*cellHeight)
			start = end
		}
	}
	return out.String() + "</svg>\n"
}

// drawRun draws cells that have one style. Each character is given its place, so columns line up in any font.
func drawRun(out *strings.Builder, run uv.Line, x, y int) {
	style := run[0].Style
	ink, paper := hexColour(style.Fg, foreground), hexColour(style.Bg, background)
	if style.Attrs&uv.AttrReverse != 0 {
		ink, paper = paper, ink
	}
	if paper != background {
		fmt.Fprintf(out, `<rect x="%d" y="%d" width="%d" height="%d" fill="%s"/>`+"\n", x, y, len(run)*cellWidth, cellHeight, paper)
	}
	var text string
	var places []string
	for i, cell := range run {
		if strings.TrimSpace(cell.Content) != "" {
			text += cell.Content
			places = append(places, fmt.Sprint(x+i*cellWidth))
		}
	}
	if text == "" {
		return
	}
	fmt.Fprintf(out, `<text x="%s" y="%d" fill="%s"%s>%s</text>`+"\n", strings.Join(places, " "), y+baseline, ink, emphasis(style), html.EscapeString(text))
}

func emphasis(style uv.Style) (attributes string) {
	if style.Attrs&uv.AttrBold != 0 {
		attributes += ` font-weight="bold"`
	}
	if style.Attrs&uv.AttrFaint != 0 {
		attributes += ` opacity=".6"`
	}
	return attributes
}

func hexColour(c color.Color, unset string) string {
	if c == nil {
		return unset
	}
	if basic, isBasic := c.(ansi.BasicColor); isBasic {
		return basicColours[basic]
	}
	r, g, b, _ := c.RGBA()
	return fmt.Sprintf("#%02x%02x%02x", r>>8, g>>8, b>>8)
}
