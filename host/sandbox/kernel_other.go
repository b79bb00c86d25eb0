//go:build !linux

package sandbox

import "io/fs"

func probe() (abi int, why string) { return 0, "only Linux has a sandbox" }

// ownedByUser is never asked here, since only a sandbox has temp folders.
func ownedByUser(fs.FileInfo) bool { return false }
