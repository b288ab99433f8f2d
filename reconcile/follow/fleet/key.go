package fleet

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/url"
	"strings"

	"reconciler/config"
)

// Key returns the key of a host's entry. A byte that a key cannot hold is written =XX. A dot stays
// where it parts two words, so that a server can grant ci.* to a pool of runners.
func Key(name string) string {
	var key strings.Builder
	for i, b := range []byte(name) {
		parts := b == '.' && i > 0 && i < len(name)-1 && name[i-1] != '.'
		if parts || b == '-' || b == '_' || 'a' <= b && b <= 'z' || '0' <= b && b <= '9' {
			key.WriteByte(b)
		} else {
			fmt.Fprintf(&key, "=%02X", b)
		}
	}
	return key.String()
}

// nameOf undoes Key. It refuses any other spelling, so that no two keys give one name.
func nameOf(key string) (name string, ok bool) {
	name, err := url.PathUnescape(strings.ReplaceAll(key, "=", "%"))
	return name, err == nil && Key(name) == key && config.IsHostName(name) && name == strings.ToLower(name)
}

// machineOf tells apart two machines that claim one name, and is the same for every command on
// one. Clones of an image share all but the boot; users of a machine, all but the state folder.
func machineOf(env config.Env) string {
	sum := sha256.Sum256([]byte(bootID() + "\x00" + env.StateDir()))
	return hex.EncodeToString(sum[:8])
}
