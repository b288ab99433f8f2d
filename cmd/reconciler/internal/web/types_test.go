package web

import (
	"flag"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/cmd/reconciler/internal/markdown"
	"reconciler/cmd/reconciler/internal/view"
	"reconciler/hack/fixture"
	"reconciler/reconcile"
	"reconciler/reconcile/act/control"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/checkouts"
	"reconciler/reconcile/enrich/proctree"
	"reconciler/reconcile/follow/history"
)

var update = flag.Bool("update", false, "rewrite the page's types from the Go types")

const pageTypesFile = "../../../../resources/web/page/server.d.ts"

// pageTypes are the types that the page's scripts name. Those within them are written in place.
var pageTypes = map[reflect.Type]string{
	reflect.TypeFor[List]():                  "List",
	reflect.TypeFor[linkedAgent]():           "Linked",
	reflect.TypeFor[Sessions]():              "Sessions",
	reflect.TypeFor[storedRow]():             "StoredRow",
	reflect.TypeFor[pagePlan]():              "Plan",
	reflect.TypeFor[app.JobState]():          "JobState",
	reflect.TypeFor[stopPlan]():              "StopPlan",
	reflect.TypeFor[proctree.Group]():        "ProcessGroup",
	reflect.TypeFor[view.Row]():              "Row",
	reflect.TypeFor[view.Pull]():             "Pull",
	reflect.TypeFor[agent.PullRequest]():     "PullRequest",
	reflect.TypeFor[view.Action]():           "Action",
	reflect.TypeFor[view.Badge]():            "Badge",
	reflect.TypeFor[pageHistory]():           "History",
	reflect.TypeFor[pageTimeline]():          "Timeline",
	reflect.TypeFor[pageSpan]():              "Span",
	reflect.TypeFor[history.Period]():        "Period",
	reflect.TypeFor[agent.Worktree]():        "Worktree",
	reflect.TypeFor[agent.Quota]():           "Quota",
	reflect.TypeFor[reconcile.SourceError](): "Problem",
	reflect.TypeFor[control.Peek]():          "Peek",
	reflect.TypeFor[control.Request]():       "Ask",
	reflect.TypeFor[control.Question]():      "Question",
	reflect.TypeFor[pageLog]():               "Log",
	reflect.TypeFor[pageMessage]():           "Message",
	reflect.TypeFor[markdown.Node]():         "Markdown",
	reflect.TypeFor[searchLine]():            "SearchLine",
	reflect.TypeFor[pageSession]():           "Session",
	reflect.TypeFor[app.Changes]():           "Changes",
	reflect.TypeFor[app.ChangedFile]():       "ChangedFile",
	reflect.TypeFor[app.FileDiff]():          "FileDiff",
	reflect.TypeFor[app.DiffLine]():          "DiffLine",
	reflect.TypeFor[app.Comment]():           "LineComment",
	reflect.TypeFor[app.Review]():            "Review",
	reflect.TypeFor[checkouts.Collision]():   "Collision",
	reflect.TypeFor[pageWorktrees]():         "Worktrees",
	reflect.TypeFor[pageCheckout]():          "Checkout",
	reflect.TypeFor[pageUsage]():             "Usage",
	reflect.TypeFor[reportChoices]():         "Choices",
	reflect.TypeFor[spend]():                 "Spend",
}

// The scripts are type-checked against this file, so a field that they use cannot be renamed unnoticed.
func TestThePagesTypesAreThoseOfTheServer(t *testing.T) {
	var declarations []string
	for goType, name := range pageTypes {
		declarations = append(declarations, fmt.Sprintf("export type %s = %s;\n", name, objectType(goType, "")))
	}
	slices.Sort(declarations)
	const command = "go test ./cmd/reconciler/internal/web -run PagesTypes -update"
	want := "// Generated from the server's Go types by `" + command + "`.\n\n" + strings.Join(declarations, "\n")
	if *update {
		fixture.Must(t, os.WriteFile(pageTypesFile, []byte(want), 0o644))
	}
	got, err := os.ReadFile(pageTypesFile)
	fixture.Must(t, err)
	if diff := cmp.Diff(want, string(got)); diff != "" {
		t.Errorf("server.d.ts is out of date; run `%s` (-want +got):\n%s", command, diff)
	}
}

func scriptType(t reflect.Type, indent string) string {
	if name, named := pageTypes[t]; named {
		return name
	}
	switch t.Kind() {
	case reflect.Pointer:
		return scriptType(t.Elem(), indent)
	case reflect.Slice, reflect.Array:
		return scriptType(t.Elem(), indent) + "[]"
	case reflect.Map:
		return "Record<string, " + scriptType(t.Elem(), indent) + ">"
	case reflect.Struct:
		if t == reflect.TypeFor[time.Time]() {
			return "string"
		}
		return objectType(t, indent)
	case reflect.String:
		return "string"
	case reflect.Bool:
		return "boolean"
	}
	return "number"
}

// objectType follows encoding/json: embedded fields are promoted, and the least deep field has a name.
func objectType(t reflect.Type, indent string) string {
	fields := reflect.VisibleFields(t)
	slices.SortStableFunc(fields, func(a, b reflect.StructField) int { return len(a.Index) - len(b.Index) })
	text, taken := "{\n", map[string]bool{"": true, "-": true}
	for _, field := range fields {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if taken[name] || !isPromoted(t, field) {
			continue
		}
		taken[name] = true
		if strings.HasPrefix(options, "omit") || mayBeAbsent(t, field) {
			name += "?"
		}
		text += fmt.Sprintf("%s  %s: %s;\n", indent, name, scriptType(field.Type, indent+"  "))
	}
	return text + indent + "}"
}

// isPromoted is false for a field of an embedded struct that has a JSON name of its own.
func isPromoted(t reflect.Type, field reflect.StructField) bool {
	for depth := 1; depth < len(field.Index); depth++ {
		if t.FieldByIndex(field.Index[:depth]).Tag.Get("json") != "" {
			return false
		}
	}
	return true
}

// mayBeAbsent is true for a field of an embedded pointer. A row always has its agent.
func mayBeAbsent(t reflect.Type, field reflect.StructField) bool {
	for depth := 1; depth < len(field.Index); depth++ {
		outer := t.FieldByIndex(field.Index[:depth]).Type
		if outer.Kind() == reflect.Pointer && outer.Elem() != reflect.TypeFor[agent.Agent]() {
			return true
		}
	}
	return false
}
