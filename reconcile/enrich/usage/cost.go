package usage

import "reconciler/resources/prices"

// Totals add up responses.
type Totals struct {
	Requests int64 `json:"requests"`
	Tokens
	Searches int64 `json:"web_searches,omitempty"`
	// Cost is in US dollars, at API prices. It leaves out the Unpriced requests, and a part of the Underpriced.
	Cost        float64 `json:"-"`
	Unpriced    int64   `json:"unpriced_requests,omitempty"`
	Underpriced int64   `json:"-"`
}

// Count adds a response, and reports whether its cost lacks a price. price is its model's, or nil.
func (t *Totals) Count(r *Response, price *prices.Tariff) (lacksPrice bool) {
	t.Requests += int64(r.Requests)
	t.Tokens.Add(r.Tokens)
	t.Searches += int64(r.Searches)
	switch {
	case r.Cost > 0: // Agents write 0 for a model that they have no price for.
		t.Cost += r.Cost
		return false
	case r.Unread:
		t.Unpriced += int64(r.Requests)
		return false
	case price == nil:
		t.Unpriced += int64(r.Requests)
		return true
	}
	rates := price.Rates(r.UnixMilli, r.Prompt()/int64(max(r.Requests, 1)))
	tokens := float64(r.Input)*rates.Input + float64(r.Output)*rates.Output + float64(r.CacheRead)*rates.CacheRead +
		float64(r.CacheWrite-r.CacheWrite1h)*rates.CacheWrite + float64(r.CacheWrite1h)*rates.CacheWrite1h
	t.Cost += tokens*price.Factor/1e6 + float64(r.Searches)*price.Search
	lacksPrice = price.UnknownTier || r.Searches > 0 && price.Search == 0
	if lacksPrice {
		t.Underpriced += int64(r.Requests)
	}
	return lacksPrice
}

// CostPartial reports whether Cost leaves anything out.
func (t Totals) CostPartial() bool { return t.Unpriced+t.Underpriced > 0 }

// Add adds other to t.
func (t *Totals) Add(other Totals) {
	t.Requests += other.Requests
	t.Tokens.Add(other.Tokens)
	t.Cost += other.Cost
	t.Unpriced += other.Unpriced
	t.Underpriced += other.Underpriced
	t.Searches += other.Searches
}

func (t *Totals) subtract(o Totals) {
	t.Add(Totals{-o.Requests, Tokens{}.Minus(o.Tokens), -o.Searches, -o.Cost, -o.Unpriced, -o.Underpriced})
}

// CostKnown reports whether Cost says anything. It does not if no request had a price.
func (t Totals) CostKnown() bool { return t.Unpriced == 0 || t.Unpriced < t.Requests }
