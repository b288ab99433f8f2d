package prices

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"
)

// DefaultURL serves Pi's current model catalogue, with a document for each provider below it.
const DefaultURL = "https://pi.dev/api/models/providers"

// Makers are the providers that sell their own models. The rest resell them under the same names.
var Makers = []string{"anthropic", "openai", "openai-codex", "google", "xai", "deepseek", "moonshotai", "kimi-coding", "zai", "minimax", "mistral"}

const maxDownload = 16 << 20

// Download returns the current models of the catalogue at a URL.
func Download(ctx context.Context, url string) ([]Model, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	var all []Model
	for _, maker := range Makers {
		address := strings.TrimSuffix(url, "/") + "/" + maker
		models, err := download(ctx, address)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", address, err)
		}
		all = append(all, models...)
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("%s has no prices", url)
	}
	return all, nil
}

func download(ctx context.Context, url string) ([]Model, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, cmp.Or(errors.Unwrap(err), err) // without the URL again
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusNotFound { // The catalogue has dropped the provider.
		return nil, nil
	}
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the server answered with status %d", response.StatusCode)
	}
	data, err := io.ReadAll(io.LimitReader(response.Body, maxDownload))
	if err != nil {
		return nil, err
	}
	return ParseCatalogue(data)
}

// catalogueRates are a model's rates, or those of its prompts above a size.
type catalogueRates struct {
	Input, Output, CacheRead, CacheWrite float64
	InputTokensAbove                     int64
	Tiers                                []catalogueRates
}

// ParseCatalogue reads the chat models in one provider's document. Its server and its package nest
// them in different ways.
func ParseCatalogue(data []byte) ([]Model, error) {
	var document any
	if json.Unmarshal(data, &document) != nil {
		return nil, errors.New("not valid JSON")
	}
	var models []Model
	for _, entry := range entriesIn(document) {
		id, _ := entry["id"].(string)
		var cost catalogueRates
		encoded, _ := json.Marshal(entry["cost"]) // it was JSON
		if json.Unmarshal(encoded, &cost) != nil {
			return nil, fmt.Errorf("the cost of %q cannot be read", id)
		}
		if entry["type"] != nil && entry["type"] != "chat" || cost.Input == 0 && cost.Output == 0 { // 0 stands for no price
			continue
		}
		model := Model{ID: strings.ToLower(id)}
		for _, c := range append([]catalogueRates{cost}, cost.Tiers...) {
			if min(c.Input, c.Output, c.CacheRead, c.CacheWrite) < 0 || max(c.Input, c.Output, c.CacheRead, c.CacheWrite) > 1e6 {
				return nil, fmt.Errorf("the cost of %q is impossible", id)
			}
			rates := Rates{c.Input, c.Output, cmp.Or(c.CacheRead, c.Input), cmp.Or(c.CacheWrite, c.Input), cmp.Or(c.CacheWrite, c.Input)}
			if strings.HasPrefix(model.ID, "claude-") {
				rates.CacheWrite1h = 2 * c.Input
			}
			model.Prices = append(model.Prices, Price{Above: c.InputTokensAbove, Rates: rates})
		}
		slices.SortFunc(model.Prices, func(a, b Price) int { return cmp.Compare(a.Above, b.Above) })
		models = append(models, model)
	}
	if len(models) == 0 {
		return nil, errors.New("it lists no priced model")
	}
	return models, nil
}

// entriesIn finds the objects that have an id and a cost.
func entriesIn(value any) (entries []map[string]any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			entries = append(entries, entriesIn(item)...)
		}
	case map[string]any:
		if value["id"] != nil && value["cost"] != nil {
			return []map[string]any{value}
		}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			entries = append(entries, entriesIn(value[key])...)
		}
	}
	return entries
}

// Merge returns the table with the prices that hold on a day. History still needs the models that
// have been retired, so they stay, and a price that has changed applies from that day on.
func (f *File) Merge(current []Model, source string, day time.Time) *File {
	day = day.UTC().Truncate(24 * time.Hour)
	merged := &File{1, Credit{source, day.Format(time.DateOnly)}, slices.Clone(f.Models)}
	seen := map[string]bool{}
	for _, model := range current {
		known := merged.find(model.ID)
		switch {
		case seen[model.ID]: // The first provider that lists it is its maker.
		case known != nil && known.costsOn(day, model.Prices):
		case known != nil && known.ID == model.ID:
			known.Prices = slices.DeleteFunc(slices.Clone(known.Prices), func(p Price) bool { return p.From.Equal(day) })
			for _, price := range model.Prices {
				price.From = day
				known.Prices = append(known.Prices, price)
			}
			slices.SortStableFunc(known.Prices, func(a, b Price) int { return a.From.Compare(b.From) })
		default:
			merged.Models = append(merged.Models, model)
		}
		seen[model.ID] = true
	}
	return merged
}

// costsOn reports whether the model has those prices on a day.
func (m *Model) costsOn(day time.Time, prices []Price) bool {
	other := Model{Prices: prices}
	return !slices.ContainsFunc(slices.Concat(m.Prices, prices), func(p Price) bool {
		prompt := p.Above + 2 // sources differ by one in where a tier begins
		return m.Rates(day.UnixMilli(), prompt) != other.Rates(day.UnixMilli(), prompt)
	})
}

// Encode puts each model on a line of its own, so that a diff shows which prices changed.
func (f *File) Encode() []byte {
	var lines [][]byte
	for _, model := range f.Models {
		line, _ := json.Marshal(model) // its numbers came from JSON
		lines = append(lines, line)
	}
	return fmt.Appendf(nil, "{\"version\":%d,\"source\":%q,\"date\":%q,\"models\":[\n%s\n]}\n", f.Version, f.Source, f.Date, bytes.Join(lines, []byte(",\n")))
}
