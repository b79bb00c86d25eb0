package gateway

import (
	"cmp"

	"github.com/sidecar/sidecar/host/session"
	"github.com/sidecar/sidecar/sdk/wire"
)

// voiceSession allows for Hermes' clients, which name no session.
func (r *request) voiceSession(p wire.VoiceSession) (*session.Session, error) {
	id := cmp.Or(p.SessionID, r.latest)
	if id == "" {
		return nil, wire.Invalid("session_id", "required, as this connection has created or resumed no session")
	}
	return r.Sessions.Get(id)
}

func (r *request) record(p wire.RecordParams) (wire.Recording, error) {
	s, err := r.voiceSession(p.VoiceSession)
	switch noSession := p.SessionID == "" && r.latest == ""; {
	case noSession && p.Action == "stop":
		return wire.Recording{Status: "stopped"}, nil
	case noSession && cmp.Or(p.Action, "start") == "start":
		return wire.Recording{}, session.ErrVoiceOff
	case err != nil:
		return wire.Recording{}, err
	}
	return s.Record(p, r.out)
}

func (r *request) toggleVoice(p wire.ToggleParams) (wire.VoiceSettings, error) {
	s, err := r.voiceSession(p.VoiceSession)
	if err != nil {
		return wire.VoiceSettings{}, err
	}
	return s.ToggleVoice(p)
}

func (r *request) speak(p wire.SpeakParams) (wire.Speaking, error) {
	s, err := r.voiceSession(p.VoiceSession)
	if err != nil {
		return wire.Speaking{}, err
	}
	return s.Speak(p, r.out)
}

func (r *request) hush(p wire.VoiceSession) (wire.OK, error) {
	s, err := r.voiceSession(p)
	if err == nil {
		s.Hush()
	}
	return wire.OK{OK: true}, err
}
