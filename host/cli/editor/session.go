package editor

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/coder/acp-go-sdk"

	"github.com/sidecar/sidecar/sdk/client"
	"github.com/sidecar/sidecar/sdk/wire"
)

// session shows one of the host's sessions in the editor.
type session struct {
	agent       *agent
	id          acp.SessionId
	cwd         string
	servers     []acp.McpServer
	inputPrefix string // marks the editor's own inputs

	connecting sync.Mutex // taken before mu

	// mu is held while an event is shown. What shows something needs it.
	mu      sync.Mutex
	link    *link
	closed  bool
	info    wire.Info
	turn    *turn                        // nil when idle
	waiting map[string]chan wire.TurnEnd // the prompts in flight, by admission
	calls   map[string]*call             // those that are not over
	uses    map[string]int               // of each of the model's call ids
	asking  map[string]*request          // by prompt id
}

type turn struct {
	admission  string
	generation int64
	ours       bool
	replied    bool
}

// begin shows the session as it stands, and from then on its events.
func (s *session) begin(l *link) {
	s.mu.Lock()
	defer s.mu.Unlock()
	snapshot := l.snapshot
	if l.snapshot.Messages = nil; s.info.ApprovalMode == "" {
		s.info = snapshot.Info
	}
	s.replay(snapshot)
	s.update(acp.SessionUpdate{AvailableCommandsUpdate: &acp.SessionAvailableCommandsUpdate{AvailableCommands: l.commands}})
	for _, note := range l.notes {
		s.note(note)
	}
	s.adopt(snapshot)
	go s.follow(l)
}

// adopt takes up the turn and the requests of a snapshot.
func (s *session) adopt(snapshot wire.Snapshot) {
	s.showInfo(snapshot.Info)
	s.turn = nil
	if i := slices.IndexFunc(snapshot.Pending, func(p wire.Pending) bool { return p.Status == "started" }); i >= 0 {
		running := snapshot.Pending[i]
		s.turn = &turn{running.AdmissionID, snapshot.ExecutionGeneration, strings.HasPrefix(running.InputID, s.inputPrefix), snapshot.Partial != ""}
	}
	s.say(snapshot.Partial)
	for _, card := range snapshot.Prompts {
		s.ask(card)
	}
}

func (s *session) follow(l *link) {
	defer close(l.ended)
	for {
		event, err := l.client.Next(context.Background())
		s.mu.Lock()
		if err != nil {
			s.endTurn()
			s.mu.Unlock()
			return
		}
		s.show(event)
		s.mu.Unlock()
	}
}

// connected returns the link, or a new one if the host has gone since.
func (s *session) connected() (*link, error) {
	s.connecting.Lock()
	defer s.connecting.Unlock()
	l := s.link
	if _, err := send(l, wire.GatewayPing, wire.None{}); err == nil || s.closed {
		return l, err
	}
	l.client.Close()
	<-l.ended
	l, err := s.connect(false)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	s.link = l
	s.mu.Unlock()
	s.begin(l)
	return l, nil
}

func (s *session) close() {
	s.connecting.Lock()
	defer s.connecting.Unlock()
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	s.link.client.Close()
	<-s.link.ended
}

func on[P any](event client.Event, kind wire.Event[P], handle func(P)) {
	if payload, ok := client.Payload(kind, event); ok {
		handle(payload)
	}
}

