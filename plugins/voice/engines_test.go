//go:build linux

package voice_test

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sidecar/sidecar/internal/voiceop"
	"github.com/sidecar/sidecar/sdk/wire"
	. "github.com/sidecar/sidecar/tests/harness"
)

func (h *host) useServer() *AudioServer {
	server := StartAudioServer(h.t)
	h.Recognition.BaseURL, h.Speech.BaseURL = server.URL, server.URL
	h.write(WAV(Tone(0.2)))
	return server
}

func TestAServerGetsOpenAIsRequests(t *testing.T) {
	h := start(t)
	server := h.useServer()
	h.Recognition.Language, h.Speech.Model, h.Speech.Voice = "de", "kokoro", "bella"
	Equal(t, "the transcript", h.does(voiceop.Transcribe, "").Text, Sentence)
	h.does(voiceop.Synthesize, "Grüße,\r\n\"du\"")
	heard, spoken := server.Requests()[0], server.Requests()[1]
	Equal(t, "the form", fmt.Sprint(heard.Fields), "map[language:de model:whisper-1 response_format:json]")
	Equal(t, "the upload", bytes.Equal(heard.File, WAV(Tone(0.2))), true)
	Equal(t, "the body", fmt.Sprint(spoken.Fields), `map[input:Grüße, "du" model:kokoro response_format:wav voice:bella]`)
	Equal(t, "keys", heard.Authorization+spoken.Authorization, "")

	server.Answer(200, string(WAV())+string(Tone(1))) // a stream, whose header says that it is empty
	h.does(voiceop.Synthesize, "Hello.")
	Equal(t, "the mended file", bytes.Equal(h.read(), WAV(Tone(1))), true)
}

func TestAServersFaultsAreNamed(t *testing.T) {
	h := start(t)
	server, elsewhere := h.useServer(), StartAudioServer(t)
	h.install("espeak-ng") // which is no fall-back
	both := func(recognition, speech string) {
		t.Helper()
		h.write(WAV(Tone(0.2)))
		h.fails(voiceop.Transcribe, wire.RecognitionFailed, recognition)
		h.fails(voiceop.Synthesize, wire.SpeechFailed, speech)
		_, err := os.Stat(h.file)
		Equal(t, "no speech is left", os.IsNotExist(err), true)
	}
	server.Answer(429, `{"error": {"message": "slow\u001b down"}}`)
	both("429 slow down", "429 slow down")
	server.Answer(200, "<html>")
	both("no transcript, but: <html>", "not a WAV file")
	server.Handle(func(w http.ResponseWriter, r *http.Request, _ AudioRequest) bool {
		http.Redirect(w, r, elsewhere.URL+"/audio/speech", http.StatusTemporaryRedirect)
		return true
	})
	both("redirect", "redirect")
	Equal(t, "requests elsewhere", len(elsewhere.Requests()), 0)
	server.Answer(200, strings.Repeat(" ", 2<<20))
	both("more than 1 MiB", "not a WAV file")
	server.Handle(func(_ http.ResponseWriter, r *http.Request, _ AudioRequest) bool { <-r.Context().Done(); return true })
	h.Recognition.Timeout, h.Speech.Timeout = 0.1, 0.2
	both("timeout of 0.1 seconds", "timeout of 0.2 seconds")
}

func TestUnusableAudioReachesNoEngine(t *testing.T) {
	h := start(t)
	server := h.useServer()
	h.MaxSeconds = 1
	for audio, reason := range map[string]wire.Reason{
		"": wire.AudioCorrupt, "OggS, and so no WAV file": wire.AudioCorrupt, string(WAV(Tone(1))[:30]): wire.AudioCorrupt,
		string(WAV(Tone(2.1))): wire.AudioTooLong, string(WAV(Silence(1))): wire.NoSpeech, string(WAV()): wire.NoSpeech,
	} {
		h.write([]byte(audio))
		h.fails(voiceop.Transcribe, reason)
	}
	Equal(t, "requests", len(server.Requests()), 0)
}

