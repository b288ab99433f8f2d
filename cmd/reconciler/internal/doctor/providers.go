package doctor

import (
	"errors"
	"io/fs"

	"reconciler/config"
	"reconciler/reconcile/system/fileio"
)

// Providers says where each provider looks. A root that is not there is no error to a pass, since
// its tool may not have run yet, so only this check shows a mistyped path.
func Providers(cfg *config.Config) []Check {
	var checks []Check
	for _, p := range cfg.Providers {
		check := Check{"provider " + p.Name, OK, cfg.Env.Abbreviate(p.Root), ""}
		if _, err := fileio.Stat(p.Root); errors.Is(err, fs.ErrNotExist) {
			check.Status, check.Detail = Skipped, check.Detail+" is not there; if the tool has run, correct provider.root"
		}
		checks = append(checks, check)
	}
	return checks
}
