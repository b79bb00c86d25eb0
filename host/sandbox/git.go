package sandbox

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// A confined command must write to the git folder, so it can leave a hook or a
// setting there that the next unconfined git would run. That cannot be
// prevented, but the user can be told.

// GitSettings holds a digest of each file that can make git run a program.
type GitSettings map[string]string

// everydayConfig begins the lines that `git init` and tracking a branch write.
var everydayConfig = []string{
	"repositoryformatversion =", "filemode =", "bare =", "logallrefupdates =", "ignorecase =", "symlinks =", "merge = refs/",
}

// Settings reads the repository's hooks and config.
func (r Repository) Settings() GitSettings {
	settings := GitSettings{}
	add := func(path, content string) {
		if content != "" {
			settings[path] = digest(content)
		}
	}
	if r.Root != "" && r.Dir != filepath.Join(r.Root, ".git") {
		add(filepath.Join(r.Root, ".git"), "points to "+r.Dir+readSmall(filepath.Join(r.Root, ".git")))
	}
	if r.Dir == "" {
		return settings
	}
	hookFolders := []string{filepath.Join(r.Common, "hooks")}
	for _, path := range []string{filepath.Join(r.Common, "config"), filepath.Join(r.Dir, "config.worktree"), filepath.Join(r.Dir, "commondir")} {
		notable, hooksPath := notableConfig(readSmall(path))
		add(path, notable)
		if hooksPath != "" {
			hooks := pointee(r.Root, hooksPath)
			hookFolders = append(hookFolders, hooks, strings.TrimSuffix(hooks, "/_")) // husky's stubs run the scripts one folder up
		}
	}
	for _, folder := range slices.Compact(hookFolders) {
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			if path := filepath.Join(folder, entry.Name()); !strings.HasSuffix(path, ".sample") {
				if info, err := os.Stat(path); err == nil && !info.IsDir() {
					add(path, info.Mode().String()+readSmall(path))
				}
			}
		}
	}
	return settings
}

func notableConfig(config string) (notable, hooksPath string) {
	var kept strings.Builder
	section := ""
	for line := range strings.Lines(config) {
		line = strings.TrimSpace(line)
		key, value, _ := strings.Cut(line, "=")
		switch {
		case strings.HasPrefix(line, "[") && strings.IndexByte(line, ']') == len(line)-1:
			section = line
		case strings.HasPrefix(section, "[branch ") && key == "remote " && !strings.ContainsAny(value, ":/"):
		case line != "" && !slices.ContainsFunc(everydayConfig, func(start string) bool { return strings.HasPrefix(line, start) }):
			kept.WriteString(section + line + "\n")
		}
		if strings.EqualFold(strings.TrimSpace(key), "hooksPath") {
			hooksPath = strings.Trim(value, ` "`)
		}
	}
	return kept.String(), hooksPath
}

// gitWatch knows, by project, the settings as a confined call last found them.
type gitWatch struct {
	sync.Mutex
	projects map[string]*watchedProject
	// unstored holds, by project, the reminders that found no room on the disk.
	unstored map[string][]string
}

type watchedProject struct {
	known GitSettings
	// users counts the confined calls that may still be running. One that left a job never ends.
	users int
}

// WatchGit comes before a confined call. Call the result when nothing of the call is left.
func (s *Sandbox) WatchGit(project string, r Repository) (done func()) {
	s.git.Lock()
	defer s.git.Unlock()
	watched := s.git.projects[project]
	if watched == nil {
		if s.git.projects == nil {
			s.git.projects = map[string]*watchedProject{}
		}
		watched = &watchedProject{known: r.Settings()}
		s.git.projects[project] = watched
	}
	watched.users++
	return func() {
		s.git.Lock()
		defer s.git.Unlock()
		if watched.users--; watched.users == 0 {
			delete(s.git.projects, project)
		}
	}
}

// CheckGit returns the files that have changed under a confined call since the
// last check, and keeps them for [Sandbox.UnseenGitChanges].
func (s *Sandbox) CheckGit(project string) (changed []string) {
	s.git.Lock()
	defer s.git.Unlock()
	watched := s.git.projects[project]
	if watched == nil {
		return nil
	}
	now := FindRepository(project).Settings()
	for _, path := range slices.Sorted(maps.Keys(now)) {
		if now[path] != watched.known[path] {
			changed = append(changed, path)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(watched.known)) {
		if now[path] == "" {
			changed = append(changed, path)
		}
	}
	watched.known = now
	if changed != nil {
		s.remember(project, changed)
	}
	return changed
}
