package voice

import (
	"context"
	"fmt"
	"os"
	"syscall"
	"time"

	"github.com/sidecar/sidecar/sdk/wire"
)

const (
	// stallLimit is how long a recorder may deliver nothing, not even silence.
	stallLimit = 5 * time.Second
	// flushGrace lets a recorder that was told to stop hand over what it holds.
	flushGrace = 200 * time.Millisecond
)

// record takes the end of ctx for the user's key.
func (v *voice) record(ctx context.Context, path string, listening func()) error {
	recorders, err := v.recorders()
	if err != nil {
		return err
	}
	var causes []error
	for _, recorder := range recorders {
		t := v.newTake()
		err := v.capture(ctx, v.withDevice(ctx, recorder), t, listening)
		switch {
		case t.gaveUp:
			return t.meter.silent(fmt.Sprintf(" in %g seconds", v.WaitSeconds))
		case err == nil || ctx.Err() != nil || t.meter.heard: // what was said before a microphone failed is worth having
			return os.WriteFile(path, encodeWAV(speechRate, t.pcm[:len(t.pcm)&^1]), 0o600)
		}
		if causes = append(causes, err); len(t.pcm) > 0 {
			break // the user has been told to speak, so a second start would drop words
		}
	}
	return deviceFailure(wire.NoMicrophone, "microphone", "recorder", causes)
}

func (v *voice) capture(ctx context.Context, recorder command, t *take, listening func()) error {
	p, err := v.start(ctx, recorder, nil, t)
	if err != nil {
		return err
	}
	stall, announced := time.NewTimer(stallLimit), false
	defer stall.Stop()
	exited, stalled := false, false
	for running := true; running; {
		running = false
		select {
		case <-t.arrived:
			running = true
			stall.Reset(stallLimit)
			if !announced {
				announced = true
				listening()
			}
		case <-t.complete:
		case <-ctx.Done():
		case <-p.Exited:
			exited = true
		case <-stall.C:
			stalled = true
		}
	}
	p.end(syscall.SIGINT, flushGrace)
	if !announced && len(t.pcm) > 0 {
		listening()
	}
	switch {
	case t.over:
	case stalled:
		return fmt.Errorf("%s delivered nothing for %s", p.name, stallLimit)
	case exited && (p.Code != 0 || len(t.pcm) == 0):
		return p.failed()
	}
	return nil
}

// take collects one recording. Its time is that of the audio, not of the clock.
// Only the channels may be used while a recorder writes to it.
type take struct {
	pcm          []byte
	meter        meter
	over, gaveUp bool

	maxFrames, silenceFrames, waitFrames int
	arrived, complete                    chan struct{}
}

func (v *voice) newTake() *take {
	return &take{
		meter: meter{level: v.SpeechLevel}, arrived: make(chan struct{}, 1), complete: make(chan struct{}),
		maxFrames: frames(v.MaxSeconds), silenceFrames: frames(v.SilenceSeconds), waitFrames: frames(v.WaitSeconds),
	}
}

func (t *take) Write(data []byte) (int, error) {
	if t.over {
		return len(data), nil
	}
	t.pcm = append(t.pcm, data...)
	select {
	case t.arrived <- struct{}{}:
	default:
	}
	for m := &t.meter; !t.over && m.next(t.pcm); {
		t.gaveUp = !m.heard && m.quiet > 0 && t.waitFrames > 0 && m.frames >= t.waitFrames
		t.over = t.gaveUp || m.frames >= t.maxFrames || m.heard && t.silenceFrames > 0 && m.quiet >= t.silenceFrames
	}
	if t.over {
		t.pcm = t.pcm[:t.meter.frames*frameBytes]
		close(t.complete)
	}
	return len(data), nil
}
