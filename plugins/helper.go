// Package plugins holds what the binary needs from the built-in plugins as a whole.
package plugins

import "github.com/sidecar/sidecar/plugins/internal/keeper"

// RunHelper never returns if this process was started as a keeper of other
// processes, such as by `sidecar __keep PROGRAM ARGS...`. Call it first in main.
func RunHelper() { keeper.TakeOver() }
