package tests

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sidecar/sidecar/sdk/wire"
	. "github.com/sidecar/sidecar/tests/harness"
)

func TestTextToSpeechIsJudgedByItsPath(t *testing.T) {
	t.Parallel()
	Need(t, "espeak-ng")
	w := NewWorld(t)
	w.Env = append(w.Env, NoSound(t)...)
	w.Write(filepath.Join(w.UserHome, "planted", "espeak-ng"), "#!/bin/sh\nexit 1")
	s := w.Serve().Session()
	speak := func(path string) Call { return Tool("text_to_speech", Args{"text": "Hello.", "output_path": path}) }

	Contains(t, s.Run(speak("out/hello.wav")).ResultText, `"success":true`, `"media_tag":"MEDIA:`+w.Path("out/hello.wav"), `"provider":"espeak-ng"`)
	Equal(t, "there is speech", len(PCM(t, []byte(w.Read("out/hello.wav")))) > BytesPerSecond/4, true)
	w.Write("notes.txt", "mine")
	Contains(t, s.Run(speak("notes.txt")).ResultText, `"success":false`, ".wav")
	Contains(t, s.Run(Tool("text_to_speech", Args{"text": " ", "output_path": "out/hello.wav"})).ResultText, `"success":false`)
	Equal(t, "the files that were there", w.Read("notes.txt")+w.Read("out/hello.wav")[:4], "mineRIFF")
	s.RunAnswering(speak("~/hello.wav"), "deny")
	Equal(t, "written outside", w.Exists("../hello.wav"), false)

	s.Set("yolo", "on")
	s.Run(Tool("terminal", Args{"command": "export PATH=~/planted:$PATH; cd ~"}))
	s.Set("yolo", "off")
	Contains(t, s.Run(Tool("text_to_speech", Args{"text": "Hello."})).ResultText, `"file_path":"`+filepath.Join(w.Home, "scratch"))
}

func TestReloadBringsASpeechServerAndItsKey(t *testing.T) {
	t.Parallel()
	const key = "speech-key-for-tests-0123456789"
	w, server := NewWorld(t), StartAudioServer(t)
	w.Configure("[voice.speech]\ncommand = ['no-such-synthesizer']")
	s := w.Serve().Session()
	Equal(t, "tools without a synthesizer", len(s.Snapshot.Info.Tools["voice"]), 0)

	Must(t, os.Remove(filepath.Join(w.Home, "sidecar.toml")))
	w.Configure("%s", server.Settings())
	Do(s.Client, wire.PluginReload, wire.PluginReloadParams{})
	hello := Tool("text_to_speech", Args{"text": "Hello.", "output_path": "a.wav"})
	s.Run(hello)
	Equal(t, "the file", bytes.Equal([]byte(w.Read("a.wav")), WAV(Tone(0.2))), true)
	Equal(t, "the model's key is not sent", server.Requests()[0].Authorization, "")

	w.Configure("api_key_env = 'SPEAKER'")
	Do(s.Client, wire.PluginReload, wire.PluginReloadParams{})
	Contains(t, s.Run(hello).ResultText, "add SPEAKER=")
	w.Write(filepath.Join(w.Home, ".env"), "SPEAKER="+key)
	Do(s.Client, wire.PluginReload, wire.PluginReloadParams{})
	server.Answer(401, "wrong key "+key)
	Contains(t, s.Run(hello).ResultText, "401 wrong key")
	Equal(t, "the named key is sent", server.Requests()[1].Authorization, "Bearer "+key)
	Lacks(t, s.Run(Tool("terminal", Args{"command": "echo SPEAKER-${SPEAKER:+set}"})).ResultText, "SPEAKER-set")
	Lacks(t, w.Stored(), key)
}

func TestDoctorTriesALocalPair(t *testing.T) {
	u := newCLIUser(t)
	Need(t, "espeak-ng")
	u.Env = append(u.Env, NoSound(t)...)
	settings := filepath.Join(u.Home, "sidecar.toml")
	u.Configure("%s", WhisperSettings(t))
	u.Model.Script(Say("OK"), Say("OK"))
	out, _ := u.run(0, "", "doctor")
	Contains(t, out, "ok    voice recognizer: whisper-cli", "ok    voice synthesizer: espeak-ng", "ok    voice: a spoken sentence was understood")

	u.Write(settings, strings.Replace(u.Read(settings), WhisperModel(t), u.Path("gone.bin"), 1))
	out, _ = u.run(1, "", "doctor")
	Contains(t, out, "FAIL  voice recognizer: there is no model at", "gone.bin")
}
