package tests

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	. "github.com/sidecar/sidecar/tests/harness"
)

const (
	// watchMicrophone keeps each track that the page opens.
	watchMicrophone = `{ const devices = navigator.mediaDevices, open = devices.getUserMedia.bind(devices); window.tracks = [];
		devices.getUserMedia = async (wish) => { const stream = await open(wish); tracks.push(...stream.getTracks()); return stream; }; 0 }`
	trackStates = `tracks.map((track) => track.readyState)`
	promptText  = `document.querySelector("textarea").value`
)

func TestThePageListens(t *testing.T) {
	t.Parallel()
	speech := filepath.Join(t.TempDir(), "speech.wav")
	Must(t, os.WriteFile(speech, WAV(Silence(0.3), Speech(t, Sentence), Silence(30)), 0o600))
	browser := NewBrowser(t, "--use-fake-device-for-media-stream", "--use-file-for-fake-audio-capture="+speech)
	for name, test := range map[string]func(*testing.T, *Tab){
		"and Whisper understands it":       pageDictation,
		"beside a card, and retries":       pageVoiceBesideCard,
		"only for as long as it is wanted": pageMicrophoneRelease,
		"up to the limit":                  pageRecordingLimit,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, browser.NewTab(t))
		})
	}
}

func joinListening(t *testing.T, tab *Tab, settings string) (*Host, *Session) {
	t.Helper()
	w := NewWorld(t)
	w.Configure("%s", settings)
	host := w.Serve()
	session := tab.Join(host)
	tab.Do("eval", watchMicrophone)
	return host, session
}

func awaitRecorded(t *testing.T, tab *Tab, seconds int) {
	t.Helper()
	reached := fmt.Sprintf(`parseInt(document.querySelector(".clock").textContent) >= %d`, seconds)
	Eventually(t, "the recording's clock runs", func() bool { return tab.Do("eval", reached) == "true" })
}

func awaitPrompt(t *testing.T, tab *Tab) (text string) {
	t.Helper()
	Eventually(t, "the transcript is in the prompt", func() bool { text = tab.Do("eval", promptText); return text != "" })
	return text
}

func pageDictation(t *testing.T, tab *Tab) {
	host, _ := joinListening(t, tab, WhisperSettings(t))
	tab.Do("permit", "microphone")
	const buttonTop = `document.querySelector(".talk").getBoundingClientRect().top`
	top := tab.Do("eval", buttonTop)
	tab.Do("hold", "Microphone")
	awaitRecorded(t, tab, 3)
	Equal(t, "where the button is", tab.Do("eval", buttonTop), top)
	tab.Do("letGo")
	Equal(t, "the prompt", Words(awaitPrompt(t, tab)), Words(Sentence))
	Equal(t, "the microphone", tab.Do("eval", trackStates), "ended")
	Equal(t, "inputs sent", len(host.Model.Requests()), 0)
}

func pageVoiceBesideCard(t *testing.T, tab *Tab) {
	audio := StartAudioServer(t)
	host, _ := joinListening(t, tab, "[voice]\n"+endlessPlayer+"\n"+audio.Settings())
	host.Write("old/file", "x")
	host.Model.Script(Calls(Shell("rm -rf old")), Say("Left it."), Say("This is read out."))
	tab.Do("permit", "microphone")
	tab.Send("/voice on")
	tab.Sees(".voice", "Ctrl+B")
	tab.Send("tidy")
	tab.Sees(".card", "rm -rf old")
	tab.Do("press", "Shift+Tab")
	tab.Sees(".card:focus-within", "rm -rf old")
	tab.Do("keyDown", "Control")
	tab.Do("keyDown", "b")
	awaitRecorded(t, tab, 1)
	tab.Do("keyDown", "b") // a repeat
	tab.Do("keyUp", "b")
	tab.Do("keyUp", "Control")
	Equal(t, "the prompt", awaitPrompt(t, tab), Sentence)
	tab.Do("press", "Enter")
	tab.Sees(".queued", Sentence)
	Equal(t, "the file", host.Read("old/file"), "x")
	tab.Do("click", "^Deny$")
	tab.Sees(".reply", "Left it.", "This is read out.")

	audio.Answer(http.StatusServiceUnavailable, "still loading")
	tab.Do("press", "Control+b")
	awaitRecorded(t, tab, 1)
	tab.Do("click", "Microphone")
	tab.Sees(".failure", "still loading")
	audio.Handle(nil)
	tab.Do("click", "Retry")
	Equal(t, "the prompt", awaitPrompt(t, tab), Sentence)

	finish := make(chan struct{})
	host.Model.Script(Stall("Aloud. ", finish, Say("And on.")))
	tab.Do("eval", `document.querySelector("[role=switch]").click()`)
	tab.Do("press", "Enter")
	tab.Sees(".voice", "Speaking")
	tab.Do("click", "Stop speaking")
	tab.Sees(".voice", "Hold or tap")
	close(finish)
	tab.Sees(".reply", "And on.")
}

func pageRecordingLimit(t *testing.T, tab *Tab) {
	audio := StartAudioServer(t)
	joinListening(t, tab, "[voice]\nmax_seconds = 4\n"+audio.Settings())
	tab.Do("permit", "microphone")
	tab.Do("click", "Microphone")
	Equal(t, "the prompt", awaitPrompt(t, tab), Sentence)
	Equal(t, "the microphone", tab.Do("eval", trackStates), "ended")
}

func pageMicrophoneRelease(t *testing.T, tab *Tab) {
	audio := StartAudioServer(t)
	host, session := joinListening(t, tab, audio.Settings())
	tab.Do("click", "Microphone")
	tab.Sees(".failure", "may not use the microphone")
	tab.Do("permit", "microphone")
	for _, end := range []func(){
		func() { tab.Do("press", "Escape") },
		session.Interrupt,
		func() { tab.Do("click", "^New session$"); tab.Do("gone", ".voice.listening") },
		func() { host.Signal(os.Kill) },
	} {
		tab.Do("eval", "tracks.length = 0")
		tab.Do("click", "Microphone")
		tab.Sees(".voice.listening", "Recording")
		Equal(t, "the microphone", tab.Do("eval", trackStates), "live")
		end()
		Eventually(t, "the microphone is released", func() bool { return tab.Do("eval", trackStates) == "ended" })
	}
	tab.Sees(".failure", "The recording was dropped")
	Equal(t, "recordings sent", len(audio.Requests()), 0)
}
