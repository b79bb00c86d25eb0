package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/sidecar/sidecar/host/agent"
	"github.com/sidecar/sidecar/host/invoke"
	"github.com/sidecar/sidecar/host/prose"
	"github.com/sidecar/sidecar/host/store"
	"github.com/sidecar/sidecar/host/transcript"
	"github.com/sidecar/sidecar/sdk/wire"
)

// storageRetry is how long queued inputs wait after the database refused to start one.
const storageRetry = 2 * time.Second

const notReached = `{"status":"blocked","reason":"storage_unavailable","error":"This call did not run: sidecar could not write to its database, and ended the turn."}`

// turn is the running of one input.
type turn struct {
	input      store.Input
	interrupts *invoke.Interrupts
	relayed    bool
	runEnded   atomic.Bool // the remote gateway has said that a relayed turn is over

	// Guarded by the session's mu.
	partial   strings.Builder         // the reply so far
	redirect  context.CancelCauseFunc // cuts the current step's reply short; nil before the first
	prose     prose.Reader
	proseRead bool // prose has seen all of partial
	muted     bool // the rest of the turn is not spoken
	// concluded is set once the model will not be asked again. Guarded by writeMu.
	concluded bool
}

// advance starts the next input if its time has come. It needs writeMu.
func (s *Session) advance() {
	if s.turn != nil || len(s.queue) == 0 || !isQueued(s.queue[0]) || s.waitsForKey(s.queue[0]) {
		s.shrink()
		return
	}
	next := s.queue[0]
	if err := s.commitAndStart(s.change(), &next); errors.Is(err, store.ErrUnavailable) {
		time.AfterFunc(storageRetry, func() {
			s.writeMu.Lock()
			defer s.writeMu.Unlock()
			s.advance()
		})
	}
}

// commitAndStart adds the start of in's turn to a change. It needs writeMu.
func (s *Session) commitAndStart(c *change, in *store.Input) error {
	if err := s.loadHistory(); err != nil {
		return err
	}
	s.manager.environ.Hurry()
	release, err := s.manager.activity.hold(true)
	if err != nil {
		return err
	}
	t := &turn{interrupts: invoke.NewInterrupts(s.life), relayed: s.row.State.Relay && in.Body.Tool == ""}
	t.concluded = t.relayed || in.Body.Tool != ""
	c.row.Generation++
	message := transcript.Message{Role: transcript.User, Content: in.Body.Text, Context: in.Body.Context, Images: in.Body.Images}
	if in.Body.Tool != "" {
		message.Calls = []transcript.Call{{ID: "user_" + in.ID[:16], Name: in.Body.Tool, Arguments: readable(in.Body.Args)}}
	}
	s.deliverNotes(c)
	c.add(message)
	c.write(func(tx *store.Tx) error {
		t.input = *in
		t.input.Status, t.input.Generation = store.Started, c.row.Generation
		return tx.SaveInput(t.input)
	})
	c.then(func() {
		s.turn, s.queue[0] = t, t.input
		s.emit(wire.MessageStart.Type, wire.TurnStart{Input: wire.TurnInput{Text: in.Body.Text, SubmissionID: in.InputID}, TurnID: in.ID})
		s.announceState()
	})
	if c.row.Title == "" && in.Body.Tool == "" {
		s.setTitle(c, titleOf(s.manager.Secrets.Mask(in.Body.Text)))
	}
	if err := s.commit(c); err != nil {
		t.interrupts.Close()
		release()
		return err
	}
	s.keepCheckpointsWarm()
	go func() {
		defer release()
		defer t.interrupts.Close()
		s.finish(t, s.run(t, message.Calls))
	}()
	return nil
}

