// Package tests holds the black-box tests of the built binary. Every command
// that they submit is harmless even if the gate were to fail.
package tests

import (
	"testing"

	"github.com/sidecar/sidecar/tests/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
