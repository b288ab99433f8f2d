package usage

import "reconciler/resources/prices"

// Totals add up responses.
type Totals struct {
	Requests int64 `json:"requests"`
	Tokens
	// Cost is in US dollars, at API prices. It leaves out the Unpriced requests.
	Cost     float64 `json:"-"`
	Unpriced int64   `json:"unpriced_requests,omitempty"`
}

// Count adds a response, and reports whether its cost is known. price is its model's, or nil.
func (t *Totals) Count(r *Response, price *prices.Model) (priced bool) {
	t.Requests += int64(r.Requests)
	t.Tokens.Add(r.Tokens)
	switch {
	case r.Cost > 0: // Agents write 0 for a model that they have no price for.
		t.Cost += r.Cost
	case price != nil:
		rates := price.Rates(r.UnixMilli, r.Prompt()/int64(max(r.Requests, 1)))
		t.Cost += (float64(r.Input)*rates.Input + float64(r.Output)*rates.Output + float64(r.CacheRead)*rates.CacheRead +
			float64(r.CacheWrite-r.CacheWrite1h)*rates.CacheWrite + float64(r.CacheWrite1h)*rates.CacheWrite1h) / 1e6
	default:
		t.Unpriced += int64(r.Requests)
		return false
	}
	return true
}

// Add adds other to t.
func (t *Totals) Add(other Totals) {
	t.Requests += other.Requests
	t.Tokens.Add(other.Tokens)
	t.Cost += other.Cost
	t.Unpriced += other.Unpriced
}

func (t *Totals) subtract(o Totals) {
	t.Add(Totals{-o.Requests, Tokens{-o.Input, -o.Output, -o.CacheRead, -o.CacheWrite, -o.CacheWrite1h}, -o.Cost, -o.Unpriced})
}

// CostKnown reports whether Cost says anything. It does not if no request had a price.
func (t Totals) CostKnown() bool { return t.Unpriced == 0 || t.Unpriced < t.Requests }
