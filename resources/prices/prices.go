// Package prices holds what models cost through their makers' APIs. `go run ./hack/prices` merges
// the current prices of Pi's model catalogue into table.json. LICENSE credits the sources.
package prices

import (
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"reconciler/reconcile/system/fileio"
)

//go:embed table.json
var tableJSON string

// Rates are US dollars for a million tokens.
type Rates struct {
	Input        float64 `json:"input"`
	Output       float64 `json:"output"`
	CacheRead    float64 `json:"cache_read"`
	CacheWrite   float64 `json:"cache_write"`
	CacheWrite1h float64 `json:"cache_write_1h"`
}

// A Price holds from a time on, for prompts of more than Above tokens.
type Price struct {
	From  time.Time `json:"from,omitzero"`
	Above int64     `json:"above,omitempty"`
	Rates
}

// A Model has its prices in order of time, and then of size.
type Model struct {
	ID string `json:"id"`
	// Match finds its other names.
	Match  Match   `json:"match,omitzero"`
	Prices []Price `json:"prices"`
}

// Rates returns the rates for all tokens of a request, given its time and the size of its prompt.
func (m *Model) Rates(unixMilli, prompt int64) Rates {
	for i := len(m.Prices) - 1; i > 0; i-- {
		if p := &m.Prices[i]; (p.Above == 0 || prompt > p.Above) && unixMilli >= p.From.UnixMilli() {
			return p.Rates
		}
	}
	return m.Prices[0].Rates
}

// Credit says where the table comes from.
type Credit struct {
	Source string `json:"source"`
	Date   string `json:"date"`
}

// A File is the format of table.json, and of a downloaded table.
type File struct {
	Version int `json:"version"`
	Credit
	Models []Model `json:"models"`
}

// Parse reads a File.
func Parse(data []byte) (*File, error) {
	var f File
	err := json.Unmarshal(data, &f)
	if err != nil || f.Version != 1 || len(f.Models) == 0 || slices.ContainsFunc(f.Models, func(m Model) bool { return len(m.Prices) == 0 }) {
		return nil, errors.New("not a price table of version 1")
	}
	return &f, nil
}

// Embedded returns the table that this program was built with. Callers share it.
var Embedded = sync.OnceValue(func() *File {
	f, err := Parse([]byte(tableJSON))
	if err != nil {
		panic(err) // A test reads it.
	}
	return f
})

// A Table finds the price of a model. It is safe for concurrent use.
type Table struct {
	overrides map[string]Rates
	files     func() ([]*File, error) // the newest first
	found     sync.Map                // from a name to its *Tariff
}

// New returns the embedded table and the downloaded one, if there is one at that path, with other
// rates for some models. It reads nothing until it is used.
func New(downloaded string, overrides map[string]Rates) *Table {
	t := &Table{overrides: map[string]Rates{}, files: sync.OnceValues(func() ([]*File, error) { return load(downloaded) })}
	for name, rates := range overrides {
		t.overrides[strings.ToLower(name)] = rates
	}
	return t
}

func load(path string) ([]*File, error) {
	data, err := fileio.Read(path, maxDownload)
	if fileio.Missing(err) {
		return []*File{Embedded()}, nil
	}
	if err != nil {
		return []*File{Embedded()}, err
	}
	downloaded, err := Parse(data)
	switch {
	case err != nil:
		return []*File{Embedded()}, fmt.Errorf("%s: %w", path, err)
	case downloaded.Date < Embedded().Date:
		return []*File{Embedded(), downloaded}, nil
	}
	return []*File{downloaded, Embedded()}, nil
}

// Newest returns the newer of the two tables. The error says why a downloaded one is not used.
func (t *Table) Newest() (*File, error) {
	files, err := t.files()
	return files[0], err
}

// Find returns what an agent's name for a model costs, or nil if it has no price.
func (t *Table) Find(name string) *Tariff {
	found, ok := t.found.Load(name)
	if !ok {
		found = t.find(strings.ToLower(name))
		t.found.Store(name, found)
	}
	return found.(*Tariff)
}

func (t *Table) find(name string) *Tariff {
	name, tiers := SplitTiers(strings.ReplaceAll(name, "[1m]", "")) // a large window costs no more
	bare := withoutProvider(name)
	var model *Model
	files, _ := t.files()
	for _, f := range files {
		if model == nil {
			model = f.find(bare)
		}
	}
	id := bare
	if model != nil {
		id = model.ID
	}
	// A price for the name with its tiers is complete. One for the model alone is its standard price.
	for _, suffix := range []string{tiers, ""} {
		for _, known := range []string{name, bare, id} {
			if rates, ok := t.overrides[known+suffix]; ok {
				return newTariff(&Model{ID: id, Prices: []Price{{Rates: rates}}}, strings.TrimPrefix(tiers, suffix))
			}
		}
	}
	if model == nil {
		return nil
	}
	return newTariff(model, tiers)
}
