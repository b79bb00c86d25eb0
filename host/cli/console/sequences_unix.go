//go:build !windows

package console

import "os"

func enableSequences(*os.File) bool { return true }
