package session

import (
	"os"
	"path/filepath"

	"github.com/sidecar/sidecar/internal/voiceop"
	"github.com/sidecar/sidecar/sdk/wire"
)

func (s *Session) retryRecording(by Viewer) (wire.Recording, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r, err := s.newRecording(by, wire.VoiceTranscribing)
	if r == nil {
		return wire.Recording{Status: "busy", Reason: "another recording is under way; wait for it, or cancel it"}, err
	} else if !s.voice.kept {
		r.discard()
		return wire.Recording{}, wire.Refuse(wire.NotFound, "no recording has been kept; one is kept only when its recognition fails")
	}
	s.voice.recording, r.path = r, s.keptRecording()
	s.announceVoice()
	go func() {
		defer r.discard()
		s.transcribe(r)
	}()
	return wire.Recording{Status: "stopped"}, nil
}

// transcribe gives the owner the recording's text, or keeps the recording if the recognizer has failed.
func (s *Session) transcribe(r *recording) {
	s.moveRecording(r, wire.VoiceTranscribing)
	outcome := s.act(r.life, voiceop.Transcribe, voiceop.Args{Path: r.path}, wire.RecognitionFailed, nil)
	s.mu.Lock() // so that no cancel, deletion or leaving comes between the check and the file's fate
	defer s.mu.Unlock()
	if r.life.Err() != nil {
		return
	}
	if outcome.Failure == nil && s.stream.find(r.owner) == nil {
		outcome.Failure = &wire.VoiceFailure{Reason: wire.RecognitionFailed, Text: "the client left the session before the text came"}
	}
	event, failure := wire.Notification[any]{Type: wire.VoiceTranscript.Type, Payload: wire.Text{Text: outcome.Text}}, outcome.Failure
	if failure != nil {
		event = wire.Notification[any]{Type: wire.VoiceError.Type, Payload: failure}
	}
	if failure == nil || failure.Reason != wire.RecognitionFailed && failure.Reason != wire.NoRecognizer {
		_ = os.Remove(r.path)
	} else if os.Rename(r.path, s.keptRecording()) == nil {
		failure.Text += ". The recording is kept: /voice retry"
	}
	if failure == nil {
		_ = os.Remove(s.keptRecording()) // the user has said it again
	}
	s.findKeptRecording()
	s.endRecording(r, &event)
}

// findKeptRecording needs mu.
func (s *Session) findKeptRecording() {
	_, err := os.Stat(s.keptRecording())
	s.voice.kept = err == nil
}

func (s *Session) keptRecording() string {
	return s.manager.Home.Join("voice", filepath.Base(s.manager.scratchDir(s.ID))+".wav")
}
