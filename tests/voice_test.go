package tests

import (
	"encoding/base64"
	"errors"
	"net/http"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/sidecar/sidecar/sdk/wire"
	. "github.com/sidecar/sidecar/tests/harness"
)

// voiceWorld has these sound devices and these voice settings.
func voiceWorld(t testing.TB, sound []string, settings string) *World {
	w := NewWorld(t)
	w.Env = append(w.Env, sound...)
	w.Configure("%s", settings)
	return w
}

func voiceSession(h *Host, mode string) *Session {
	s := h.Session()
	s.Set("voice", mode)
	return s
}

func record(s *Session, action string) wire.Recording {
	s.T.Helper()
	return Do(s.Client, wire.VoiceRecord, wire.RecordParams{Action: action})
}

func upload(s *Session, wav []byte) {
	s.T.Helper()
	Equal(s.T, "status", Do(s.Client, wire.VoiceRecord, wire.RecordParams{Source: "client"}).Status, "recording")
	Do(s.Client, wire.VoiceRecord, wire.RecordParams{Action: "stop", Audio: base64.StdEncoding.EncodeToString(wav)})
}

func awaitVoice(s *Session, want wire.VoiceState) {
	s.T.Helper()
	for Await(s.Client, wire.VoiceStatus) != want {
	}
}

func storedAudio(w *World) int {
	kept, _ := filepath.Glob(w.Home + "/voice/*.wav")
	live, _ := filepath.Glob(w.Home + "/voice/live/*")
	return len(kept) + len(live)
}

func errorCode(c *Client, method string, params Args) int {
	_, err := c.Raw(method, params)
	if refused, ok := errors.AsType[*wire.Error](err); ok {
		return refused.Code
	}
	return 0
}

func spokenTo(server *AudioServer) string {
	var sentences []string
	for _, request := range server.Requests() {
		sentences = append(sentences, request.Fields["input"])
	}
	return strings.Join(sentences, "|")
}

var quiet = wire.VoiceState{State: wire.VoiceIdle}

func TestVoiceModeIsPerSessionAndSurvivesARestart(t *testing.T) {
	t.Parallel()
	h := voiceWorld(t, NoSound(t), "").Serve()
	s, other := h.Session(), h.Session()
	mode := func(s *Session) string {
		return Do(s.Client, wire.ConfigGet, wire.ConfigGetParams{Key: "voice", SessionID: s.SessionID}).Value
	}
	Equal(t, "at first", mode(s), "off")
	s.Refused(wire.InvalidParams, "config.get", Args{"key": "voice"})
	Equal(t, "start while off", errorCode(s.Client, "voice.record", Args{"action": "start", "session_id": s.SessionID}), 4015)
	Equal(t, "start without a session", errorCode(h.Connect(), "voice.record", nil), 4015)
	Equal(t, "stop while off", record(s, "stop").Status, "stopped")

	on := Do(s.Client, wire.SlashExec, wire.SlashParams{SessionRef: s.SessionRef, Command: "voice on"})
	Equal(t, "type", on.Type, "exec")
	Contains(t, on.Output, "voice.recognition")
	Equal(t, "after on", mode(s), "voice_only")
	Equal(t, "the other session", mode(other), "off")
	Equal(t, "start without a recognizer", errorCode(s.Client, "voice.record", nil), 5025)
	Contains(t, s.Refused(wire.NoRecognizer, "voice.record", nil).Detail, "voice.recognition")
	Contains(t, s.Slash("voice status"), "Voice is on", "Recognition: ", "voice.recognition")
	Equal(t, "a bad action", errorCode(s.Client, "voice.record", Args{"action": "x"}), 4019)
	Equal(t, "a bad toggle", errorCode(s.Client, "voice.toggle", Args{"action": "x"}), 4019)
	Equal(t, "nothing to say", errorCode(s.Client, "voice.tts", Args{"text": " "}), 4020)
	s.Refused(wire.InvalidParams, "voice.tts", Args{"text": strings.Repeat("a ", 50_001)})
	h.Connect().Refused(wire.PermissionDenied, "voice.record", Args{"session_id": s.SessionID})
	Equal(t, "tts", Do(s.Client, wire.VoiceToggle, wire.ToggleParams{Action: "tts"}), wire.VoiceSettings{Enabled: true, TTS: true, RecordKey: "ctrl+b"})

	h.Signal(syscall.SIGKILL)
	s = h.Serve().Resume(s.SessionID)
	Equal(t, "after a restart", s.Snapshot.Info.Voice, "all")
	s.Slash("voice off")
	Equal(t, "start after off", errorCode(s.Client, "voice.record", nil), 4015)
}

