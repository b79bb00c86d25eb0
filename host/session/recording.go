package session

import (
	"cmp"
	"context"
	"encoding/base64"
	"os"
	"sync/atomic"
	"time"

	"github.com/sidecar/sidecar/internal/voiceop"
	"github.com/sidecar/sidecar/sdk/wire"
)

// uploadPatience is how long after the longest recording a client's audio may still come.
const uploadPatience = 30 * time.Second

// ErrVoiceOff is the only error with Hermes' code 4015.
var ErrVoiceOff = voiceError(wire.CodeVoiceOff, wire.VoiceModeOff, "voice mode is off in this session; switch it on with /voice on")

// recording is one utterance, from the key to its text.
type recording struct {
	owner    Viewer // the only one who gets the text, so that it is sent once
	state    string // guarded by the session's mu
	path     string
	listened atomic.Bool

	life, capturing context.Context
	discard, finish context.CancelFunc
	upload          chan []byte // nil unless a client captures
}

// Record serves voice.record. It is the only way to the microphone.
func (s *Session) Record(p wire.RecordParams, by Viewer) (wire.Recording, error) {
	switch cmp.Or(p.Action, "start") {
	case "start":
		return s.startRecording(by, p.Source == "client")
	case "stop":
		return wire.Recording{Status: "stopped"}, s.stopRecording(by, p.Audio)
	case "cancel":
		s.cancelRecording()
		return wire.Recording{Status: "stopped"}, nil
	case "retry":
		return s.retryRecording(by)
	}
	return wire.Recording{}, withCode(wire.CodeVoiceAction, wire.Invalid("action", "must be start, stop, cancel or retry"))
}

var busyTranscribing = wire.Recording{Status: "busy", Reason: "the last recording is still being transcribed; wait for it, or cancel it"}

// newRecording needs mu. It returns neither a recording nor an error while the last one is being transcribed.
func (s *Session) newRecording(by Viewer, state string) (*recording, error) {
	switch v := &s.voice; {
	case voiceMode(s.row.State) == wire.VoiceOff && state != wire.VoiceTranscribing: // a retry needs no microphone
		return nil, ErrVoiceOff
	case s.stream.find(by) == nil:
		return nil, ErrNotWatching
	case v.recording != nil && (v.recording.state == wire.VoiceTranscribing || state == wire.VoiceTranscribing):
		return nil, nil
	}
	s.cutVoice(true, false)
	r := &recording{owner: by, state: state}
	r.life, r.discard = context.WithCancel(s.life)
	r.capturing, r.finish = context.WithCancel(r.life)
	return r, nil
}

func (s *Session) startRecording(by Viewer, fromClient bool) (wire.Recording, error) {
	s.mu.Lock()
	r, err := s.newRecording(by, wire.VoiceIdle)
	if r == nil {
		s.mu.Unlock()
		return busyTranscribing, err
	}
	if fromClient {
		r.upload = make(chan []byte, 1)
	}
	s.voice.recording = r
	s.mu.Unlock()

	listening, ended := make(chan struct{}), make(chan *wire.VoiceFailure, 1)
	go func() { ended <- s.record(r, listening) }()
	var failure *wire.VoiceFailure
	select {
	case <-listening:
	case failure = <-ended:
	}
	switch {
	case r.listened.Load():
		return wire.Recording{Status: "recording", MaxSeconds: s.manager.Config.Voice.MaxSeconds}, nil
	case failure != nil:
		return wire.Recording{}, voiceError(wire.CodeCapture, failure.Reason, failure.Text)
	}
	return wire.Recording{Status: "stopped"}, nil
}

