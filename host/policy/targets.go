package policy

import (
	"os"
	"path/filepath"
	"strings"
)

// Vague reports whether part of the target is only known when the call runs.
func (e Effect) Vague() bool { return e.vague }

// Paths returns what a local path target names now: the matches of its wildcards or, if those
// would be more than most or cannot be told, the folder that they all lie in.
func (e Effect) Paths(most int) []string {
	target := filepath.ToSlash(e.Target)
	fixed := fixedPart(target)
	whole := []string{filepath.FromSlash(fixed)}
	if fixed == target || strings.Contains(target, everything) {
		return whole
	}
	paths := whole
	for pattern := range strings.SplitSeq(strings.Trim(target[len(fixed):], "/"), "/") {
		var matches []string
		for _, dir := range paths {
			matches = append(matches, matchesIn(dir, pattern)...)
		}
		if paths = matches; len(paths) > most {
			return whole
		}
	}
	if paths = append(paths, e.Target); e.Kind == Write { // the name may be meant as it stands
		for i, path := range paths {
			if real, err := filepath.EvalSymlinks(path); err == nil {
				paths[i] = real
			}
		}
	}
	return paths
}

// matchesIn leaves hidden names to patterns that start with a dot, as shells do.
func matchesIn(dir, pattern string) (paths []string) {
	if !hasWildcard(pattern) {
		return []string{filepath.Join(dir, pattern)}
	}
	entries, _ := os.ReadDir(dir) // what cannot be listed matches nothing
	for _, entry := range entries {
		name := entry.Name()
		matched, err := filepath.Match(strings.ReplaceAll(pattern, "[!", "[^"), name)
		if (matched || err != nil) && (name[0] != '.' || pattern[0] == '.') {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}