func TestRealSpeechGoesInAndComesOut(t *testing.T) {
	t.Parallel()
	pulse := StartPulse(t)
	h := voiceWorld(t, pulse.Env, WhisperSettings(t)).Serve()
	s := voiceSession(h, "all")
	Equal(t, "status", record(s, "start").Status, "recording")
	pulse.Say(Speech(t, Sentence))
	record(s, "stop")
	heard := Await(s.Client, wire.VoiceTranscript).Text
	Equal(t, "the words", Words(heard), Words(Sentence))

	h.Model.Script(Say("**"+Sentence[:6]+"**", Sentence[6:]+"\n```\nbanana banana\n```\n"))
	s.Turn(heard)
	Contains(t, h.Model.Last().Conversation(), heard)
	awaitVoice(s, quiet)
	Equal(t, "what the speaker said", Transcribed(t, pulse.Played()), Words(Sentence))
	Eventually(t, "the audio is deleted", func() bool { return storedAudio(h.World) == 0 })
}

func TestATranscriptGoesToItsOwnerAndAnswersNothing(t *testing.T) {
	t.Parallel()
	server := StartAudioServer(t)
	server.Answer(200, `{"text":"/approve"}`)
	h := voiceWorld(t, NewFileSound(t, Tone(1)).Env, server.Settings()).Serve()
	h.Write("old/file", "x")
	s := voiceSession(h, "voice_only")
	watcher := h.Resume(s.SessionID)
	s.Start(Shell("rm -rf old"))
	s.Card()
	watcher.Card()

	record(s, "start") // it ends on silence
	Equal(t, "text", Await(s.Client, wire.VoiceTranscript).Text, "/approve")
	awaitVoice(watcher, wire.VoiceState{State: wire.VoiceListening})
	awaitVoice(watcher, wire.VoiceState{State: wire.VoiceTranscribing})
	awaitVoice(watcher, quiet)
	Equal(t, "transcripts that the watcher got", len(All(watcher.Client, wire.VoiceTranscript)), 0)
	Equal(t, "open requests", len(s.OpenRequests()), 1)
}

func TestOnlyAClientOpensTheMicrophone(t *testing.T) {
	t.Parallel()
	pulse := StartPulse(t)
	h := voiceWorld(t, pulse.Env, StartAudioServer(t).Settings()).Serve()
	s := voiceSession(h, "voice_only")
	h.Model.Script(Calls(Tool("record", Args{"path": h.Path("heard.wav")})))
	s.Submit("listen")
	Equal(t, "the plugin's own action failed", s.Result().IsError, true)
	s.End()
	card, _ := s.RunAnswering(Shell("timeout 1 parec > heard.wav"), wire.Deny)
	Contains(t, card.Description, "microphone")
	Equal(t, "something was recorded", h.Exists("heard.wav"), false)
}

func TestAFailedRecognitionKeepsTheRecording(t *testing.T) {
	t.Parallel()
	server := StartAudioServer(t)
	server.Answer(500, `{"error":{"message":"out of order"}}`)
	h := voiceWorld(t, NoSound(t), server.Settings()).Serve()
	s := voiceSession(h, "voice_only")
	s.Refused(wire.NotFound, "voice.record", Args{"action": "retry"})
	s.Refused(wire.NoMicrophone, "voice.record", nil)
	s.Refused(wire.InvalidParams, "voice.record", Args{"action": "stop", "audio": "AAAA"})
	upload(s, WAV(Tone(1)))
	failure := Await(s.Client, wire.VoiceError)
	Equal(t, "reason", failure.Reason, wire.RecognitionFailed)
	Contains(t, failure.Text, "out of order", "/voice retry")
	for reason, wav := range map[wire.Reason][]byte{wire.NoSpeech: WAV(Silence(1)), wire.AudioCorrupt: []byte("not audio"), wire.AudioTooLong: WAV(Tone(125))} {
		upload(s, wav)
		Equal(t, "reason", Await(s.Client, wire.VoiceError).Reason, reason)
	}
	Equal(t, "stored recordings", storedAudio(h.World), 1)

	h.Signal(syscall.SIGKILL)
	h = h.Serve()
	s = h.Resume(s.SessionID)
	Equal(t, "kept", s.Snapshot.VoiceState.Kept, true)
	server.Handle(nil)
	s.Slash("voice retry")
	Equal(t, "text", Await(s.Client, wire.VoiceTranscript).Text, Sentence)
	requests := server.Requests()
	Equal(t, "the audio is the same", string(requests[1].File) == string(requests[0].File), true)
	Equal(t, "stored recordings", storedAudio(h.World), 0)

	watcher, left := h.Resume(s.SessionID), make(chan struct{})
	server.Handle(func(http.ResponseWriter, *http.Request, AudioRequest) bool { <-left; return false })
	upload(s, WAV(Tone(1)))
	Do(s.Client, wire.SessionDetach, wire.DetachParams{SessionRef: s.SessionRef, SubscriptionID: s.Snapshot.SubscriptionID})
	close(left)
	awaitVoice(watcher, wire.VoiceState{State: wire.VoiceIdle, Kept: true})
}

