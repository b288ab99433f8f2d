package process

import "os"

func readEnviron(pid int) []byte {
	block, _ := os.ReadFile(procPath(pid, "environ"))
	return block
}
