// Package invoke is the one way to a tool. Every call, whoever makes it and
// whoever serves it, takes two phases:
//
//	prepare  validate → hooks → judge → ask → wait          (a whole batch)
//	execute  judge again → permit → record → release →
//	         checkpoint → middleware → run → record                 (one call at a time)
package invoke

import (
	"context"
	"slices"
	"time"

	"github.com/sidecar/sidecar/host/consent"
	"github.com/sidecar/sidecar/host/policy"
	"github.com/sidecar/sidecar/host/sandbox"
	"github.com/sidecar/sidecar/host/secret"
	"github.com/sidecar/sidecar/host/supervisor"
	"github.com/sidecar/sidecar/host/tool"
	"github.com/sidecar/sidecar/host/transcript"
	"github.com/sidecar/sidecar/sdk/pluginpb"
	"github.com/sidecar/sidecar/sdk/wire"
)

// Session is what the pipeline needs from the session that it works for.
type Session interface {
	Undo
	// Setting is the session as it is now; the user can change it at any moment.
	Setting(ctx context.Context) Setting
	Emit(eventType string, payload any)
	// RecordReply commits the reply that made the calls. The other two do so along the way.
	RecordReply() error
	// RecordStart commits that a call is about to run.
	RecordStart(*wire.CallRecord) error
	// RecordEnd commits a call's end, and then announces it.
	RecordEnd(End) error
}

// Setting is everything that gives a call its meaning.
type Setting struct {
	SessionID  string
	Scope      policy.Scope
	Rules      policy.Rules
	Tools      tool.Set
	ScratchDir string
	Remote     *Remote // nil for this machine
	Caches     sandbox.Caches
}

// End is what a finished call leaves behind.
type End struct {
	Record  *wire.CallRecord
	Message *transcript.Message  // nil for a nested call, which the model never sees
	Shell   *pluginpb.ShellState // nil if the shell did not move
	Event   wire.CallEnd
}

// Pipeline serves one turn.
type Pipeline struct {
	Session    Session
	Desk       *consent.Desk
	Interrupts *Interrupts
	Plugins    *supervisor.Supervisor
	Secrets    *secret.Set
	Sandbox    *sandbox.Sandbox
	// SubagentID marks the cards and records of a subagent.
	SubagentID string
	// Batch asks about all calls of a reply before any of them runs.
	Batch bool
	// Unattended denies what would ask.
	Unattended     bool
	RequestTimeout time.Duration
}

// Run gives each call exactly one result, in order. It fails only when a
// record cannot be written, and then runs nothing more.
func (p *Pipeline) Run(requested []transcript.Call) error {
	calls := make([]*call, len(requested))
	for i, each := range requested {
		calls[i] = &call{Call: each}
	}
	size := 1
	if p.Batch {
		size = max(1, len(calls))
	}
	for group := range slices.Chunk(calls, size) {
		b := &batch{Pipeline: p, ctx: p.Interrupts.SinceStart(), calls: group}
		if err := b.run(); err != nil {
			return err
		}
	}
	return nil
}
