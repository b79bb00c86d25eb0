//go:build !linux

package self

import "runtime/debug"

// Settle gives back the heap that an idle process has no use for.
func Settle() { debug.FreeOSMemory() }
