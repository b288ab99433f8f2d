package worktree

import (
	"strconv"
	"testing"
)

func TestCacheIsBoundedAndKeepsWhatIsUsed(t *testing.T) {
	var c cache[int]
	*c.at("used"), *c.at("unused") = 1, 1
	for i := range 5 * generationSize {
		c.at(strconv.Itoa(i))
		if *c.at("used") != 1 || len(c.young)+len(c.old) > 2*generationSize {
			t.Fatalf("after %d keys: used = %d, holding %d", i, *c.at("used"), len(c.young)+len(c.old))
		}
	}
	if *c.at("unused") != 0 {
		t.Error("an unused key was kept")
	}
}
