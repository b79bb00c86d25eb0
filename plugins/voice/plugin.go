// Package voice is the built-in plugin that records, transcribes, synthesizes
// and plays. Only `text_to_speech` is a tool; the rest are the host's actions.
package voice

import (
	"context"
	"errors"
	"fmt"

	"github.com/sidecar/sidecar/internal/voiceop"
	"github.com/sidecar/sidecar/plugins/internal/proctree"
	"github.com/sidecar/sidecar/sdk"
	"github.com/sidecar/sidecar/sdk/wire"
)

// voice serves one call.
type voice struct {
	voiceop.Settings
	machine
}

// New returns the plugin. It starts nothing until it is served.
func New() *sdk.Plugin {
	pool := &proctree.Pool{}
	plugin := &sdk.Plugin{Name: voiceop.Plugin, Start: pool.Warm, Stop: pool.Close, Unavailable: unavailable}
	for _, name := range []string{voiceop.Record, voiceop.Transcribe, voiceop.Synthesize, voiceop.Play, voiceop.Check} {
		sdk.Add(plugin, sdk.Tool[voiceop.Args]{Name: name, Hidden: true, Run: func(ctx context.Context, call *sdk.Call, args voiceop.Args) (any, error) {
			v := &voice{machine: newMachine(pool, call.Project, call.Env)}
			if err := call.Settings(&v.Settings); err != nil {
				return nil, err
			}
			outcome, err := v.act(ctx, call, args)
			if failed, ok := errors.AsType[*failure](err); ok {
				return voiceop.Outcome{Failure: &failed.VoiceFailure}, nil
			}
			return outcome, err
		}})
	}
	sdk.Add(plugin, speechTool(pool))
	return plugin
}

func (v *voice) act(ctx context.Context, call *sdk.Call, args voiceop.Args) (outcome voiceop.Outcome, err error) {
	switch call.Tool {
	case voiceop.Record:
		return outcome, v.record(ctx, args.Path, func() { _, _ = call.Write([]byte("listening\n")) })
	case voiceop.Transcribe:
		outcome.Text, err = v.transcribe(ctx, args.Path)
	case voiceop.Synthesize:
		err = v.synthesize(ctx, args.Text, args.Path)
	case voiceop.Play:
		err = v.play(ctx, args.Path)
	case voiceop.Check:
		outcome.Parts = &voiceop.Parts{Recorder: part(v.recorders()), Recognizer: part(v.recognizer()), Synthesizer: part(v.synthesizer()), Player: part(v.players())}
	}
	if err != nil && ctx.Err() != nil {
		err = ctx.Err() // a program that was told to stop has not failed
	}
	return outcome, err
}

func part[T fmt.Stringer](using T, missing error) voiceop.Part {
	if missing != nil {
		return voiceop.Part{Missing: missing.Error()}
	}
	return voiceop.Part{Using: using.String()}
}

// failure is an error that clients can tell from the others.
type failure struct{ wire.VoiceFailure }

func (f *failure) Error() string { return f.Text }

func fail(reason wire.Reason, format string, args ...any) error {
	return &failure{wire.VoiceFailure{Reason: reason, Text: fmt.Sprintf(format, args...)}}
}
