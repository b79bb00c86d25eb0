package session

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/sidecar/sidecar/host/policy"
	"github.com/sidecar/sidecar/host/store"
	"github.com/sidecar/sidecar/sdk/wire"
)

const (
	modeRisk = string(policy.ModeRisk)
	modeYolo = string(policy.ModeYolo)
)

func mode(state store.State) string {
	if state.Yolo {
		return modeYolo
	}
	return state.Mode
}

// setMode keeps the mode under yolo, to which switching yolo off returns.
func setMode(state *store.State, mode string) {
	if state.Yolo = mode == modeYolo; !state.Yolo {
		state.Mode = mode
	}
}

// setting is something that a client can change for one session.
type setting struct {
	get func(store.State) string
	set func(state *store.State, value string) error
	// toggle is what an absent value does; nil if one is required.
	toggle func(*store.State)
}

var settings = map[string]setting{
	"yolo":           onOff(func(state *store.State) *bool { return &state.Yolo }),
	"approval_mode":  oneOf(mode, setMode, string(policy.ModeReadOnly), string(policy.ModeAsk), modeRisk, modeYolo),
	"relay":          onOff(func(state *store.State) *bool { return &state.Relay }),
	"show_reasoning": onOff(func(state *store.State) *bool { return &state.ShowReasoning }),
	"busy": oneOf(func(state store.State) string { return state.Busy }, func(state *store.State, value string) { state.Busy = value },
		"interrupt", "steer", "queue"),
	"voice":   oneOf(voiceMode, func(state *store.State, value string) { state.Voice = value }, wire.VoiceOff, wire.VoiceOnly, wire.VoiceAll),
	"verbose": {get: func(state store.State) string { return cmp.Or(state.Verbose, "all") }, set: setVerbose},
}

var verbosities = []string{"off", "new", "all", "verbose"}

func setVerbose(state *store.State, value string) error {
	if value == "cycle" {
		value = verbosities[(slices.Index(verbosities, cmp.Or(state.Verbose, "all"))+1)%len(verbosities)]
	}
	return oneOf(nil, func(state *store.State, value string) { state.Verbose = value }, verbosities...).set(state, value)
}

func onOff(field func(*store.State) *bool) setting {
	get := func(state store.State) string {
		if *field(&state) {
			return "1"
		}
		return "0"
	}
	return setting{get, func(state *store.State, value string) error {
		switch on := field(state); strings.ToLower(value) {
		case "1", "on", "true":
			*on = true
		case "0", "off", "false":
			*on = false
		default:
			return wire.Invalid("value", "must be 1/0, on/off or true/false")
		}
		return nil
	}, func(state *store.State) { *field(state) = !*field(state) }}
}

func oneOf(get func(store.State) string, set func(*store.State, string), values ...string) setting {
	return setting{get: get, set: func(state *store.State, value string) error {
		if !slices.Contains(values, value) {
			return wire.Invalid("value", "must be one of %s", strings.Join(values, ", "))
		}
		set(state, value)
		return nil
	}}
}

func findSetting(key string) (setting, error) {
	found, ok := settings[key]
	if !ok {
		return found, wire.Invalid("key", "%q is not one of %s", key, strings.Join(slices.Sorted(maps.Keys(settings)), ", "))
	}
	return found, nil
}

// GetSetting reads a session's setting.
func (m *Manager) GetSetting(p wire.ConfigGetParams) (wire.ConfigValue, error) {
	if describe, ok := hostFacts[p.Key]; ok {
		return describe(m, p)
	}
	found, err := findSetting(p.Key)
	if err != nil {
		return wire.ConfigValue{}, err
	}
	if p.SessionID == "" {
		return wire.ConfigValue{}, wire.Invalid("session_id", "required for %s", p.Key)
	}
	s, err := m.Get(p.SessionID)
	if err != nil {
		return wire.ConfigValue{}, err
	}
	return wire.ConfigValue{Value: found.get(s.current().State)}, nil
}

// SetSetting changes a setting, with effect on the next call that is judged.
func (s *Session) SetSetting(p wire.ConfigSetParams) (wire.ConfigValue, error) {
	result := wire.ConfigValue{Key: p.Key, Scope: "session"}
	if p.Key == "model" {
		return result, wire.Refuse(wire.UseModelMutation, "change the model with session.mutate, or /model")
	}
	found, err := findSetting(p.Key)
	if err != nil {
		return result, err
	}
	value := string(p.Value) // a number or a boolean, unless it is a string
	_ = json.Unmarshal(p.Value, &value)
	err = s.update(func(c *change) (err error) {
		voiceBefore := voiceMode(c.row.State)
		if p.Value == nil && found.toggle != nil {
			found.toggle(&c.row.State)
		} else {
			err = found.set(&c.row.State, value)
		}
		if c.row.State.Relay != s.row.State.Relay && len(s.queue) > 0 {
			return wire.Refuse(wire.SessionBusy, "a turn is running or waiting; let it end, or interrupt it")
		} else if c.row.State.Relay && !s.row.State.Relay && s.manager.Config.Relay.URL == "" {
			return wire.Invalid("value", "sidecar.toml has no relay.url; set it, and start sidecar again")
		}
		result.Value = found.get(c.row.State)
		c.then(s.announceState)
		c.then(func() { s.followVoiceMode(voiceBefore) })
		return err
	})
	return result, err
}
