package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"reconciler/resources/prices"
)

// Usage holds the settings for `reconciler usage`.
type Usage struct {
	Background bool    `toml:"background" doc:"the daemon keeps the index current"`
	PricesURL  string  `toml:"prices_url" doc:"where usage --update-prices gets prices"`
	Prices     []Price `toml:"price"`
}

// A Price sets a model's rates, in US dollars for a million tokens. None is nil once the config is loaded.
type Price struct {
	Model        string   `toml:"model" doc:"as usage --by model names it"`
	Input        *float64 `toml:"input" doc:"US dollars for a million tokens"`
	Output       *float64 `toml:"output"`
	CacheRead    *float64 `toml:"cache_read" doc:"input's, if left out"`
	CacheWrite   *float64 `toml:"cache_write" doc:"input's, if left out"`
	CacheWrite1h *float64 `toml:"cache_write_1h" doc:"cache_write's, if left out"`
}

// Overrides returns the configured prices by model.
func (u Usage) Overrides() map[string]prices.Rates {
	overrides := map[string]prices.Rates{}
	for _, p := range u.Prices {
		overrides[p.Model] = prices.Rates{Input: *p.Input, Output: *p.Output, CacheRead: *p.CacheRead, CacheWrite: *p.CacheWrite, CacheWrite1h: *p.CacheWrite1h}
	}
	return overrides
}

func (u *Usage) normalize() error {
	for i := range u.Prices {
		p := &u.Prices[i]
		p.Model = strings.TrimSpace(p.Model)
		switch {
		case p.Model == "":
			return fmt.Errorf("usage.price: number %d has no model", i+1)
		case slices.ContainsFunc(u.Prices[:i], func(other Price) bool { return strings.EqualFold(other.Model, p.Model) }):
			return fmt.Errorf("usage.price: %q has two prices", p.Model)
		case p.Input == nil || p.Output == nil:
			return fmt.Errorf("usage.price: %q needs both input and output", p.Model)
		}
		p.CacheRead, p.CacheWrite = cmp.Or(p.CacheRead, p.Input), cmp.Or(p.CacheWrite, p.Input)
		p.CacheWrite1h = cmp.Or(p.CacheWrite1h, p.CacheWrite)
		for _, rate := range []float64{*p.Input, *p.Output, *p.CacheRead, *p.CacheWrite, *p.CacheWrite1h} {
			if valid := rate >= 0 && rate <= 1e6; !valid { // NaN is neither
				return fmt.Errorf("usage.price: %q has the rate %v, which is not from 0 to 1000000 dollars", p.Model, rate)
			}
		}
	}
	return nil
}
