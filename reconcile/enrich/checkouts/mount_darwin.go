package checkouts

// isMountPoint has nothing to add to the device number, as macOS has no bind mounts.
func isMountPoint(string) bool { return false }
