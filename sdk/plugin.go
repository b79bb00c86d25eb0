// Package sdk turns Go functions into tools that the sidecar host can call.
//
// A plugin is a program whose main function builds a [Plugin], gives it tools
// with [Add] and calls [Plugin.Serve]. The host judges every call and asks the
// user where needed; a tool's Run is reached only after that.
//
// A plugin may start other programs with os/exec. The host ends them, however
// they detach, when the plugin stops or crashes and when the host itself dies.
package sdk

import (
	"context"
	"sync"

	"github.com/hashicorp/go-hclog"

	"github.com/sidecar/sidecar/sdk/pluginpb"
)

// Plugin is a set of tools served by one process. Only Name is required. Its
// functions are called concurrently for different sessions.
type Plugin struct {
	// Name is also the name of the plugin's toolset.
	Name string

	// Hook sees every call of every tool once, before it is judged. It may
	// change call.Args. An error vetoes the call, and the model reads it.
	Hook func(ctx context.Context, call *Call) error

	// Middleware surrounds the execution of every permitted call. next runs the
	// call and works once.
	Middleware func(ctx context.Context, call *Call, next func() (*Result, error)) (*Result, error)

	// EndSession is called when a session is deleted. See also [PerSession].
	EndSession func(sessionID string)

	// Jobs lists a session's background jobs, or all of them for an empty id.
	Jobs func(sessionID string) []*Job

	// Unavailable says why the tools cannot work in a project with this PATH, and
	// how to mend that; they are then not offered. It is empty if they can. Only
	// built-in plugins are asked, in the host's process and often: start nothing.
	Unavailable func(project, path, settingsJSON string) string

	// Locate serves remote sessions. The host asks only its own terminal plugin.
	Locate func(ctx context.Context, machine *Remote) *pluginpb.Place

	// Start is called once when the process begins to serve. The handshake waits
	// for it, so leave slow work to a goroutine.
	Start func()

	// Stop is called once before the process exits, also after the host died.
	Stop func()

	tools     []*tool
	states    []sessionState
	endedOnce sync.Once
	ended     chan *Job
}

// Job is work that goes on after the call that started it has returned.
type Job = pluginpb.Job

// JobEnded tells the host that a job is over. It never blocks: a notice that
// finds the queue full is dropped, and [Plugin.Jobs] still tells the truth.
func (p *Plugin) JobEnded(job *Job) {
	select {
	case p.endedJobs() <- job:
	default:
	}
}

func (p *Plugin) endedJobs() chan *Job {
	p.endedOnce.Do(func() { p.ended = make(chan *Job, 256) })
	return p.ended
}

// Manifest describes the plugin to the host. It panics if a tool's argument
// type cannot be described, which is a mistake in the program.
func (p *Plugin) Manifest() *pluginpb.Manifest {
	manifest := &pluginpb.Manifest{Name: p.Name, HasHook: p.Hook != nil, HasMiddleware: p.Middleware != nil}
	for _, t := range p.tools {
		if !t.hidden {
			manifest.Tools = append(manifest.Tools, t.declare())
		}
	}
	return manifest
}

// Log returns a logger whose lines are merged into the host's log.
func Log() hclog.Logger { return logger }

// Made before go-plugin replaces os.Stderr; the host filters by level.
var logger = hclog.New(&hclog.LoggerOptions{Level: hclog.Debug, JSONFormat: true})
