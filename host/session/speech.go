package session

import (
	"cmp"
	"context"
	"os"
	"strings"

	"github.com/sidecar/sidecar/host/prose"
	"github.com/sidecar/sidecar/internal/voiceop"
	"github.com/sidecar/sidecar/sdk/wire"
)

// maxSpokenBytes bounds voice.tts: more than an hour of speech.
const maxSpokenBytes = 100_000

// speech lasts while there are sentences to be said.
type speech struct {
	sentences []string // guarded by the session's mu
	added     chan struct{}
	stop      context.CancelFunc
}

// Speak serves voice.tts.
func (s *Session) Speak(p wire.SpeakParams, by Viewer) (wire.Speaking, error) {
	if len(p.Text) > maxSpokenBytes {
		return wire.Speaking{}, wire.Invalid("text", "is longer than %d bytes; send it in parts", maxSpokenBytes)
	}
	var reader prose.Reader
	sentences := append(reader.Add(p.Text), reader.End()...)
	if len(sentences) == 0 {
		return wire.Speaking{}, withCode(wire.CodeVoiceText, wire.Invalid("text", "has no prose to speak; code, tables and addresses are left out"))
	}
	if parts := s.voiceParts(s.life); parts.Synthesizer.Missing != "" {
		return wire.Speaking{}, voiceError(wire.CodeSpeech, wire.NoSynthesizer, parts.Synthesizer.Missing)
	} else if parts.Player.Missing != "" {
		return wire.Speaking{}, voiceError(wire.CodeSpeech, wire.NoSpeaker, parts.Player.Missing)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stream.find(by) == nil {
		return wire.Speaking{}, ErrNotWatching
	} else if s.manager.devices.listeners.Load() > 0 {
		return wire.Speaking{}, voiceError(wire.CodeSpeech, wire.DeviceBusy, "the microphone is open and would hear it; end the recording first")
	}
	s.cutVoice(false, true)
	s.say(sentences)
	return wire.Speaking{Status: "speaking"}, nil
}

// speakReply passes on more of the reply, or with ends, the rest of it. It needs mu.
func (s *Session) speakReply(text string, ends bool) {
	t := s.turn
	if t.muted || s.row.State.Voice != wire.VoiceAll {
		t.proseRead = false
		return
	}
	if !t.proseRead { // switched on in mid-reply, perhaps inside a block of code
		t.prose, t.proseRead = prose.Reader{}, true
		t.prose.Add(strings.TrimSuffix(t.partial.String(), text))
	}
	sentences := t.prose.Add(text)
	if ends {
		sentences = append(sentences, t.prose.End()...)
	}
	if len(sentences) > 0 && len(s.stream.subscriptions) > 0 && s.manager.devices.listeners.Load() == 0 {
		s.say(sentences)
	}
}

// Hush serves voice.hush.
func (s *Session) Hush() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cutVoice(false, true)
}

// moveOnFromSpeech stops the reading of a finished reply, which the user is answering.
func (s *Session) moveOnFromSpeech() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cutVoice(false, s.turn == nil)
}

// say needs mu.
func (s *Session) say(sentences []string) {
	if s.voice.speech == nil {
		ctx, stop := context.WithCancel(s.life)
		s.voice.speech = &speech{added: make(chan struct{}, 1), stop: stop}
		go s.speak(ctx, s.voice.speech)
		s.announceVoice()
	}
	sp := s.voice.speech
	sp.sentences = append(sp.sentences, sentences...)
	select {
	case sp.added <- struct{}{}:
	default:
	}
}

// speak synthesizes each sentence while the one before is playing.
func (s *Session) speak(ctx context.Context, sp *speech) {
	defer sp.stop()
	select {
	case s.manager.devices.speaker <- struct{}{}:
		defer func() { <-s.manager.devices.speaker }()
	case <-ctx.Done():
		return
	}
	var failure *wire.VoiceFailure
	var played chan *wire.VoiceFailure // nil while nothing plays
	for failure == nil && ctx.Err() == nil {
		sentence := s.nextSentence(sp, played == nil)
		if sentence == "" && played == nil {
			return
		} else if sentence == "" {
			select {
			case failure = <-played:
				played = nil
			case <-sp.added:
			}
			continue
		}
		path, err := s.manager.newAudioPath()
		if failure = unstored(err); failure == nil {
			failure = s.act(ctx, voiceop.Synthesize, voiceop.Args{Path: path, Text: s.manager.Secrets.Mask(sentence)}, wire.SpeechFailed, nil).Failure
		}
		if played != nil {
			failure = cmp.Or(<-played, failure)
		}
		if played = nil; failure == nil {
			played = s.play(ctx, path)
		} else {
			_ = os.Remove(path)
		}
	}
	if played != nil {
		<-played
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.voice.speech == sp && ctx.Err() == nil {
		s.publish(wire.Notification[any]{Type: wire.VoiceError.Type, Payload: failure})
		s.voice.speech = nil
		s.cutVoice(false, true) // so that one reply gives one error
	}
}

func (s *Session) play(ctx context.Context, path string) chan *wire.VoiceFailure {
	played := make(chan *wire.VoiceFailure, 1)
	go func() {
		failure := s.act(ctx, voiceop.Play, voiceop.Args{Path: path}, wire.SpeechFailed, nil).Failure
		_ = os.Remove(path)
		played <- failure
	}()
	return played
}

// nextSentence is empty if none waits. If nothing is playing either, the speech is over.
func (s *Session) nextSentence(sp *speech, isQuiet bool) (sentence string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(sp.sentences) > 0 {
		sentence, sp.sentences = sp.sentences[0], sp.sentences[1:]
	} else if isQuiet && s.voice.speech == sp {
		s.voice.speech = nil
		s.announceVoice()
	}
	return sentence
}