func TestRepliesAreSpokenWhileTheyStream(t *testing.T) {
	t.Parallel()
	server, sound := StartAudioServer(t), NewFileSound(t, nil)
	h := voiceWorld(t, sound.Env, server.Settings()).Serve()
	s, proceed := voiceSession(h, "all"), make(chan struct{})
	h.Model.Script(Stall("It is done. See", proceed, Say(" [this](http://example.com):\n```\nls\n```\n| a |\nThe key is "+Key)))
	s.Submit("go")
	Eventually(t, "the first sentence has been played", func() bool { return len(sound.Played()) > 0 })
	close(proceed)
	s.End()
	awaitVoice(s, quiet)
	Contains(t, spokenTo(server), "It is done.|See this:|The key is ")
	Lacks(t, spokenTo(server), Key)

	server.Answer(500, "no voice today")
	h.Model.Script(Stall("One. Two. Three. ", nil, nil))
	s.Submit("again")
	Equal(t, "reason", Await(s.Client, wire.VoiceError).Reason, wire.SpeechFailed)
	awaitVoice(s, quiet)
	Equal(t, "the turn goes on", s.Now().Running, true)
}

func TestSpeechSwitchedOffAndOnGoesOnInTheSameTurn(t *testing.T) {
	t.Parallel()
	server := StartAudioServer(t)
	h := voiceWorld(t, NewFileSound(t, nil).Env, server.Settings()).Serve()
	s, proceed := voiceSession(h, "all"), make(chan struct{})
	h.Model.Script(Stall("One. ", proceed, Say("Two.")))
	s.Submit("go")
	awaitVoice(s, quiet)
	s.Set("voice", "voice_only")
	s.Set("voice", "all")
	close(proceed)
	Eventually(t, "the rest is spoken", func() bool { return spokenTo(server) == "One.|Two." })
}

func TestCaptureAndPlaybackStopAtOnce(t *testing.T) {
	t.Parallel()
	pulse, server := StartPulse(t), StartAudioServer(t)
	long := WAV(Tone(2 * Patience.Seconds()))
	server.Handle(func(w http.ResponseWriter, _ *http.Request, _ AudioRequest) bool { _, _ = w.Write(long); return true })
	h := voiceWorld(t, pulse.Env, "[voice]\nwait_seconds = 0\n"+server.Settings()).Serve()
	uses := map[string]func(*Session){
		Need(t, "parec"):  func(s *Session) { record(s, "start") },
		Need(t, "paplay"): func(s *Session) { Do(s.Client, wire.VoiceTTS, wire.SpeakParams{Text: "One. Two."}) },
	}
	listen := wire.RecordParams{Source: "client"}
	stops := map[string]func(*Session){
		"an interrupt":    (*Session).Interrupt,
		"a new recording": func(s *Session) { Do(s.Client, wire.VoiceRecord, listen); record(s, "cancel") },
		"another session's": func(*Session) {
			s := voiceSession(h, "all")
			Do(s.Client, wire.VoiceRecord, listen)
			record(s, "cancel")
		},
		"voice off":         func(s *Session) { s.Slash("voice off") },
		"the viewer leaves": func(s *Session) { s.Close() },
	}
	for program, use := range uses {
		for name, stop := range stops {
			t.Log(program, "and", name)
			s := voiceSession(h, "voice_only")
			use(s)
			h.AwaitProcesses(program, 1)
			stop(s)
			if name != "the viewer leaves" {
				Await(s.Client, wire.VoiceInterrupted)
			}
			h.AwaitProcesses(program, 0)
		}
	}
	s := voiceSession(h, "all")
	h.Model.Script(Stall("One. Two. ", nil, nil))
	s.Submit("go")
	h.AwaitProcesses(Need(t, "paplay"), 1)
	Do(s.Client, wire.VoiceHush, wire.VoiceSession{})
	h.AwaitProcesses(Need(t, "paplay"), 0)
	Equal(t, "the turn goes on after a hush", s.Now().Running, true)
	Eventually(t, "the audio is deleted", func() bool { return storedAudio(h.World) == 0 })

	record(voiceSession(h, "voice_only"), "start")
	h.Signal(syscall.SIGKILL)
	h.AwaitProcesses("", 0)
	h.Serve()
	Equal(t, "audio left by the crash", storedAudio(h.World), 0)
}

func TestChatShowsTheTranscriptOfARetry(t *testing.T) {
	t.Parallel()
	server := StartAudioServer(t)
	server.Answer(500, "out of order")
	h := voiceWorld(t, NoSound(t), server.Settings()).Serve()
	s := voiceSession(h, "voice_only")
	upload(s, WAV(Tone(1)))
	Await(s.Client, wire.VoiceError)
	s.Slash("voice off") // a retry opens no microphone
	term := h.Terminal(120, 30, h.Command("chat", "--resume", s.SessionID).Args...)
	term.Await("Ctrl-D exits")
	term.Enter("/voice retry")
	term.Await("out of order")
	server.Handle(nil)
	term.Enter("/voice retry")
	term.Await("Heard, and not sent: " + Sentence)
}
