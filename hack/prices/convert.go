package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"reconciler/resources/prices"
)

type provider struct {
	ID     string
	Models []struct {
		ID     string
		Match  prices.Match
		Prices periods
	}
}

// periods are a model's prices. The package gives a lone period's prices without the list.
type periods []period

type period struct {
	Constraint struct {
		Type      string
		StartDate string `json:"start_date"`
	}
	Prices map[string]rate
}

func (p *periods) UnmarshalJSON(data []byte) error {
	if data[0] == '[' {
		return json.Unmarshal(data, (*[]period)(p))
	}
	*p = periods{{}}
	return json.Unmarshal(data, &(*p)[0].Prices)
}

// A rate is a number, or a base with higher prices for larger prompts.
type rate struct {
	Base  float64
	Tiers []struct {
		Start int64
		Price float64
	}
}

func (r *rate) UnmarshalJSON(data []byte) error {
	if data[0] != '{' {
		return json.Unmarshal(data, &r.Base)
	}
	type plain rate
	return json.Unmarshal(data, (*plain)(r))
}

func convert(providers []provider) ([]prices.Model, error) {
	var models []prices.Model
	for _, maker := range makers {
		i := slices.IndexFunc(providers, func(p provider) bool { return p.ID == maker })
		if i < 0 {
			return nil, fmt.Errorf("the package has no provider %q", maker)
		}
		for _, m := range providers[i].Models {
			list, err := m.Prices.convert()
			if err == nil {
				err = adapt(&m.Match)
			}
			if err != nil {
				return nil, fmt.Errorf("%s: %w", m.ID, err)
			}
			if resold := maker != "anthropic" && strings.Contains(m.ID, "claude"); list != nil && !resold {
				models = append(models, prices.Model{ID: strings.ToLower(m.ID), Match: m.Match, Prices: list})
			}
		}
	}
	for _, id := range slices.Sorted(maps.Keys(supplement)) {
		if !slices.ContainsFunc(models, func(m prices.Model) bool { return m.ID == id }) {
			models = append(models, prices.Model{ID: id, Match: prices.Match{Equals: id}, Prices: []prices.Price{{Rates: supplement[id]}}})
		}
	}
	return models, nil
}

// convert returns nil for a model that is not priced by the token, or is priced by the time of day.
func (p periods) convert() (list []prices.Price, err error) {
	for _, period := range p {
		var from time.Time
		if period.Constraint.Type == "start_date" {
			if from, err = time.Parse(time.DateOnly, period.Constraint.StartDate); err != nil {
				return nil, err
			}
		}
		if period.Constraint.Type != "" && from.IsZero() || period.Prices["input_mtok"].Base == 0 || period.Prices["output_mtok"].Base == 0 {
			return nil, nil
		}
		sizes := []int64{0}
		for _, r := range period.Prices {
			for _, tier := range r.Tiers {
				sizes = append(sizes, tier.Start)
			}
		}
		slices.Sort(sizes)
		for _, above := range slices.Compact(sizes) {
			list = append(list, prices.Price{From: from, Above: above, Rates: prices.Rates{
				Input: period.rate(above, "input_mtok"), Output: period.rate(above, "output_mtok"),
				CacheRead:    period.rate(above, "cache_read_mtok", "input_mtok"),
				CacheWrite:   period.rate(above, "cache_write_mtok", "input_mtok"),
				CacheWrite1h: period.rate(above, "cache_write_1h_mtok", "cache_write_mtok", "input_mtok"),
			}})
		}
	}
	return list, nil
}

// rate returns the first of the named rates that the period has, for prompts above a size.
func (p period) rate(above int64, names ...string) float64 {
	for _, name := range names {
		if r, ok := p.Prices[name]; ok {
			price := r.Base
			for _, tier := range r.Tiers {
				if tier.Start <= above {
					price = tier.Price
				}
			}
			return price
		}
	}
	return 0
}

// adapt makes a rule fit lower-case names and Go's regular expressions, which cannot look ahead.
func adapt(m *prices.Match) error {
	if inner, ok := strings.CutPrefix(m.Regex, "^(?!"); ok && strings.HasSuffix(inner, ")") {
		*m = prices.Match{Not: &prices.Match{Regex: "^(?:" + inner}}
		return adapt(m.Not)
	}
	for _, text := range []*string{&m.Equals, &m.StartsWith, &m.EndsWith, &m.Contains} {
		*text = strings.ToLower(*text)
	}
	for _, list := range [][]prices.Match{m.Or, m.And} {
		for i := range list {
			if err := adapt(&list[i]); err != nil {
				return err
			}
		}
	}
	_, err := regexp.Compile(m.Regex)
	return err
}
