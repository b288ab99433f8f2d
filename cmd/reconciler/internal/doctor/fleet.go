package doctor

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"

	"reconciler/cmd/reconciler/internal/heartbeat"
	"reconciler/cmd/reconciler/internal/table"
	"reconciler/config"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/follow/fleet"
	"reconciler/reconcile/system/macos"
)

// Fleet shows what would leave the machine, and tries each thing that a host must be able to do.
func Fleet(ctx context.Context, cfg *config.Config, snapshot reconcile.Snapshot) []Check {
	if cfg.Fleet.URL == "" {
		return []Check{{"fleet", Skipped, "fleet.url is not set, so nothing is published", ""}}
	}
	found := fleet.Inspect(ctx, cfg)
	entry := fleet.NewEntry(cfg, reconcile.Update{Snapshot: snapshot})
	value, _ := agent.JSON(entry) // NewEntry leaves out what JSON cannot write
	checks := []Check{fleetEntry(cfg, entry, value, len(snapshot.Agents)), fleetConnection(found)}
	if found.Connect != nil {
		return checks
	}
	// Only the daemon learns that the server refuses the bucket or an entry, since doctor writes nothing.
	var fault string
	if beat := heartbeat.Find(cfg.Env).Heartbeat; beat != nil {
		fault = beat.FleetError
	}
	checks = append(checks, fleetBucket(cfg, found, fault))
	if found.Read != nil {
		return checks
	}
	checks = append(checks, fleetSize(cfg, found, value), fleetPublishing(cfg, found, fault), Check{"fleet hosts", OK, table.HostCounts(found.Seen), ""})
	for _, failure := range found.Seen.Errors {
		checks = append(checks, Check{failure.Source, Warning, failure.Error, "run `reconciler doctor` on that host"})
	}
	return checks
}

func fleetEntry(cfg *config.Config, entry fleet.Entry, value []byte, agents int) Check {
	why := "in fleet.repos"
	if len(cfg.Fleet.Repos) == 0 {
		why = "published, since fleet.repos is not set"
	}
	return Check{"fleet entry", OK, fmt.Sprintf("%d of %s %s; this is all that leaves the machine, under the key %s:\n%s",
		len(entry.Agents)+entry.Omitted, table.Count(agents, "agent"), why, fleet.Key(entry.Host), value), ""}
}

func fleetConnection(found fleet.Findings) Check {
	const name = "fleet connection"
	switch {
	case errors.Is(found.Connect, fleet.ErrLogin):
		return Check{name, Error, found.Connect.Error(), "correct the user and password in fleet.url, or fleet.creds or fleet.nkey"}
	case found.Connect != nil:
		return Check{name, Error, found.Connect.Error(), "start the server, or correct the settings under [fleet]"}
	case found.Exposed:
		return Check{name, Warning, found.Server + ": the password or token is sent without TLS", "give the server a certificate, and use a tls:// URL"}
	}
	return Check{name, OK, found.Server + ": it lets this host in", ""}
}

func fleetBucket(cfg *config.Config, found fleet.Findings, fault string) Check {
	const name = "fleet bucket"
	bucket := cfg.Fleet.Bucket
	switch {
	case errors.Is(found.Read, fleet.ErrNoBucket) && fault != "":
		return Check{name, Error, bucket + " does not exist, and the daemon reports: " + fault, "correct that; the daemon keeps trying"}
	case errors.Is(found.Read, fleet.ErrNoBucket):
		return Check{name, Warning, bucket + " does not exist yet", "`reconciler run` or `reconciler once` makes it, or says why the server refuses"}
	case found.Read != nil:
		return Check{name, Error, bucket + ": " + found.Read.Error(), "compare fleet.bucket and the server's config with docs/fleet.md"}
	case found.Erasable:
		return Check{name, Warning, bucket + " allows roll-ups, so any host can erase the others' entries", "delete it, and let `reconciler run` make it again"}
	case found.Retention == 0:
		return Check{name, Warning, bucket + " keeps entries for ever", "delete it, and let `reconciler run` make it again"}
	}
	return Check{name, OK, fmt.Sprintf("%s, with %s; a silent host is kept for %s",
		bucket, table.Count(found.Replicas, "replica"), table.Span(found.Retention.Round(time.Second))), ""}
}

func fleetSize(cfg *config.Config, found fleet.Findings, entry []byte) Check {
	const name, mib = "fleet bucket size", 1 << 20
	used := fmt.Sprintf("%.1f of %.4g MiB is used", float64(found.Used)/mib, float64(found.Limit)/mib)
	switch {
	case found.Limit == 0:
		return Check{name, OK, fmt.Sprintf("%.1f MiB is used, and it has no limit", float64(found.Used)/mib), ""}
	case found.Write == nil && !found.Fits(cfg.Fleet.Name(), entry):
		return Check{name, Error, "the bucket is full, and has no room for this host's entry: " + used, fleet.HowToEnlarge(cfg.Fleet.Bucket)}
	case found.Used >= found.Limit/10*9:
		return Check{name, Warning, "the bucket is nearly full: " + used, fleet.HowToEnlarge(cfg.Fleet.Bucket)}
	}
	return Check{name, OK, used, ""}
}

func fleetPublishing(cfg *config.Config, found fleet.Findings, fault string) Check {
	const name = "fleet publishing"
	host := cfg.Fleet.Name()
	switch {
	case found.Write != nil && len(cfg.Fleet.Repos) == 0:
		return Check{name, Skipped, "this host may only read: " + found.Write.Error(), ""}
	case found.Write != nil:
		return Check{name, Error, found.Write.Error(), fmt.Sprintf(
			"set fleet.host to the name that these credentials are for, or let them publish to $KV.%s.%s", cfg.Fleet.Bucket, fleet.Key(host))}
	case fault != "":
		return Check{name, Error, "the daemon cannot publish: " + fault, "correct that; the daemon tries again within 10 s"}
	case found.Published != reconcile.Live && len(cfg.Fleet.Repos) > 0:
		fix := "reconciler service install"
		if runtime.GOOS == "darwin" {
			fix += "; if it runs and logs \"no route to host\", " + macos.LocalNetworkFix
		}
		return Check{name, Warning, "nothing is publishing as " + host + ", so no other host sees these agents", fix}
	}
	return Check{name, OK, "this host may write as " + host, ""}
}
