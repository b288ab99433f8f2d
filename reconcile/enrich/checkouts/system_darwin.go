package checkouts

import (
	"context"
	"maps"
	"slices"
	"time"

	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/process"
)

// The kernel looks at each file that it names, and so waits for a mount that hangs.
var inspections fileio.Guard[struct{}, map[int][]string]

// openPaths returns what every process that we may inspect has open.
func openPaths(ctx context.Context) (openPathList, error) {
	const timeout = time.Minute
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	paths, err := inspections.Start(struct{}{}, process.PathsInUse).Wait(ctx, timeout)
	var list openPathList
	for _, pid := range slices.Sorted(maps.Keys(paths)) {
		for _, path := range paths[pid] {
			list = append(list, openPath{pid, path})
		}
	}
	return list, err
}

// isMountPoint has nothing to add to the device number, as macOS has no bind mounts.
func isMountPoint(string) bool { return false }
