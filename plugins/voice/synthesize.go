package voice

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"runtime"
	"strings"
	"unicode/utf8"

	"github.com/sidecar/sidecar/sdk/wire"
)

// maxSpokenRunes are about ten minutes of speech.
const maxSpokenRunes = 10000

// findSynthesizer does not look at the key, which only the plugin's own process has.
func (v *voice) findSynthesizer() (engine, error) {
	s := v.Speech
	if s.BaseURL != "" {
		return engine{baseURL: s.BaseURL, keyVariable: s.APIKeyEnv}, nil
	}
	if len(s.Command) > 0 {
		e, err := v.localEngine(s.Command, s.Model, "{voice}", s.Voice)
		if err != nil {
			return e, fail(wire.NoSynthesizer, "%v under [voice.speech]", err)
		}
		return e, nil
	}
	usual := [][]string{strings.Fields("espeak-ng --stdin -b 1 --stdout")}
	if runtime.GOOS == "darwin" { // elsewhere, say is another program
		usual = append([][]string{strings.Fields("say -f - -o {output} --file-format=WAVE --data-format=LEI16@22050")}, usual...)
	}
	found := v.installed(usual)
	if len(found) == 0 {
		return engine{}, fail(wire.NoSynthesizer, "no synthesizer is set up; install espeak-ng, or set command or base_url under [voice.speech]")
	}
	if s.Voice != "" {
		found[0] = append(found[0], "-v", s.Voice)
	}
	return engine{command: found[0]}, nil
}

func (v *voice) synthesizer() (engine, error) {
	e, err := v.findSynthesizer()
	if missing := e.checkKey(); missing != nil {
		return e, fail(wire.NoSynthesizer, "%v", missing)
	}
	return e, err
}

// synthesize leaves a whole WAV file at path, or none.
func (v *voice) synthesize(ctx context.Context, text, path string) error {
	e, err := v.synthesizer()
	if err != nil {
		return err
	}
	text = oneLine(text) // piper would make a file of each line
	if count := utf8.RuneCountInString(text); count == 0 || count > maxSpokenRunes {
		return fail(wire.SpeechFailed, "the text has %d characters; give 1 to %d", count, maxSpokenRunes)
	}
	ctx, stop := within(ctx, v.Speech.Timeout)
	defer stop()
	if err := v.writeSpeech(ctx, e, text, path); err != nil {
		_ = os.Remove(path)
		return fail(wire.SpeechFailed, "speech failed (%v); check [voice.speech]", err)
	}
	return nil
}

func (v *voice) writeSpeech(ctx context.Context, e engine, text, path string) error {
	// Made here, so that it is private whatever the program's habits.
	err := os.WriteFile(path, nil, 0o600)
	if err != nil {
		return err
	}
	var audio []byte
	if e.command == nil {
		request, _ := json.Marshal(map[string]string{ // strings always encode
			"model": cmp.Or(v.Speech.Model, "tts-1"), "voice": cmp.Or(v.Speech.Voice, "alloy"), "input": text, "response_format": "wav",
		})
		audio, err = e.post(ctx, "audio/speech", "application/json", request, maxAudioBytes)
	} else if audio, _, err = v.run(ctx, e.command.with("{output}", path), []byte(text+"\n"), maxAudioBytes); err == nil && e.command.has("{output}") {
		audio, err = readAudio(path)
	}
	if err != nil {
		return err
	}
	w, err := parseWAV(audio)
	if err != nil {
		return fmt.Errorf("the audio from %s cannot be used: %w", e, err)
	}
	return os.WriteFile(path, encodeWAV(w.rate, w.pcm(w.rate)), 0o600)
}
