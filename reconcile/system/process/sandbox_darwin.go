package process

// macOS has no namespaces.

const hostNamespace = ""

func readMountNamespace(int) string { return "" }

func readMounts(int) []mount { return nil }

func readInnerPID(int) innerPID { return innerPID{} }
