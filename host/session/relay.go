package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sidecar/sidecar/host/agent"
	"github.com/sidecar/sidecar/host/invoke"
	"github.com/sidecar/sidecar/host/model"
	"github.com/sidecar/sidecar/host/policy"
	"github.com/sidecar/sidecar/host/relay"
	"github.com/sidecar/sidecar/host/transcript"
	"github.com/sidecar/sidecar/sdk/wire"
)

const (
	// stopPatience is how long an interrupted turn waits for the remote to say that the run is over.
	stopPatience = 2 * time.Second
	// strayPatience is how long the host goes on trying to stop a run that it has lost.
	strayPatience = 10 * time.Minute
	// rememberAfter spares a quick run the commit that lets the next host stop it.
	rememberAfter = 20 * time.Millisecond

	stayLocal = "/relay off keeps this session on this machine"
)

func needsRemoteFiles(what string) error {
	return fmt.Errorf("%s, because this session's files are on the remote gateway; %s", what, stayLocal)
}

func (m *Manager) relayGateway() relay.Gateway {
	return relay.Gateway{URL: m.Config.Relay.URL, Key: m.Env.Get(m.Config.Relay.APIKeyEnv)}
}

// cannotRelay refuses what would promise a limit that the remote does not keep.
func (s *Session) cannotRelay() error {
	switch settings := s.manager.Config.Relay; {
	case settings.URL == "":
		return errors.New("this session is relayed, and sidecar.toml has no relay.url; set it again, or " + stayLocal)
	case settings.APIKeyEnv != "" && s.manager.relayGateway().Key == "":
		return fmt.Errorf("%s, which relay.api_key_env names, is not set; put it in .env in sidecar's home and use /reload", settings.APIKeyEnv)
	case mode(s.current().State) == string(policy.ModeReadOnly):
		return errors.New("a remote gateway cannot be held to read-only; choose another mode, or " + stayLocal)
	case mode(s.current().State) == string(policy.ModeAsk):
		return errors.New("a remote gateway cannot be made to ask about every call from here; set that mode there and risk here, or " + stayLocal)
	case s.options.Toolsets != nil || len(s.app.Load().declared) > 0 || s.options.Remote != "":
		return errors.New("a remote gateway has its own tools and folder; create the session with local: true, or " + stayLocal)
	}
	return nil
}

// relayTurn has the remote gateway do the turn's work.
func (s *Session) relayTurn(t *turn) agent.Outcome {
	ctx := t.interrupts.SinceStart()
	if err := s.cannotRelay(); err != nil {
		return agent.Outcome{Err: err}
	}
	run, err := s.startRun(ctx)
	if err != nil {
		return agent.Outcome{Err: err}
	}
	remembering := time.AfterFunc(rememberAfter, func() { s.rememberRun(t, run.ID) })
	defer remembering.Stop()

	following, leave := context.WithCancelCause(context.WithoutCancel(ctx))
	defer leave(nil)
	defer context.AfterFunc(ctx, func() {
		time.AfterFunc(stopPatience, func() { leave(nil) })
		_ = run.Stop(following) // if it is not heard, no final event comes
	})()
	cards := s.newMirror(ctx, run, leave)
	defer cards.close()
	copier := &runCopier{Session: s, cards: cards}
	final, err := run.Follow(following, copier.take)

	outcome := agent.Outcome{Reply: &model.Reply{Usage: model.Usage(final.Usage)}, Budget: s.current().State.Budget}
	if err != nil {
		s.rememberRun(t, run.ID)
		go s.stopStray(run)
		err = fmt.Errorf("%w. What it had begun may have happened, and nothing was sent again", err)
		if ctx.Err() != nil {
			outcome.Warning = "The remote gateway has not confirmed the stop, so its run may still be going. sidecar goes on trying to stop it."
		}
		cards.outliveRun(err)
	} else {
		t.runEnded.Store(true)
	}
	text, unstored := copier.end(final)
	if outcome.Reply.Message.Content = text; final.Type == relay.Failed {
		err = errors.New("on the remote gateway: " + s.manager.Secrets.Show(transcript.Clip(cmp.Or(final.Failure(), "the run failed"), 2000)))
	} else if final.Type == relay.Cancelled {
		t.interrupts.Raise() // someone there may have stopped it
		err = context.Canceled
	}
	outcome.Err = cmp.Or(err, unstored)
	return outcome
}

// startRun does not give the request up for an interrupt, since only its answer says which run to stop.
func (s *Session) startRun(ctx context.Context) (relay.Run, error) {
	gateway, state := s.manager.relayGateway(), s.current().State
	if state.StrayRun != "" { // it would hold up the remote session's queue
		bounded, cancel := context.WithTimeout(ctx, stopPatience)
		err := relay.Run{Gateway: gateway, ID: state.StrayRun}.Stop(bounded)
		if cancel(); err != nil {
			return relay.Run{}, fmt.Errorf("the prompt was not sent, since the last run could not be stopped: %w", err)
		}
	}
	request := relay.Request{
		SessionID: s.ID, Model: cmp.Or(state.Model, "default"), Instructions: s.options.ClientPrompt,
		Messages: transcript.ForModel(state.Budget.Apply(conversation{s}.History()), invoke.Unknown),
	}
	var run relay.Run
	started := make(chan error, 1)
	go func() {
		var err error
		run, err = gateway.Start(s.life, request)
		started <- err
	}()
	select {
	case err := <-started:
		return run, err
	case <-ctx.Done():
		go func() {
			if <-started == nil {
				s.stopStray(run)
			}
		}()
		return relay.Run{}, ctx.Err()
	}
}

// rememberRun stores the run's id until it is known to have ended.
func (s *Session) rememberRun(t *turn, id string) {
	s.writeMu.Lock()
	defer s.writeMu.Unlock()
	if s.turn == t && s.row.State.StrayRun != id {
		c := s.change()
		c.row.State.StrayRun = id
		_ = s.commit(c) // it has logged the error, and the turn's end will meet it too
	}
}

func (s *Session) stopStray(run relay.Run) {
	ctx, cancel := context.WithTimeout(s.life, strayPatience)
	defer cancel()
	if err := run.Stop(ctx); err != nil {
		s.manager.Log.Warn("a relayed run could not be stopped", "session", s.ID, "run", run.ID, "error", err)
	}
}

// describeRelay needs mu.
func (s *Session) describeRelay(info *wire.Info) {
	info.Relay = cmp.Or(s.manager.relayGateway().Name(), "(no relay.url)")
	info.Model, info.Sandbox, info.Tools = "relay to "+info.Relay, "none: the remote gateway has its own sandbox and rules", map[string][]string{}
}
