package fleet

import "golang.org/x/sys/unix"

// bootID is the random id that the kernel draws at each boot.
func bootID() string {
	id, _ := unix.Sysctl("kern.bootsessionuuid")
	return id
}
