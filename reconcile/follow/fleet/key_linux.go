package fleet

import "reconciler/reconcile/system/process"

// bootID is the random id that the kernel draws at each boot, with the container, if any.
func bootID() string {
	here := process.Identity(process.Info{})
	return here.Boot + here.Namespace
}
