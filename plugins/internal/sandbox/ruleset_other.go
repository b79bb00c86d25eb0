//go:build !linux

package sandbox

import (
	"errors"
	"os"

	"github.com/sidecar/sidecar/sdk"
)

// Ruleset refuses any limits: the host sets none where there is no Landlock.
func Ruleset(limits *sdk.Sandbox) (*os.File, error) {
	if limits == nil {
		return nil, nil
	}
	return nil, errors.New("this system has no sandbox")
}