// record captures and transcribes. A failure after listening was closed also goes to the owner as an event.
func (s *Session) record(r *recording, listening chan<- struct{}) *wire.VoiceFailure {
	defer r.discard()
	defer func() { _ = os.Remove(r.path) }()
	failure := s.capture(r, func() {
		if !r.listened.Swap(true) {
			s.moveRecording(r, wire.VoiceListening)
			close(listening)
		}
	})
	if failure == nil && r.life.Err() == nil {
		s.transcribe(r)
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case r.life.Err() != nil:
		return nil
	case r.listened.Load():
		s.endRecording(r, &wire.Notification[any]{Type: wire.VoiceError.Type, Payload: failure})
	default:
		s.endRecording(r, nil)
	}
	return failure
}

// capture fills the recording's file.
func (s *Session) capture(r *recording, listening func()) *wire.VoiceFailure {
	m := s.manager
	if missing := s.voiceParts(r.life).Recognizer.Missing; missing != "" {
		return &wire.VoiceFailure{Reason: wire.NoRecognizer, Text: missing}
	}
	var err error
	if r.path, err = m.newAudioPath(); err != nil {
		return unstored(err)
	}
	m.devices.listeners.Add(1)
	defer m.devices.listeners.Add(-1)
	for _, other := range m.sessions.all() {
		other.mu.Lock()
		if v := other.voice; r.life.Err() == nil && (v.recording != nil || v.speech != nil) {
			other.cutVoice(other != s && v.state().State != wire.VoiceTranscribing, true)
		}
		other.mu.Unlock()
	}
	if r.upload != nil {
		listening()
		return m.awaitUpload(r)
	}
	select {
	case m.devices.microphone <- struct{}{}: // the recorder before has let go of the device
		defer func() { <-m.devices.microphone }()
	case <-r.life.Done():
		return nil
	}
	return s.act(r.capturing, voiceop.Record, voiceop.Args{Path: r.path}, wire.NoMicrophone, func([]byte) { listening() }).Failure
}

func (m *Manager) awaitUpload(r *recording) *wire.VoiceFailure {
	select {
	case audio := <-r.upload:
		return unstored(os.WriteFile(r.path, audio, 0o600))
	case <-time.After(time.Duration(m.Config.Voice.MaxSeconds*float64(time.Second)) + uploadPatience):
		return &wire.VoiceFailure{Reason: wire.AudioTooLong, Text: "the client sent no audio within voice.max_seconds; record a shorter piece"}
	case <-r.life.Done():
		return nil
	}
}

func (s *Session) stopRecording(by Viewer, encoded string) error {
	audio, malformed := base64.StdEncoding.DecodeString(encoded)
	s.mu.Lock()
	defer s.mu.Unlock()
	r := s.voice.recording
	awaited := r != nil && r.upload != nil && r.state == wire.VoiceListening
	switch {
	case encoded != "" && (!awaited || r.owner != by):
		return wire.Invalid("audio", "no recording of this connection waits for it; send start with source client first")
	case malformed != nil:
		s.cutVoice(true, false)
		return voiceError(wire.CodeCapture, wire.AudioCorrupt, "the audio is not base64; send a WAV file in standard base64")
	case awaited && encoded == "":
		s.cutVoice(true, false)
	case r != nil && r.state == wire.VoiceListening:
		if r.finish(); awaited {
			r.upload <- audio
		}
		r.state = wire.VoiceTranscribing
		s.announceVoice()
	case r != nil && r.state == wire.VoiceIdle: // another viewer's, which has heard nothing yet
		s.cutVoice(true, false)
	}
	return nil
}

// cancelRecording discards the recording, or without one, the one that was kept.
func (s *Session) cancelRecording() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.voice.recording == nil {
		_ = os.Remove(s.keptRecording())
		s.findKeptRecording()
	}
	s.cutVoice(true, false)
}

func (s *Session) moveRecording(r *recording, state string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r.state = state
	s.announceVoice()
}

// endRecording tells the owner how it went. It needs mu, and a recording that has not been cut short.
func (s *Session) endRecording(r *recording, event *wire.Notification[any]) {
	if event != nil {
		event.SessionID = s.ID
		r.owner.Force(EventFrame(*event))
	}
	s.voice.recording = nil
	s.announceVoice()
}
