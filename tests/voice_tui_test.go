package tests

import (
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	h "github.com/sidecar/sidecar/tests/harness"
)

// endlessPlayer is a [voice] setting, with which speech lasts until it is stopped.
const endlessPlayer = `player = ["sh", "-c", "exec sleep 300", "{input}"]`

// talkingWorld has a microphone that gives a tone and stays open, so that only a key ends a recording.
func talkingWorld(t *testing.T, recordKey string) (*h.World, *h.AudioServer) {
	t.Helper()
	w, audio, tone := h.NewWorld(t), h.StartAudioServer(t), filepath.Join(t.TempDir(), "tone")
	h.Must(t, os.WriteFile(tone, h.Tone(1), 0o600))
	w.Configure("[voice]\nrecord_key = %q\nrecorder = [\"sh\", \"-c\", 'cat \"$0\"; exec sleep 300', %q]\n%s\n%s", recordKey, tone, endlessPlayer, audio.Settings())
	return w, audio
}

var recordedASecond = regexp.MustCompile(`● Recording [1-9]`)

// recordInTUI starts a recording, and stops it when a second press no longer counts as a repeat.
func recordInTUI(term *h.Terminal, key string) {
	term.T.Helper()
	term.Press(key)
	h.Eventually(term.T, "a second is recorded", func() bool { return recordedASecond.MatchString(term.Screen()) })
	term.Press(key)
}

func TestTUIPutsSpeechIntoThePromptAndNeverIntoACard(t *testing.T) {
	t.Parallel()
	w, audio := talkingWorld(t, "ctrl+b")
	w.Write("old/file", "x")
	w.Model.Script(h.Calls(h.Shell("rm -rf old")), h.Say("Left it."), h.Say("Heard you."))
	term := w.TUI()
	term.Press("C-b")
	term.Await("Voice is off. Type /voice on")
	term.Enter("/voice on")
	term.Await("· voice on", "talk with Ctrl-B")

	term.Type("ab")
	term.Press("Left")
	recordInTUI(term, "C-b")
	term.Await("> a " + h.Sentence + " b\n")
	h.Equal(t, "inputs sent", len(w.Model.Requests()), 0)
	term.Press("C-c")

	audio.Answer(http.StatusOK, `{"text": "y\r\u001b]0;taken\u0007\u001b[2Jyes\n"}`)
	term.Enter("tidy")
	term.Await(h.CardReady)
	term.Type("y")
	term.Await("❯ y Allow once")
	recordInTUI(term, "C-b")
	term.Await("> y ", "yes\n", "Your typing goes to the prompt")
	term.Press("Enter")
	term.Await("queued: y ", "Deletes old")
	term.Choose("n")
	term.Await("Left it.", "Heard you.")
	h.Equal(t, "the file", w.Read("old/file"), "x")
	h.Lacks(t, term.Raw(), "\x1b]0;taken", "\x1b[2Jyes")
}

func TestTUIRecordsWhileTheKeyIsHeldAndRetries(t *testing.T) {
	t.Parallel()
	w, audio := talkingWorld(t, "alt+r")
	w.Model.Script(h.Say("This is read out."))
	term := w.TUI()
	term.Enter("/voice tts")
	term.Await("voice on, replies spoken", "talk with Alt-R")
	term.Press("M-r")
	term.Await("● Recording")
	term.Press("Escape")
	term.AwaitGone("● Recording")

	audio.Answer(http.StatusServiceUnavailable, "still loading")
	h.Eventually(t, "a held key records", func() bool {
		term.Tmux("send-keys", "-N", "10", "M-r")
		return strings.Contains(term.Screen(), "● Recording")
	})
	term.Await("still loading", "/voice retry transcribes it")
	h.Equal(t, "recordings sent", len(audio.Requests()), 1)
	audio.Handle(nil)
	term.Enter("/voice retry")
	term.Await("> " + h.Sentence)

	term.Press("Enter")
	term.Await("This is read out.", "♪ Speaking · Esc stops it")
	term.Press("Escape")
	term.AwaitGone("♪ Speaking")
}
