package sandbox

import (
	"testing"

	"github.com/sidecar/sidecar/sdk"
)

func TestOnlyLikelyRefusalsAreExplained(t *testing.T) {
	for _, c := range []struct {
		output          string
		failed, offline bool
		want            bool
	}{
		{"touch: cannot touch '/x': Permission denied\ndone\n", false, false, true},
		{"Error: EACCES: permission denied, open '/x'", true, false, true},
		{`sudo: The "no new privileges" flag is set`, true, false, true},
		{"main.go:3: // permission denied is retried\n", false, false, false},
		{"FAIL: expected 3, got 4", true, false, false},
		{"Could not resolve host: example.invalid", true, false, false},
		{"Could not resolve host: example.invalid", true, true, true},
	} {
		if note := Explain(&sdk.Sandbox{Offline: c.offline}, c.output, c.failed); (note != "") != c.want {
			t.Errorf("%+v: got %q", c, note)
		}
		if note := Explain(nil, c.output, c.failed); note != "" {
			t.Errorf("%+v, unconfined: got %q", c, note)
		}
	}
}
