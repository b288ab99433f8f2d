package usage

import (
	"context"
	"fmt"
	"net/url"
	"time"

	"reconciler/config"
	"reconciler/reconcile/system/statedir"
	"reconciler/resources/prices"
)

// Prices returns the user's prices, ahead of the downloaded and the embedded ones.
func Prices(cfg *config.Config) *prices.Table {
	return prices.New(statedir.Prices.In(cfg.Env.StateDir()), cfg.Usage.Overrides())
}

// UpdatePrices downloads the current prices. If anything fails, the table stays as it was.
func UpdatePrices(ctx context.Context, cfg *config.Config, now time.Time) (prices.Credit, error) {
	source, err := url.Parse(cfg.Usage.PricesURL)
	if err != nil {
		return prices.Credit{}, fmt.Errorf("usage.prices_url: %w", err)
	}
	current, err := prices.Download(ctx, cfg.Usage.PricesURL)
	if err != nil {
		return prices.Credit{}, fmt.Errorf("%w; the prices are unchanged", err)
	}
	old, _ := Prices(cfg).Newest() // a damaged download is replaced
	table := old.Merge(current, source.Host, now)
	return table.Credit, statedir.Write(statedir.Prices.In(cfg.Env.StateDir()), table.Encode())
}
