package control

import "strings"

// maxSummary is the most bytes of a request that its summary takes.
const maxSummary = 400

// Summary is the start of a request on one line, for a list: "Bash: rm -rf build …". The ellipsis marks
// that there is more. It is not enough to approve the request by.
func (r Request) Summary() string {
	text, rest, _ := strings.Cut(strings.TrimLeft(strings.TrimPrefix(r.Text, commandHeading+"  "), "\n"), "\n")
	if len(text) > maxSummary {
		text, rest = strings.ToValidUTF8(text[:maxSummary], ""), text[maxSummary:]
	}
	if text = strings.ReplaceAll(text, "\t", " "); rest != "" {
		text += " …"
	}
	switch {
	case text == "":
		return r.Tool
	case r.Kind == KindPlan:
		return "Plan: " + text
	case r.Kind == KindQuestion || r.Tool == "":
		return text
	}
	return r.Tool + ": " + text
}
