package usage_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"reconciler/hack/corpus"
	"reconciler/hack/fixture"
	"reconciler/reconcile/enrich/usage"
)

var (
	firstSeed = flag.Uint64("seed", rand.Uint64N(1<<32), "the seed of the first generated history")
	seeds     = flag.Uint64("seeds", 3, "how many histories to generate")
)

func forEachHistory(t *testing.T, test func(*testing.T, *fixture.Home, *corpus.History, *rand.Rand)) {
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			home := fixture.NewHome(t)
			history, err := corpus.Write(home.Dir, 12e6, seed)
			fixture.Must(t, err)
			test(t, home, history, rand.New(rand.NewPCG(seed, 1)))
		})
	}
}

func billed(responses []usage.Response) map[corpus.Key]corpus.Counts {
	return sumBy(responses, func(r usage.Response) corpus.Key {
		day := time.UnixMilli(r.UnixMilli).UTC().Format(time.DateOnly)
		return corpus.Key{Day: day, Tool: r.Tool, Model: r.Model, Dir: r.Dir, Branch: r.Branch, Session: r.Session}
	})
}

func TestAGeneratedHistoryIsCountedExactlyAndNoProseIsKept(t *testing.T) {
	forEachHistory(t, func(t *testing.T, home *fixture.Home, history *corpus.History, _ *rand.Rand) {
		wantEqual(t, billed(read(t, home)), history.Billed)
		if strings.Contains(home.Read(usage.IndexPath(home.Env)), corpus.Prose) {
			t.Error("the index holds prose")
		}
	})
}

// Files grow by pieces that end anywhere, and forks can be read before their originals.
func TestAHistoryThatIsReadWhileItGrowsIsCountedExactly(t *testing.T) {
	forEachHistory(t, func(t *testing.T, home *fixture.Home, history *corpus.History, random *rand.Rand) {
		unwritten := map[string]string{}
		for _, path := range history.Files {
			unwritten[path] = home.Read(path)
			fixture.Must(t, os.Truncate(path, 0))
		}
		for range 5 {
			for _, path := range history.Files {
				n := random.IntN(len(unwritten[path])+1) * random.IntN(2)
				appendText(t, path, unwritten[path][:n])
				unwritten[path] = unwritten[path][n:]
			}
			updateIndex(t, home) // half of a compressed file is a problem
		}
		for path, rest := range unwritten {
			appendText(t, path, rest)
		}
		wantEqual(t, billed(read(t, home)), history.Billed)
	})
}
