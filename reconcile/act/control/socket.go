package control

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"syscall"

	"reconciler/reconcile/system/process"
	"reconciler/reconcile/system/statedir"
)

// socketPath is where the bridge of an agent's process listens. The name follows from the process's
// identity, so a later process with the same pid has another.
func socketPath(stateDir string, host process.Info) string {
	identity := process.Identity(host)
	sum := sha256.Sum256([]byte(identity.NativeID() + identity.Namespace))
	return filepath.Join(statedir.Sockets.In(stateDir), fmt.Sprintf("%x.sock", sum[:8]))
}

// listen binds a socket in a folder that only this user can enter.
func listen(path string) (*net.UnixListener, error) {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	info, err := os.Lstat(dir)
	if err != nil {
		return nil, err
	}
	if stat, ok := info.Sys().(*syscall.Stat_t); !ok || !info.IsDir() || int(stat.Uid) != os.Geteuid() {
		return nil, fmt.Errorf("%s is not a folder of this user's", dir)
	}
	if err := os.Chmod(dir, 0o700); err != nil {
		return nil, err
	}
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	listener, err := withAddress(path, func(address string) (*net.UnixListener, error) {
		return net.ListenUnix("unix", &net.UnixAddr{Name: address, Net: "unix"})
	})
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false)
	return listener, os.Chmod(path, 0o600)
}

func dial(ctx context.Context, path string) (*net.UnixConn, error) {
	return withAddress(path, func(address string) (*net.UnixConn, error) {
		return new(net.Dialer).DialUnix(ctx, "unix", nil, &net.UnixAddr{Name: address, Net: "unix"})
	})
}

// removeDeadSockets removes what killed bridges left in a folder.
func removeDeadSockets(ctx context.Context, dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if conn, err := dial(ctx, path); err == nil {
			_ = conn.Close()
		} else if entry.Type() == fs.ModeSocket && errors.Is(err, syscall.ECONNREFUSED) {
			_ = os.Remove(path)
		}
	}
}

// peerPID returns the process at the other end, which must be this user's. It is -1 for one in a pid
// namespace that cannot be seen from here.
func peerPID(conn *net.UnixConn) (int, error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return 0, err
	}
	var pid, uid int
	var readErr error
	err = raw.Control(func(fd uintptr) { pid, uid, readErr = peerCredentials(int(fd)) })
	switch err = errors.Join(err, readErr); {
	case err != nil:
		return 0, err
	case uid != os.Geteuid():
		return 0, fmt.Errorf("the other end of the socket belongs to user %d", uid)
	case pid == 0:
		return -1, nil
	}
	return pid, nil
}
