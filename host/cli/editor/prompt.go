package editor

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"

	"github.com/coder/acp-go-sdk"

	"github.com/sidecar/sidecar/host/cli/chat"
	"github.com/sidecar/sidecar/sdk/client"
	"github.com/sidecar/sidecar/sdk/wire"
)

// prompt returns when the turn is over. The end of ctx stops the turn, not the wait.
func (s *session) prompt(ctx context.Context, blocks []acp.ContentBlock) (acp.StopReason, error) {
	var input content
	defer input.removePictures()
	if err := input.read(blocks); err != nil {
		return "", err
	}
	l, err := s.connected()
	if err != nil {
		return "", err
	}
	if len(blocks) > 0 && blocks[0].Text != nil && chat.IsSlashCommand(input.Text) {
		input.Text, err = s.runSlashCommand(ctx, l, input.Text)
		if ctx.Err() == nil && (err != nil || input.Text == "") {
			return acp.StopReasonEndTurn, err
		}
	}
	if ctx.Err() != nil {
		return acp.StopReasonCancelled, nil
	}
	admission, ended, err := s.submit(l, input.SubmitParams)
	if err != nil {
		return "", err
	}
	input.removePictures() // The host has copied them.
	defer context.AfterFunc(ctx, func() { l.stop(admission) })()

	var end wire.TurnEnd
	select {
	case end = <-ended:
	case <-l.ended:
		if end, err = s.abandon(admission, ended); err != nil {
			return "", err
		}
	}
	switch {
	case ctx.Err() != nil || end.Status == wire.TurnInterrupted:
		return acp.StopReasonCancelled, nil
	case end.Status == wire.TurnError:
		return "", errors.New(cmp.Or(end.FailureReason, end.Text))
	}
	return acp.StopReasonEndTurn, nil
}

// submit holds back the events until it knows which turn to wait for.
func (s *session) submit(l *link, input wire.SubmitParams) (admission string, ended chan wire.TurnEnd, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.answerInWords(input.Text) {
		admission = s.turn.admission
	} else {
		input.SessionRef, input.InputID = l.ref, s.inputPrefix+rand.Text()
		receipt, err := send(l, wire.PromptSubmit, input)
		if err != nil {
			return "", nil, err
		}
		admission = receipt.AdmissionID
	}
	ended = make(chan wire.TurnEnd, 1)
	s.waiting[admission] = ended
	return admission, ended, nil
}

// abandon says what became of a prompt whose link has ended.
func (s *session) abandon(admission string, ended chan wire.TurnEnd) (wire.TurnEnd, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.waiting, admission)
	switch {
	case len(ended) > 0:
		return <-ended, nil
	case s.closed:
		return wire.TurnEnd{Status: wire.TurnInterrupted}, nil
	}
	return wire.TurnEnd{}, client.ErrClosed
}

// runSlashCommand returns the prompt that the command gives, if any.
func (s *session) runSlashCommand(ctx context.Context, l *link, line string) (string, error) {
	defer context.AfterFunc(ctx, func() { l.interrupt(nil) })() // /compress waits for the model
	result, err := send(l, wire.SlashExec, wire.SlashParams{SessionRef: l.ref, Command: line})
	s.mu.Lock()
	defer s.mu.Unlock()
	s.note(cmp.Or(result.Output, result.Display))
	return result.Message, err
}
