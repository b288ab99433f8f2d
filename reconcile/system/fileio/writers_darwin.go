package fileio

// isOpenForWriting always reports false: macOS can tell only by inspecting every process.
func isOpenForWriting(string) bool { return false }
