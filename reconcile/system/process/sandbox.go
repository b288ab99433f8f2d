package process

import (
	"cmp"
	"path/filepath"
	"strconv"
	"strings"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
)

// A sandbox or a container has its own pids and its own view of the filesystem. The functions here
// translate what a process inside says into what is valid outside. They change nothing on macOS.

// innerPID is a process's pid within its own namespace.
type innerPID struct {
	namespace string
	pid       int
}

// Localise returns a claim that was made in another pid namespace as one about the same process
// here. Any other claim, and one whose process cannot be found, is returned as it is.
func (t *Table) Localise(claim agent.Process) agent.Process {
	if !differ(claim.Namespace, here().Namespace) || differ(claim.Boot, here().Boot) {
		return claim
	}
	// A container has a machine id of its own, so the start time has to tell it from another host.
	info, alive := t.Get(t.innerPIDs()[innerPID{claim.Namespace, claim.PID}])
	if !alive || info.Start != claim.Start {
		return claim
	}
	return Identity(info)
}

// OwnPID returns the pid by which a process knows itself, and which it writes into its files.
func (t *Table) OwnPID(pid int) int {
	return cmp.Or(t.entries.get(pid, t.renewEntry).innerPID().pid, pid)
}

func (t *Table) indexInnerPIDs() map[innerPID]int {
	index := map[innerPID]int{}
	names, _ := t.Names() // the process scan reports a failure
	for _, p := range names {
		if inner := t.entries.get(p.PID, t.renewEntry).innerPID(); inner.pid != 0 {
			index[inner] = p.PID
		}
	}
	return index
}

// Sandboxed reports whether a process has a view of the filesystem that may differ from ours.
func (t *Table) Sandboxed(pid int) bool { return t.details(pid).mountNamespace() != "" }

// HostPath returns the path by which we reach what a process knows by an absolute path. What is
// mounted only in its sandbox is reached through /proc/PID/root. It can hang, as any stat can.
func (t *Table) HostPath(pid int, path string) string {
	namespace := t.details(pid).mountNamespace()
	if namespace == "" || !filepath.IsAbs(path) || strings.HasPrefix(path, "/proc/") {
		return path
	}
	// The outermost process stands for the sandbox, so that all of its processes agree on a path.
	for info := range t.Lineage(pid) {
		if t.details(info.PID).mountNamespace() != namespace {
			break
		}
		pid = info.PID
	}
	viaProc := filepath.Join("/proc", strconv.Itoa(pid), "root", path)
	inner, found := mountOf(t.mounts.get(pid, readMounts), path)
	if !found {
		return viaProc
	}
	onDevice := filepath.Join(inner.root, strings.TrimPrefix(path, inner.point))
	ours := t.mounts.get(0, readMounts)
	best := viaProc
	for _, m := range ours {
		if m.device != inner.device || !fileio.Within(m.root, onDevice) {
			continue
		}
		candidate := filepath.Join(m.point, strings.TrimPrefix(onDevice, m.root))
		if top, _ := mountOf(ours, candidate); top == m && (best == viaProc || candidate == path) {
			best = candidate
		}
	}
	return best
}

// mount is a line of /proc/PID/mountinfo: a folder (root) of a device, mounted at a point.
type mount struct{ device, root, point string }

// mountOf returns the mount that holds a path. A later mount covers an earlier one.
func mountOf(mounts []mount, path string) (holder mount, found bool) {
	for _, m := range mounts {
		if fileio.Within(m.point, path) && len(m.point) >= len(holder.point) {
			holder, found = m, true
		}
	}
	return holder, found
}
