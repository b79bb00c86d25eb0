package api

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/sidecar/sidecar/host/transcript"
)

const (
	maxAttempts = 5
	firstWait   = 500 * time.Millisecond
	maxWait     = 2 * time.Minute
)

// Retry runs attempt until it succeeds, fails for good, or ctx ends. An attempt
// writes its text and reasoning to the Output and returns the rest of the reply.
// After an error the reply holds what the sink was shown, and no calls.
func Retry(ctx context.Context, sink Sink, attempt func(*Output) (Reply, error)) (Reply, error) {
	out := newOutput(sink)
	for n := 1; ; n++ {
		reply, err := attempt(out)
		out.Flush()
		if ctx.Err() != nil {
			err = ctx.Err()
		} else if err == nil {
			reply.Message.Role = transcript.Assistant
			reply.Message.Content, reply.Message.Reasoning = string(out.text.current), string(out.reasoning.current)
			return reply, nil
		}
		if err = pause(ctx, err, n, sink.Retrying); err != nil {
			partial := transcript.Message{Role: transcript.Assistant, Content: string(out.text.shown), Reasoning: string(out.reasoning.shown)}
			return Reply{Message: partial}, err
		}
		out.restart()
	}
}

// pause waits for the next attempt, or returns why there will be none.
func pause(ctx context.Context, err error, attempts int, notify func(string)) error {
	failure, ok := errors.AsType[*Error](err)
	if !ok || !failure.Temporary {
		return err
	}
	if attempts == maxAttempts {
		return fmt.Errorf("%w (gave up after %d attempts)", err, attempts)
	}
	wait := firstWait << (attempts - 1)
	wait -= rand.N(wait / 4)
	if failure.retryAfter != nil {
		wait = *failure.retryAfter
	}
	if wait > maxWait {
		return fmt.Errorf("%w (it asks for a wait of %s)", err, wait.Round(time.Second))
	}
	if notify != nil {
		notify(fmt.Sprintf("%s; trying again in %s (attempt %d of %d)", failure.Cause(), wait.Round(100*time.Millisecond), attempts+1, maxAttempts))
	}
	select {
	case <-time.After(wait):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
