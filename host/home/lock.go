package home

import (
	"errors"
	"fmt"

	"github.com/gofrs/flock"
)

// ErrLocked means that another host is using the home.
var ErrLocked = errors.New("another sidecar host is already running")

// Lock claims the home for this process. The lock dies with the process, so a
// crash never leaves a stale one.
func (h Home) Lock() (unlock func(), err error) {
	lock := flock.New(h.Join("host.lock"))
	locked, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("locking %s: %w", h, err)
	}
	if !locked {
		return nil, fmt.Errorf("%w on %s; attach to it, stop it, or set SIDECAR_HOME to another folder", ErrLocked, h)
	}
	return func() { _ = lock.Unlock() }, nil
}