// run does the turn's work: the user's own calls if there are any, and otherwise the model's loop.
func (s *Session) run(t *turn, userCalls []transcript.Call) (outcome agent.Outcome) {
	defer func() {
		if cause := recover(); cause != nil { // one turn's fault must not end the other sessions
			s.manager.Log.Error("panic in a turn", "cause", cause, "stack", string(debug.Stack()))
			outcome = agent.Outcome{Err: fmt.Errorf("a fault in sidecar ended the turn (%v); %s has the details", cause, s.manager.Home.Log())}
		}
	}()
	if t.relayed {
		return s.relayTurn(t)
	}
	s.mirror.Store(nil)
	m, ctx := s.manager, t.interrupts.SinceStart()
	m.plugins.Discovered(ctx)
	pipeline := &invoke.Pipeline{
		Session: callHost{s}, Desk: s.desk, Interrupts: t.interrupts, Plugins: m.plugins, Secrets: m.Secrets, Sandbox: m.sandbox,
		SubagentID: s.subagentID(), Batch: s.options.Batch, Unattended: t.input.Body.Unattended,
		RequestTimeout: m.requestTimeout(),
	}
	if userCalls != nil {
		return agent.Outcome{Err: pipeline.Run(userCalls)}
	}
	loop := agent.Agent{
		Conversation: conversation{s}, Pipeline: pipeline, Budget: s.current().State.Budget,
		SystemPrompt: s.options.SystemPrompt, MaxSteps: cmp.Or(s.options.MaxSteps, m.Config.Agent.MaxSteps),
	}
	if outcome = loop.Run(ctx); s.task != nil && errors.Is(outcome.Err, agent.ErrStepLimit) {
		outcome.Err = fmt.Errorf("the subagent reached its limit of %d steps, and may have done part of the task; give it a smaller one, or raise delegation.max_steps", loop.MaxSteps)
	}
	return outcome
}

// finish stores how the turn ended, announces it, and goes on with the queue.
func (s *Session) finish(t *turn, outcome agent.Outcome) {
	s.writeMu.Lock()
	defer s.writeMu.Unlock()
	c := s.change()
	c.row.Revision++
	if t.runEnded.Load() {
		c.row.State.StrayRun = ""
	}
	if errors.Is(outcome.Err, store.ErrUnavailable) && !t.relayed { // a batch ends at the first call that cannot be recorded
		for _, call := range transcript.Unanswered(slices.Concat(s.history, c.messages)) {
			c.add(transcript.Result(call, notReached))
		}
	}
	in := t.input
	end := wire.TurnEnd{AdmissionID: in.ID, Status: wire.TurnComplete, Outcome: completed, Warning: outcome.Warning}
	if outcome.Reply != nil {
		c.addReply(*outcome.Reply, outcome.Budget)
		end.Text = outcome.Reply.Message.Content
	}
	if slices.ContainsFunc(c.row.State.Notes, isSteering) {
		s.deliverNotes(c) // what the user said stays in the transcript, though unanswered
	}
	in.Status, in.Outcome = store.Terminal, completed
	answered := outcome.Reply != nil && outcome.Err == nil
	if t.interrupts.SinceStart().Err() != nil && !answered {
		end.Status, end.Outcome, in.Outcome = wire.TurnInterrupted, cancelled, interrupted
	} else if outcome.Err != nil {
		s.fail(&end, outcome.Err)
		in.Outcome = failed
	}
	in.Result = end.Text
	announce := func() {
		end.Content, end.Usage = end.Text, s.usage()
		s.speakReply("", true)
		s.emit(wire.MessageComplete.Type, end)
		s.turn = nil
		s.dequeue(in.ID)
		s.announceState()
	}
	c.write(func(tx *store.Tx) error { return tx.SaveInput(in) })
	c.then(announce)
	if err := s.commitFact(c); err != nil {
		s.fail(&end, err)
		s.mu.Lock()
		announce()
		s.mu.Unlock()
	}
	s.advance()
}

func (s *Session) fail(end *wire.TurnEnd, cause error) {
	reason := s.manager.Secrets.Mask(cause.Error())
	if errors.Is(cause, store.ErrUnavailable) {
		reason = string(wire.StorageUnavailable) + ": " + s.manager.Home.WithSpaceHint(errors.New(reason)).Error()
	}
	s.manager.Log.Warn("turn failed", "session", s.ID, "error", reason)
	end.Status, end.Outcome, end.Text, end.FailureReason = wire.TurnError, failed, reason, reason
}

// Interrupt stops the running turn, a recording and speech. When it returns, the turn's open requests have been withdrawn.
func (s *Session) Interrupt(p wire.InterruptParams) (wire.Handle, error) {
	s.mu.Lock()
	if generation := p.ExecutionGeneration; generation != nil && *generation != s.row.Generation {
		defer s.mu.Unlock()
		return wire.Handle{}, wire.Refuse(wire.StaleGeneration, "the session is at generation %d, not %d", s.row.Generation, *generation)
	}
	if s.turn != nil {
		s.turn.interrupts.Raise()
	}
	if s.stopCompress != nil {
		s.stopCompress()
	}
	s.cutVoice(true, true)
	handle := s.handle()
	s.mu.Unlock()
	s.desk.WithdrawStopped()
	return handle, nil
}

func (s *Session) running() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.turn != nil
}

// unattended reports whether the running turn has nobody to ask.
func (s *Session) unattended() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.turn.input.Body.Unattended
}
