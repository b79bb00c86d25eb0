package voice

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"mime/multipart"
	"net/textproto"
	"os"
	"regexp"
	"strings"
	"unicode"

	"github.com/sidecar/sidecar/sdk/wire"
)

// lateSeconds allows for a client whose timer stops its recording a little after the limit.
const lateSeconds = 1

func (v *voice) recognizer() (engine, error) {
	switch r := v.Recognition; {
	case r.BaseURL != "":
		e := engine{baseURL: r.BaseURL, keyVariable: r.APIKeyEnv}
		if err := e.checkKey(); err != nil {
			return e, fail(wire.NoRecognizer, "%v", err)
		}
		return e, nil
	case len(r.Command) > 0:
		e, err := v.localEngine(r.Command, r.Model, "{language}", r.Language)
		if err != nil {
			return e, fail(wire.NoRecognizer, "%v under [voice.recognition]", err)
		}
		return e, nil
	}
	return engine{}, fail(wire.NoRecognizer, "no recognizer is set up; set command or base_url under [voice.recognition], as docs/voice.md shows, and run `sidecar plugin reload`")
}

func (v *voice) transcribe(ctx context.Context, path string) (string, error) {
	audio, err := v.speechIn(path)
	if err != nil {
		return "", err
	}
	e, err := v.recognizer()
	if err != nil {
		return "", err
	}
	ctx, stop := within(ctx, v.Recognition.Timeout)
	defer stop()
	var text string
	if e.command != nil {
		text, err = v.recognizeHere(ctx, e.command, audio, path)
	} else {
		text, err = v.recognizeThere(ctx, e, audio)
	}
	if err != nil {
		return "", fail(wire.RecognitionFailed, "recognition failed (%v); check [voice.recognition], and retry", err)
	}
	if text = spokenWords(text); text == "" {
		return "", fail(wire.NoSpeech, "%s found no words in the recording; speak closer to the microphone", e)
	}
	return text, nil
}

// speechIn returns the file as engines want it. It refuses silence, in which Whisper would invent words.
func (v *voice) speechIn(path string) ([]byte, error) {
	var w wav
	file, err := readAudio(path)
	if err == nil {
		w, err = parseWAV(file)
	}
	switch {
	case errors.Is(err, errTooLarge):
		return nil, fail(wire.AudioTooLong, "the recording cannot be used: %v; record less, or as 16 kHz mono", err)
	case err != nil:
		return nil, fail(wire.AudioCorrupt, "the recording cannot be used: %v; record again, as uncompressed WAV", err)
	case w.seconds() > v.MaxSeconds+lateSeconds:
		return nil, fail(wire.AudioTooLong, "the recording has %.0f seconds and the limit is %g; record less, or raise max_seconds under [voice]", w.seconds(), v.MaxSeconds)
	}
	pcm, m := w.pcm(speechRate), meter{level: v.SpeechLevel}
	for !m.heard {
		if !m.next(pcm) {
			return nil, m.silent("")
		}
	}
	return encodeWAV(speechRate, pcm), nil
}

func (v *voice) recognizeHere(ctx context.Context, c command, audio []byte, original string) (string, error) {
	if c.has("{input}") {
		input := original + ".16k.wav"
		defer func() { _ = os.Remove(input) }()
		if err := os.WriteFile(input, audio, 0o600); err != nil {
			return "", err
		}
		c, audio = c.with("{input}", input), nil
	}
	text, stderr, err := v.run(ctx, c, audio, maxTextBytes)
	// whisper-cli ends with 0 after an argument or a file that it cannot use.
	if err == nil && len(bytes.TrimSpace(text)) == 0 {
		for line := range strings.Lines(string(stderr)) {
			if strings.HasPrefix(line, "error: ") {
				return "", fmt.Errorf("%s: %s", c.name(), lastWords(line))
			}
		}
	}
	return string(text), err
}

func (v *voice) recognizeThere(ctx context.Context, e engine, audio []byte) (string, error) {
	var body bytes.Buffer // which makes none of the writes fail
	form := multipart.NewWriter(&body)
	_ = form.WriteField("model", cmp.Or(v.Recognition.Model, "whisper-1"))
	_ = form.WriteField("response_format", "json")
	if v.Recognition.Language != "" {
		_ = form.WriteField("language", v.Recognition.Language)
	}
	file, _ := form.CreatePart(textproto.MIMEHeader{
		"Content-Disposition": {multipart.FileContentDisposition("file", "speech.wav")}, "Content-Type": {"audio/wav"},
	})
	_, _ = file.Write(audio)
	_ = form.Close()
	reply, err := e.post(ctx, "audio/transcriptions", form.FormDataContentType(), body.Bytes(), maxTextBytes)
	if err != nil {
		return "", err
	}
	var transcript struct{ Text *string }
	if json.Unmarshal(reply, &transcript) != nil || transcript.Text == nil {
		return "", fmt.Errorf("%s sent no transcript, but: %s", e, complaint(reply, os.Getenv(e.keyVariable)))
	}
	return *transcript.Text, nil
}

// spokenWords drops timestamps, and markers such as [BLANK_AUDIO]. It is empty if there are only notes such as (wind blowing).
func spokenWords(text string) string {
	text = oneLine(regexp.MustCompile(`\[ ?[A-Z_][A-Z_ ]{3,}\]|\[[\d:.]+ --> [\d:.]+\]`).ReplaceAllString(text, " "))
	bare := regexp.MustCompile(`\[[^\]]*\]|\([^)]*\)|\*[^*]*\*`).ReplaceAllString(text, "")
	if !strings.ContainsFunc(bare, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }) {
		return ""
	}
	return text
}
