package fileio

// isOpenForWriting cannot be told on macOS short of asking every process.
func isOpenForWriting(string) bool { return false }
