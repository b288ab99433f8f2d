package process

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestOnlyListeningSocketsGivePorts(t *testing.T) {
	const table = `  sl  local_address rem_address   st tx_queue rx_queue tr tm->when retrnsmt   uid  timeout inode
   0: 0100007F:1FBB 00000000:0000 0A 00000000:00000000 00:00000000 00000000  1000        0 4711 1 0000000000000000 100 0 0 10 0
   1: 0100007F:9C40 0100007F:1FBB 01 00000000:00000000 00:00000000 00000000  1000        0 4712 1 0000000000000000 20 4 30 10 -1
   2: 0100007F:0050
`
	ports := map[string]int{}
	parseListeners(table, ports)
	if diff := cmp.Diff(map[string]int{"socket:[4711]": 8123}, ports); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
