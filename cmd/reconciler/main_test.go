package main

import (
	"testing"

	"reconciler/hack/fixture"
)

func TestMain(m *testing.M) { fixture.Main(m) }
