package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// reminder lists a project's changed git settings. It is a file, so that it outlasts the host and holds for every session.
func (s *Sandbox) reminder(project string) string {
	return filepath.Join(s.home, "git-changes", digest(project)[:32])
}

// remember adds to the reminder. The command that made the change may also have filled the disk.
func (s *Sandbox) remember(project string, changed []string) {
	all, path := s.unseen(project, changed), s.reminder(project)
	_ = os.MkdirAll(filepath.Dir(path), 0o700) // the write then fails
	if os.WriteFile(path+".new", []byte(strings.Join(all, "\x00")), 0o600) == nil && os.Rename(path+".new", path) == nil {
		return
	}
	if s.git.unstored == nil {
		s.git.unstored = map[string][]string{}
	}
	s.git.unstored[project] = all
}

func (s *Sandbox) unseen(project string, more []string) []string {
	stored := strings.FieldsFunc(readSmall(s.reminder(project)), func(r rune) bool { return r == 0 })
	all := slices.Concat(stored, s.git.unstored[project], more)
	slices.Sort(all)
	return slices.Compact(all)
}

// UnseenGitChanges lists the changed files that git has not yet run unconfined with.
func (s *Sandbox) UnseenGitChanges(project string) []string {
	s.git.Lock()
	defer s.git.Unlock()
	return s.unseen(project, nil)
}

// ForgetGitChanges is for when the user has gone ahead, knowing of them.
func (s *Sandbox) ForgetGitChanges(project string) {
	s.git.Lock()
	defer s.git.Unlock()
	delete(s.git.unstored, project)
	_ = os.Remove(s.reminder(project))
}
