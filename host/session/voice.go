package session

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/sidecar/sidecar/host/store"
	"github.com/sidecar/sidecar/internal/voiceop"
	"github.com/sidecar/sidecar/sdk/launch"
	"github.com/sidecar/sidecar/sdk/pluginpb"
	"github.com/sidecar/sidecar/sdk/wire"
)

// devices lets one session at a time use the microphone, and one the speaker.
type devices struct {
	microphone, speaker chan struct{}
	// listeners counts the recordings, during which no speech begins.
	listeners atomic.Int32
}

// voice is a session's recording and speech. It is guarded by the session's mu.
type voice struct {
	recording *recording
	speech    *speech
	kept      bool
	announced wire.VoiceState
}

func voiceMode(state store.State) string { return cmp.Or(state.Voice, wire.VoiceOff) }

func (v *voice) state() wire.VoiceState {
	state := wire.VoiceState{State: wire.VoiceIdle, Speaking: v.speech != nil, Kept: v.kept}
	if v.recording != nil {
		state.State = v.recording.state
	}
	return state
}

// announceVoice needs mu.
func (s *Session) announceVoice() {
	if state := s.voice.state(); state != s.voice.announced {
		s.voice.announced = state
		s.publish(wire.Notification[any]{Type: wire.VoiceStatus.Type, Payload: state})
	}
}

// cutVoice discards the recording, stops the speech for the rest of the turn, or both. It needs mu.
func (s *Session) cutVoice(recording, speech bool) {
	v, wasActive := &s.voice, false
	if recording && v.recording != nil {
		v.recording.discard()
		v.recording, wasActive = nil, true
	}
	if speech && s.turn != nil {
		s.turn.muted = true
	}
	if speech && v.speech != nil {
		v.speech.stop()
		v.speech, wasActive = nil, wasActive || v.recording == nil // a client that is capturing goes on
	}
	if wasActive {
		s.publish(wire.Notification[any]{Type: wire.VoiceInterrupted.Type, Payload: wire.None{}})
	}
	s.announceVoice()
}

// stopUnwatchedVoice ends a recording whose owner has left, and speech that no viewer is left for. It needs mu.
func (s *Session) stopUnwatchedVoice() {
	r := s.voice.recording
	if r != nil && r.state == wire.VoiceTranscribing {
		r = nil // transcribe keeps it
	}
	s.cutVoice(r != nil && s.stream.find(r.owner) == nil, s.voice.speech != nil && len(s.stream.subscriptions) == 0)
}

// followVoiceMode stops what the mode no longer allows, or lets a silenced turn speak again. It needs mu.
func (s *Session) followVoiceMode(before string) {
	switch now := voiceMode(s.row.State); {
	case now == before:
	case now != wire.VoiceAll:
		s.cutVoice(now == wire.VoiceOff, before == wire.VoiceAll || now == wire.VoiceOff)
	case s.turn != nil:
		s.turn.muted = false
	}
}

// ToggleVoice switches the session's voice mode, or says what works.
func (s *Session) ToggleVoice(p wire.ToggleParams) (result wire.VoiceSettings, err error) {
	mode := voiceMode(s.current().State)
	switch action := cmp.Or(p.Action, "status"); {
	case action == "status":
		result = s.describeVoice()
	case action == "off":
		mode = wire.VoiceOff
	case action == "on" && mode == wire.VoiceOff, action == "tts" && mode == wire.VoiceAll:
		mode = wire.VoiceOnly
	case action == "tts":
		mode = wire.VoiceAll
	case action != "on":
		return result, withCode(wire.CodeVoiceAction, wire.Invalid("action", "must be status, on, off or tts"))
	}
	if result.Details == "" {
		value, _ := json.Marshal(mode)
		_, err = s.SetSetting(wire.ConfigSetParams{Key: "voice", Value: value})
	}
	result.Enabled, result.TTS, result.RecordKey = mode != wire.VoiceOff, mode == wire.VoiceAll, s.manager.Config.Voice.RecordKey
	return result, err
}

func (s *Session) describeVoice() wire.VoiceSettings {
	parts := s.voiceParts(s.life)
	var lines []string
	for i, part := range []voiceop.Part{parts.Recorder, parts.Recognizer, parts.Synthesizer, parts.Player} {
		lines = append(lines, []string{"Recorder: ", "Recognition: ", "Speech: ", "Player: "}[i]+cmp.Or(part.Missing, part.Using))
	}
	hears, understands := parts.Recorder.Missing == "", parts.Recognizer.Missing == ""
	return wire.VoiceSettings{Available: new(hears && understands), AudioAvailable: &hears, STTAvailable: &understands, Details: strings.Join(lines, "\n")}
}

func (s *Session) voiceParts(ctx context.Context) voiceop.Parts {
	outcome := s.act(ctx, voiceop.Check, voiceop.Args{}, wire.NoRecognizer, nil)
	if outcome.Failure != nil {
		missing := voiceop.Part{Missing: outcome.Failure.Text}
		return voiceop.Parts{Recorder: missing, Recognizer: missing, Synthesizer: missing, Player: missing}
	}
	return *outcome.Parts
}

// act runs an action of the voice plugin. A fault of the plugin itself fails for the reason ifBroken.
func (s *Session) act(ctx context.Context, action string, args voiceop.Args, ifBroken wire.Reason, onOutput func([]byte)) voiceop.Outcome {
	encoded, _ := json.Marshal(args)
	s.mu.Lock()
	call, client := &pluginpb.Call{Tool: action, ArgsJson: string(encoded), SessionId: s.ID, Project: s.project}, s.shell.client
	s.mu.Unlock()
	// Without the commands' exports, by which the model could choose the programs that run.
	for name, value := range s.manager.environ.Build(ctx, client, nil) {
		call.Env = append(call.Env, []byte(name+"="+value))
	}
	outcome, err := s.manager.plugins.Act(ctx, call, launch.Handler{Output: onOutput})
	if err != nil {
		outcome.Failure = &wire.VoiceFailure{Reason: ifBroken, Text: err.Error()}
	}
	if outcome.Failure != nil {
		outcome.Failure.Text = s.manager.Secrets.Mask(outcome.Failure.Text)
	}
	return outcome
}

// audioInUse holds the files that are being recorded or played. A new host empties it.
func (m *Manager) audioInUse() string { return m.Home.Join("voice", "live") }

func (m *Manager) newAudioPath() (string, error) {
	return filepath.Join(m.audioInUse(), newID()+".wav"), os.MkdirAll(m.audioInUse(), 0o700)
}

func withCode(code int, refusal *wire.Error) *wire.Error {
	refusal.Code = code
	return refusal
}

// voiceError keeps the whole text, in the message too, where Hermes' clients look for it.
func voiceError(code int, reason wire.Reason, text string) *wire.Error {
	return &wire.Error{Code: code, Message: text, Data: &wire.ErrorData{Reason: reason, Detail: text}}
}

func unstored(err error) *wire.VoiceFailure {
	if err == nil {
		return nil
	}
	return &wire.VoiceFailure{Reason: wire.StorageUnavailable, Text: err.Error() + "; check the free space there"}
}
