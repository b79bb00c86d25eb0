package session

import (
	"context"
	"slices"

	"github.com/sidecar/sidecar/host/tool"
)

// availability is which toolsets could not work when the session last looked.
type availability struct {
	path        string // the PATH at the time
	unavailable []string
}

// Tools lists what any caller in this session may use. It looks at the disk only if
// PATH has changed, or something was missing that may have been installed since.
func (s *Session) Tools() tool.Set {
	if s.options.Remote != "" { // what this machine lacks says nothing about that one
		return s.lastTools()
	}
	s.mu.Lock()
	from, project := s.shell, s.row.Project
	s.mu.Unlock()
	env := from.env
	if env == nil {
		hurried, stop := context.WithCancel(context.Background())
		stop() // a slow login shell must not delay a session or the model
		env = s.manager.environ.Build(hurried, from.client, from.exports)
	}
	if last := s.available.Load(); last == nil || last.path != env["PATH"] {
		s.available.Store(&availability{env["PATH"], s.manager.plugins.Unavailable(project, env["PATH"])})
	} else if len(last.unavailable) > 0 {
		mended := func(name string) bool { return s.manager.plugins.WhyUnavailable(name, project, last.path) == "" }
		s.available.Store(&availability{last.path, slices.DeleteFunc(slices.Clone(last.unavailable), mended)})
	}
	return s.lastTools()
}

// lastTools is Tools without a new look, for use under the lock.
func (s *Session) lastTools() tool.Set {
	tools := s.withAppTools(s.withLentTools(slices.Concat(s.manager.plugins.Tools(), s.ownTools)).In(s.options.Toolsets))
	if last := s.available.Load(); last != nil && len(last.unavailable) > 0 {
		return slices.DeleteFunc(slices.Clone(tools), func(t *tool.Tool) bool { return slices.Contains(last.unavailable, t.Toolset) })
	}
	return tools
}
