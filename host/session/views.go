package session

import (
	"github.com/sidecar/sidecar/host/agent"
	"github.com/sidecar/sidecar/host/store"
	"github.com/sidecar/sidecar/host/transcript"
	"github.com/sidecar/sidecar/sdk/wire"
)

// This file puts a session into the wire's shapes. The unexported methods need mu.

// maxPendingBytes bounds each waiting input's text, which every session.info repeats.
const maxPendingBytes = 64 << 10

// Info describes the session.
func (s *Session) Info() wire.Info {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.info()
}

func (s *Session) info() wire.Info {
	info := wire.Info{
		DesktopProtocol: wire.Subprotocol, Source: s.row.Source, Title: s.row.Title, Model: s.modelName(),
		ProfileID: string(s.manager.Home), ProfileName: "default", Cwd: s.row.Project, Remote: s.options.Remote,
		ApprovalMode: mode(s.row.State), Voice: voiceMode(s.row.State), NeedsKey: s.needsKey(), Sandbox: s.manager.sandbox.Status, Tools: map[string][]string{},
	}
	for _, t := range s.lastTools() {
		info.Tools[t.Toolset] = append(info.Tools[t.Toolset], t.Name)
	}
	if s.row.State.Relay {
		s.describeRelay(&info)
	}
	return info
}

func (s *Session) announceState() {
	s.emit(wire.SessionInfo.Type, wire.State{
		Info: s.info(), StoredSessionID: s.ID, Pending: s.pending(), Running: s.turn != nil,
		Revision: s.row.Revision, ExecutionGeneration: s.row.Generation, AuthorityEpoch: s.manager.Epoch,
	})
}

func (s *Session) snapshot(subscriptionID string) wire.Snapshot {
	snapshot := wire.Snapshot{
		SessionID: s.ID, StoredSessionID: s.ID, Messages: []wire.Message{}, MessageCount: s.row.MessageCount,
		Running: s.turn != nil, AuthorityEpoch: s.manager.Epoch, ReplayEpoch: s.stream.epoch, LastSequence: s.stream.seq,
		SubscriptionID: subscriptionID, Revision: s.row.Revision, ExecutionGeneration: s.row.Generation,
		Pending: s.pending(), Prompts: append([]wire.Prompt{}, s.prompts...), Info: s.info(), Usage: s.usage(),
		VoiceState: s.voice.state(),
	}
	if s.turn != nil {
		snapshot.Partial = s.turn.partial.String()
	}
	return snapshot
}

func (s *Session) pending() []wire.Pending {
	pending := make([]wire.Pending, len(s.queue))
	for i, in := range s.queue {
		pending[i] = wire.Pending{Receipt: s.receipt(in), InputID: in.InputID, Text: transcript.Clip(in.Body.Text, maxPendingBytes)}
	}
	return pending
}

func (s *Session) handle() wire.Handle {
	state := "idle"
	if s.turn != nil {
		state = "running"
	} else if len(s.queue) > 0 && s.queue[0].Status == store.Unknown {
		state = "unknown"
	}
	return wire.Handle{
		Ref: s.ref(), InstanceID: s.manager.InstanceID, AuthorityEpoch: s.manager.Epoch,
		Revision: s.row.Revision, ExecutionGeneration: s.row.Generation, ExecutionState: state,
	}
}

func (s *Session) usage() *wire.Usage {
	used := s.row.State.Usage
	usage := &wire.Usage{Input: used.Input, Output: used.Output, Total: used.Input + used.Output, Calls: used.Calls, ContextUsed: used.Context}
	if client, err := s.model(); err == nil {
		usage.Model, usage.ContextMax = client.Name(), agent.Window(client, s.row.State.Budget)
	}
	if usage.ContextMax > 0 {
		usage.ContextPercent = min(100, 100*usage.ContextUsed/usage.ContextMax)
	}
	return usage
}

func (s *Session) ref() wire.Ref { return wire.Ref{ProfileID: string(s.manager.Home), SessionID: s.ID} }

func (s *Session) receipt(in store.Input) wire.Receipt {
	receipt := wire.Receipt{AdmissionID: in.ID, Ref: s.ref(), Sequence: in.Sequence, Status: in.Status, AuthorityEpoch: s.manager.Epoch}
	if in.Outcome != "" {
		receipt.Outcome = &in.Outcome
	}
	if in.Generation != 0 {
		receipt.ExecutionGeneration = &in.Generation
	}
	return receipt
}

func wireMessages(messages []transcript.Message) []wire.Message {
	rows := make([]wire.Message, len(messages))
	for i, m := range messages {
		rows[i] = wire.Message{RowID: m.ID, Role: m.Role, Content: m.Content, Text: m.Content, Timestamp: m.Time, ToolCallID: m.CallID, ToolName: m.ToolName, Via: m.Via}
		for _, call := range m.Calls {
			rows[i].ToolCalls = append(rows[i].ToolCalls,
				wire.ToolCall{ID: call.ID, Type: "function", Function: wire.ToolFunction{Name: call.Name, Arguments: call.Arguments}})
		}
	}
	return rows
}

// Usage counts the session's tokens so far.
func (s *Session) Usage() wire.Usage {
	s.mu.Lock()
	defer s.mu.Unlock()
	return *s.usage()
}
