package supervisor

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/sidecar/sidecar/internal/voiceop"
	"github.com/sidecar/sidecar/sdk/launch"
	"github.com/sidecar/sidecar/sdk/pluginpb"
)

// builtinNamed is nil if that plugin is disabled or has been replaced by the user's own.
func (s *Supervisor) builtinNamed(name string) *Plugin {
	plugins := s.plugins()
	if i := slices.IndexFunc(plugins, func(p *Plugin) bool { return p.Name == name && p.builtin() && !p.spec.Disabled }); i >= 0 {
		return plugins[i]
	}
	return nil
}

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
