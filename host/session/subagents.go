package session

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/sidecar/sidecar/host/store"
	"github.com/sidecar/sidecar/host/transcript"
	"github.com/sidecar/sidecar/sdk/wire"
)

const (
	maxTraceEntries = 50
	maxSummaryBytes = 16 << 10
)

// subagents are the host's tasks that have not ended.
type subagents struct {
	paused atomic.Bool
	active sync.Map // id → *task
}

// task follows one subagent, and reports on it to the root session's viewers.
type task struct {
	id    string
	root  *Session
	ended chan wire.TurnEnd

	mu    sync.Mutex
	state wire.SubagentEvent
	trace []toolTrace
}

func (s *Session) newTask(goal string, index, count int) *task {
	t := &task{id: newID(), root: s.root(), ended: make(chan wire.TurnEnd, 1), trace: []toolTrace{}}
	t.state = wire.SubagentEvent{TaskIndex: index, TaskCount: count, Subagent: wire.Subagent{
		SubagentID: t.id, ParentID: s.subagentID(), Depth: 1, Goal: s.manager.Secrets.Show(goal), Model: s.Info().Model, StartedAt: store.Now(), Status: "queued",
	}}
	if s.task != nil {
		t.state.Depth += s.task.view().Depth
	}
	s.manager.subagents.active.Store(t.id, t)
	t.root.Emit(wire.SubagentRequested.Type, t.state)
	return t
}

func (t *task) view() wire.Subagent {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.state.Subagent
}

// observe hears each event of the subagent's own session.
func (t *task) observe(eventType string, payload any) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch payload := payload.(type) {
	case wire.TurnStart:
		t.state.Status, t.state.StartedAt = "running", store.Now()
		t.root.Emit(wire.SubagentStart.Type, t.state)
	case wire.Interim:
		event := t.state
		event.Text = payload.Text
		t.root.Emit(wire.SubagentProgress.Type, event)
	case wire.CallStart:
		t.state.ToolCount++
		event := t.state
		event.ToolName, event.ToolPreview = payload.Name, payload.Context
		t.root.Emit(wire.SubagentTool.Type, event)
	case wire.CallEnd:
		if len(t.trace) < maxTraceEntries {
			t.trace = append(t.trace, toolTrace{payload.Name, map[bool]string{false: "ok", true: "error"}[payload.IsError]})
		}
	case wire.Status:
		t.root.Emit(eventType, payload)
	case wire.TurnEnd:
		t.ended <- payload
	}
}

func (t *task) finish(end wire.TurnEnd, err error) taskResult {
	t.mu.Lock()
	defer t.mu.Unlock()
	usage := cmp.Or(end.Usage, &wire.Usage{})
	result := taskResult{
		Index: t.state.TaskIndex, Status: completed, Summary: transcript.Clip(end.Text, maxSummaryBytes), APICalls: usage.Calls, Model: t.state.Model,
		Duration: store.Now() - t.state.StartedAt, Tokens: map[string]int{"input": usage.Input, "output": usage.Output}, ToolTrace: t.trace,
	}
	switch {
	case err != nil:
		result.Status, result.Error = failed, err.Error()
	case end.Status == wire.TurnError:
		result.Status, result.Summary, result.Error = failed, "", end.FailureReason
	case end.Status == wire.TurnInterrupted:
		result.Status = interrupted
	}
	result.ExitReason = result.Status

	event := t.state
	event.Status, event.Summary, event.DurationSeconds = result.Status, cmp.Or(result.Error, result.Summary), result.Duration
	event.InputTokens, event.OutputTokens, event.APICalls = usage.Input, usage.Output, usage.Calls
	t.root.manager.subagents.active.Delete(t.id)
	t.root.Emit(wire.SubagentComplete.Type, event)
	return result
}

// running lists a root session's subagents, or with nil everyone's, oldest first.
func (a *subagents) running(root *Session) []wire.Subagent {
	list := []wire.Subagent{}
	for _, value := range a.active.Range {
		if t := value.(*task); root == nil || t.root == root {
			list = append(list, t.view())
		}
	}
	slices.SortFunc(list, func(a, b wire.Subagent) int { return cmp.Compare(a.StartedAt, b.StartedAt) })
	return list
}

// PauseDelegation gates new subagents in every session.
func (m *Manager) PauseDelegation(p wire.PauseParams) (wire.Paused, error) {
	paused := p.Paused == nil || *p.Paused
	m.subagents.paused.Store(paused)
	return wire.Paused{Paused: paused}, nil
}

func (m *Manager) Delegation(wire.AnySession) (wire.Delegation, error) {
	limits := m.Config.Delegation
	return wire.Delegation{
		Paused: m.subagents.paused.Load(), Active: m.subagents.running(nil), MaxSpawnDepth: limits.MaxDepth, MaxConcurrentChildren: limits.MaxChildren,
	}, nil
}

func (s *Session) Subagents(wire.SessionRef) (wire.Subagents, error) {
	return wire.Subagents{Subagents: s.manager.subagents.running(s), Delegations: []wire.None{}}, nil
}

// root is the session whose viewers, rights and jobs a subagent shares; for any other, itself.
func (s *Session) root() *Session {
	if s.task != nil {
		return s.task.root
	}
	return s
}

func (s *Session) subagentID() string {
	if s.task != nil {
		return s.ID
	}
	return ""
}
