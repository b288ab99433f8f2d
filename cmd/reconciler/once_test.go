package main

import (
	"testing"

	"reconciler/hack/fixture"
)

func TestOnceAndDoctorKeepTheirJSON(t *testing.T) {
	home := confinedHome(t, "")
	home.StartClaude(home.Repo("app", "acme/app"))
	home.Write(".qwen/settings.json", "{")
	fixture.KeepsFields(t, "testdata/compat/once.json", home.Run("once", "--json").Stdout)
	fixture.KeepsFields(t, "testdata/compat/doctor.json", home.Run("doctor", "--json").Stdout)
}