func TestOnlyWordsMakeATranscript(t *testing.T) {
	h := start(t)
	h.write(WAV(Tone(0.2)))
	for _, none := range []string{"", "\n [BLANK_AUDIO]\n", " (wind blowing) [Music] *sigh* ♪ ..."} {
		h.Recognition.Command = script(`printf %s "$1"`, none)
		h.fails(voiceop.Transcribe, wire.NoSpeech, "found no words")
	}
	h.Recognition.Command = script(`printf %s "$1"`, "\uFEFF 你好 (twice)\r\n[00:00:02.000 --> 00:00:04.500] [BLANK_AUDIO] a[0]\x1b\n")
	Equal(t, "the words", h.does(voiceop.Transcribe, "").Text, "你好 (twice) a[0]")
}

func TestCommandsGetTheirInputAsData(t *testing.T) {
	h := start(t)
	h.write(WAV(Tone(0.5)))
	h.Recognition.Model, h.Recognition.Language = "tiny", "de"
	h.Recognition.Command = script(`echo "$2" $(wc -c <"$1")`, "{input}", "{model}/{language}")
	Equal(t, "by file", h.does(voiceop.Transcribe, "").Text, "tiny/de 16044")
	files, _ := os.ReadDir(filepath.Dir(h.file))
	Equal(t, "files", len(files), 1)
	h.Recognition.Command = script("wc -c")
	Equal(t, "by stdin", h.does(voiceop.Transcribe, "").Text, "16044")

	const text = `--help $(echo x) {output}`
	sample := filepath.Join(h.bin, "sample")
	Must(t, os.WriteFile(sample, WAV(Tone(0.1)), 0o600))
	h.Speech.Command = script(`cat >"$2.txt"; cat "$2" >"$1"`, "{output}", sample)
	h.does(voiceop.Synthesize, text)
	got, _ := os.ReadFile(sample + ".txt")
	Equal(t, "the text", string(got), text+"\n")
	Equal(t, "the speech", bytes.Equal(h.recorded(), Tone(0.1)), true)
}

func TestACommandsFaultsAreNamed(t *testing.T) {
	h := start(t)
	h.write(WAV(Tone(0.2)))
	h.fails(voiceop.Transcribe, wire.NoRecognizer, "[voice.recognition]")
	h.Recognition.Command, h.Recognition.Model = []string{Need(t, "whisper-cli"), "-m", "{model}", "-f", "{input}"}, h.bin+"/model"
	h.fails(voiceop.Transcribe, wire.NoRecognizer, "there is no model at "+h.bin)
	Must(t, os.WriteFile(h.Recognition.Model, []byte("<html>"), 0o600))
	h.fails(voiceop.Transcribe, wire.RecognitionFailed, "whisper-cli: ", "failed to initialize")
	h.Recognition.Command = append(h.Recognition.Command, "-l", "klingon")
	h.fails(voiceop.Transcribe, wire.RecognitionFailed, "unknown language")
	h.Recognition.Command = script("yes")
	h.fails(voiceop.Transcribe, wire.RecognitionFailed, "printed more than")
	h.Recognition.Command, h.Recognition.Timeout = script("sleep 60"), 0.1
	h.fails(voiceop.Transcribe, wire.RecognitionFailed, "timeout")

	h.install("espeak-ng")
	h.Speech.Voice = "zzz"
	h.fails(voiceop.Synthesize, wire.SpeechFailed, "espeak-ng: ", "voice")
	Contains(t, h.act(t.Context(), voiceop.Synthesize, strings.Repeat("é", 10001)).Failure.Text, "10001 characters")
}

func TestCheckSaysWhatWouldBeUsed(t *testing.T) {
	h := start(t)
	server := h.useServer()
	h.install("arecord", "sox")
	h.Recognition.BaseURL, h.Speech.APIKeyEnv = strings.Replace(server.URL, "//", "//me:password@", 1), "UNSET_SPEECH_KEY"
	parts := h.does(voiceop.Check, "").Parts
	Equal(t, "recorder", parts.Recorder, voiceop.Part{Using: "arecord, then sox"})
	Equal(t, "recognizer", parts.Recognizer, voiceop.Part{Using: server.URL})
	Equal(t, "player", parts.Player, voiceop.Part{Using: "sox"})
	Contains(t, parts.Synthesizer.Missing, "add UNSET_SPEECH_KEY=")
	Equal(t, "requests", len(server.Requests()), 0)
}
