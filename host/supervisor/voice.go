package supervisor

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/sidecar/sidecar/internal/voiceop"
	"github.com/sidecar/sidecar/sdk/launch"
	"github.com/sidecar/sidecar/sdk/pluginpb"
)

// Act runs one of the voice plugin's actions, which call.Tool names. Ending ctx cancels it.
func (s *Supervisor) Act(ctx context.Context, call *pluginpb.Call, h launch.Handler) (outcome voiceop.Outcome, err error) {
	p := s.builtinNamed(voiceop.Plugin)
	if p == nil {
		return outcome, errors.New("the voice plugin is disabled; enable it in sidecar.toml")
	}
	l, err := p.start(ctx)
	if err != nil {
		return outcome, err
	}
	result, err := p.exchange(ctx, l, call, h, l.process.Run)
	if err != nil {
		return outcome, err
	} else if json.Unmarshal([]byte(result.Json), &outcome) != nil {
		return outcome, errors.New(result.Text)
	}
	return outcome, nil
}
