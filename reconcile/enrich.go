package reconcile

import "context"

// An Enricher adds to a snapshot what no observer reports, such as the user's own marks or an agent's
// cost. The packages in the folder enrich implement it.
type Enricher interface {
	Enrich(ctx context.Context, snapshot *Snapshot)
}

// EnricherFunc makes a function an [Enricher].
type EnricherFunc func(context.Context, *Snapshot)

// Enrich implements [Enricher].
func (f EnricherFunc) Enrich(ctx context.Context, snapshot *Snapshot) { f(ctx, snapshot) }
