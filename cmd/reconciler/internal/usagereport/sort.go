package usagereport

import (
	"cmp"
	"slices"
)

// sortRows orders by each key in turn: periods from the earliest, and the rest from the most costly.
func sortRows(rows []Row, by []Key) {
	// sums[i] has the totals of each group that the first i+1 keys make.
	sums := make([]map[Group]*Row, len(by))
	type ranked struct {
		Row
		sums []*Row
	}
	list := make([]ranked, len(rows))
	for n, row := range rows {
		list[n].Row = row
		for i := range by {
			if sums[i] == nil {
				sums[i] = map[Group]*Row{}
			}
			group := row.only(by[:i+1])
			if sums[i][group] == nil {
				sums[i][group] = &Row{Group: group}
			}
			sums[i][group].Add(row.Totals)
			list[n].sums = append(list[n].sums, sums[i][group])
		}
	}
	slices.SortFunc(list, func(a, b ranked) int {
		for i, key := range by {
			x, y := a.sums[i], b.sums[i]
			switch {
			case x == y:
			case key.IsPeriod():
				return cmp.Compare(x.Value(key), y.Value(key))
			default:
				return cmp.Or(cmp.Compare(y.Dollars(), x.Dollars()), cmp.Compare(y.AllTokens(), x.AllTokens()), cmp.Compare(x.Value(key), y.Value(key)))
			}
		}
		return 0
	})
	for n := range list {
		rows[n] = list[n].Row
	}
}
