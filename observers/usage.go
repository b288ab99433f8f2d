package observers

import (
	"reconciler/config"
	"reconciler/reconcile/enrich/usage"
)

// UsageFormats returns the usage part of every tool.
func UsageFormats(cfg *config.Config) usage.Formats {
	formats := usage.Formats{}
	for name, tool := range Tools(cfg, "") {
		formats[name] = tool.Usage
	}
	return formats
}