func (s *session) show(event client.Event) {
	on(event, wire.MessageStart, func(start wire.TurnStart) {
		s.turn = &turn{admission: event.AdmissionID, generation: event.ExecutionGeneration, ours: strings.HasPrefix(start.Input.SubmissionID, s.inputPrefix)}
		if !s.turn.ours {
			s.update(acp.UpdateUserMessageText(start.Input.Text))
		}
	})
	on(event, wire.MessageDelta, func(delta wire.Text) { s.reply(delta.Text) })
	on(event, wire.MessageInterim, func(interim wire.Interim) {
		if !interim.AlreadyStreamed {
			s.reply(interim.Text)
		}
	})
	on(event, wire.ReasoningDelta, func(delta wire.Text) { s.update(acp.UpdateAgentThoughtText(delta.Text)) })
	on(event, wire.MessageNote, func(note wire.Note) { s.showUser(note.Text, note.Via) })
	on(event, wire.StatusUpdate, func(status wire.Status) { s.note(status.Text) })
	on(event, wire.MessageComplete, s.complete)

	on(event, wire.ToolStart, s.startCall)
	on(event, wire.ToolOutput, func(output wire.CallOutput) { s.showOutput(s.calls[output.ToolID], output.Text) })
	on(event, wire.SubagentTool, s.showSubagent)
	on(event, wire.ToolComplete, s.endCall)

	on(event, wire.ApprovalRequest, s.ask)
	on(event, wire.ClarifyRequest, s.ask)
	on(event, wire.ApprovalSettled, s.settle)
	on(event, wire.ClarifySettled, s.settle)

	on(event, wire.SessionInfo, func(state wire.State) { s.showInfo(state.Info) })
	on(event, wire.SessionTitle, func(titled wire.Titled) {
		s.update(acp.SessionUpdate{SessionInfoUpdate: &acp.SessionSessionInfoUpdate{Title: acp.PatchSet(titled.Title)}})
	})
	on(event, wire.SessionReplayGap, func(wire.ReplayGap) { s.catchUp() })
}

func (s *session) complete(end wire.TurnEnd) {
	waiter := s.waiting[end.AdmissionID]
	if s.turn != nil && s.turn.admission == end.AdmissionID {
		if !s.turn.replied && end.Status == wire.TurnComplete {
			s.say(end.Text)
		}
		s.endTurn()
	}
	s.note(end.Warning)
	if usage := end.Usage; usage != nil && usage.ContextMax > 0 {
		s.update(acp.SessionUpdate{UsageUpdate: &acp.SessionUsageUpdate{Used: int64(usage.ContextUsed), Size: int64(usage.ContextMax)}})
	}
	if waiter != nil {
		delete(s.waiting, end.AdmissionID)
		waiter <- end
	} else {
		s.note(end.FailureReason)
	}
}

// endTurn leaves nothing in the editor that waits.
func (s *session) endTurn() {
	s.turn = nil
	for id := range s.asking {
		s.settle(wire.Settled{PromptID: id, Outcome: wire.Withdrawn})
	}
	for key, c := range s.calls {
		s.update(acp.UpdateToolCall(c.id, acp.WithUpdateStatus(acp.ToolCallStatusFailed)))
		delete(s.calls, key)
	}
}

// catchUp subscribes again after the host has dropped a viewer that read too slowly.
func (s *session) catchUp() {
	l := s.link
	snapshot, err := send(l, wire.SessionResume, wire.ResumeParams{SessionID: l.ref.SessionID, OmitMessages: true})
	if err != nil {
		l.client.Close()
		return
	}
	s.endTurn()
	s.note("The editor fell behind and missed some updates; open the session again to see them.")
	s.adopt(snapshot)
	for admission := range s.waiting {
		if !slices.ContainsFunc(snapshot.Pending, func(p wire.Pending) bool { return p.AdmissionID == admission }) {
			s.complete(l.endOf(admission))
		}
	}
}

func (s *session) showInfo(info wire.Info) {
	if info.ApprovalMode != s.info.ApprovalMode {
		s.update(acp.SessionUpdate{CurrentModeUpdate: &acp.SessionCurrentModeUpdate{CurrentModeId: acp.SessionModeId(info.ApprovalMode)}})
	}
	s.info = info
}

func (s *session) showUser(text, via string) {
	if via == "host" {
		s.note(text)
	} else {
		s.update(acp.UpdateUserMessageText(text))
	}
}

func (s *session) reply(text string) {
	if s.say(text); s.turn != nil {
		s.turn.replied = true
	}
}

func (s *session) say(text string) {
	if text != "" {
		s.update(acp.UpdateAgentMessageText(text))
	}
}

// note shows sidecar's own words, set off from the model's.
func (s *session) note(text string) {
	if text != "" {
		s.say("\n\n" + fenced(text) + "\n\n")
	}
}

// update fails only if the editor has gone, which ends the process.
func (s *session) update(update acp.SessionUpdate) {
	_ = s.agent.editor.SessionUpdate(context.Background(), acp.SessionNotification{SessionId: s.id, Update: update})
}
