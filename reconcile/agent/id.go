package agent

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
)

// ID names an agent. It is a hash because some tools name a run after its prompt.
type ID string

// NewID derives an agent's id from the tool's own.
func NewID(tool, nativeID string) ID {
	sum := sha256.Sum256([]byte(tool + "\x00" + nativeID))
	return ID(hex.EncodeToString(sum[:8]))
}

// Short returns the prefix that tables show.
func (id ID) Short() string { return string(id[:min(8, len(id))]) }

// IsIDPrefix reports whether a word could be the start of an id, in either case.
func IsIDPrefix(word string) bool {
	return word != "" && len(word) <= 16 && strings.Trim(word, "0123456789abcdefABCDEF") == ""
}

// MaxNativeID is the longest id, in bytes, that a tool or a user may give.
const MaxNativeID = 256

// CheckTool reports why a name cannot be a tool's. A valid one is safe in a file name.
func CheckTool(name string) error {
	if name == "" || len(name) > 32 || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-") != "" {
		return fmt.Errorf("%.40q is not a tool name: use 1 to 32 of a-z, 0-9 and -", name)
	}
	return nil
}

// Variable returns the name of a per-tool environment variable, such as RECONCILER_MY_TOOL_PID.
func Variable(tool, suffix string) string {
	return "RECONCILER_" + strings.ToUpper(strings.ReplaceAll(tool, "-", "_")) + "_" + suffix
}
