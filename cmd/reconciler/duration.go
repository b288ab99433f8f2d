package main

import (
	"time"

	"github.com/spf13/pflag"

	"reconciler/config"
)

// durationFlag is pflag's Duration, and also takes days.
func durationFlag(flags *pflag.FlagSet, name string, value time.Duration, usage string) *time.Duration {
	flags.Var((*durationValue)(&value), name, usage)
	return &value
}

type durationValue time.Duration

func (d *durationValue) Set(text string) error {
	parsed, err := config.ParseDuration(text)
	*d = durationValue(parsed)
	return err
}

// String gives "0" for a flag that is not set, so that help shows no default for it.
func (d *durationValue) String() string {
	if *d == 0 {
		return "0"
	}
	return time.Duration(*d).String()
}

func (*durationValue) Type() string { return "duration" }

// The help of the flags that give a period. They mean the same in every command.
const (
	sinceUsage = "start at `TIME`, such as 90m, 7d, today, week, month or 2026-01-02"
	untilUsage = "end at `TIME`; a day is included"
)
