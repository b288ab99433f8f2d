package web

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/cmd/reconciler/internal/table"
	"reconciler/install"
	"reconciler/reconcile/agent"
)

// reportChoices are the periods and groupings that the reports offer.
type reportChoices struct {
	Periods   []app.NamedPeriod `json:"periods"`
	Groupings []app.Grouping    `json:"groupings"`
}

func choices(*http.Request) (any, error) {
	return reportChoices{app.Periods(time.Now()), app.Groupings()}, nil
}

// chosen finds the option that a query parameter names. usual is the command's default.
func chosen[T any](r *http.Request, parameter, usual string, options []T, name func(T) string) (T, error) {
	given := cmp.Or(r.URL.Query().Get(parameter), usual)
	i := slices.IndexFunc(options, func(option T) bool { return name(option) == given })
	if i < 0 {
		return *new(T), refusal{http.StatusBadRequest, fmt.Errorf("%s: %.40q is not one that is offered", parameter, given)}
	}
	return options[i], nil
}

func chosenPeriod(r *http.Request, usual string, now time.Time) (app.NamedPeriod, error) {
	return chosen(r, "period", usual, app.Periods(now), func(p app.NamedPeriod) string { return p.Name })
}

// commandLine is the command that prints what a report shows, with the filters that the page is served with.
func (b *Backend) commandLine(args ...string) string {
	for _, flag := range app.PlaceFlags(b.Query.Filter) {
		args = append(args, install.Quote(flag))
	}
	return "reconciler " + strings.Join(args, " ")
}

// screen writes paths and names as the commands' tables do.
func (b *Backend) screen() table.Screen {
	abbreviate := b.Config.Env.Abbreviator()
	return table.Screen{Path: func(path string) string { return agent.Printable(abbreviate(path)) }}
}
