package checkouts

import (
	"context"
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

// openPaths returns what every process that we may inspect has open. Without cgo only lsof knows.
func openPaths(ctx context.Context) (openPathList, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	out, err := exec.CommandContext(ctx, "/usr/sbin/lsof", "-nPw", "-F", "pn").Output()
	if err != nil {
		return nil, fmt.Errorf("lsof: %w", err)
	}
	var list openPathList
	var pid int
	for line := range strings.SplitSeq(string(out), "\n") {
		if number, ok := strings.CutPrefix(line, "p"); ok {
			pid, _ = strconv.Atoi(number)
		} else if strings.HasPrefix(line, "n/") {
			// lsof writes the bytes of some names as escapes, such as \xc3.
			path, err := strconv.Unquote(`"` + strings.ReplaceAll(line[1:], `"`, `\"`) + `"`)
			if err != nil {
				path = line[1:]
			}
			list = append(list, openPath{pid, path})
		}
	}
	return list, nil
}

// isMountPoint has nothing to add to the device number, as macOS has no bind mounts.
func isMountPoint(string) bool { return false }
