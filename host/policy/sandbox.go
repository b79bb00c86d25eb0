package policy

import (
	"path/filepath"
	"strings"
)

// This file lends the sandbox what the policy knows.

// StartupFiles lists the files and folders in the home whose content runs
// later, outside any sandbox. They need not exist.
func StartupFiles(s Scope) []string {
	p := newPlaces(s)
	return p.fromHome(strings.Fields(strings.ReplaceAll(startupFiles, "/*", "") + " .gitconfig .config/git"))
}

// IsTemp reports whether a resolved path is scratch space, where writing never asks.
func IsTemp(name string, s Scope) bool { return newPlaces(s).inTemp(filepath.ToSlash(name)) }

// InjectsCode reports whether exporting a variable can make later programs load code.
func InjectsCode(name, value string) bool {
	return among(name, lastingVariables) || loadsCode(name, value)
}
