package main

import (
	"testing"

	"reconciler/hack/fixture"
)

func TestOnceAndDoctorKeepTheirJSON(t *testing.T) {
	home := fixture.NewConfinedHome(t, "")
	home.StartClaude("app")
	home.Write(".qwen/settings.json", "{")
	fixture.KeepsFields(t, "testdata/compat/once.json", home.Run("once", "--json").Stdout)
	fixture.KeepsFields(t, "testdata/compat/doctor.json", home.Run("doctor", "--json").Stdout)
}
