package tests

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/sidecar/sidecar/sdk/wire"
	. "github.com/sidecar/sidecar/tests/harness"
)

// BenchmarkKeyToTranscript has the engine note when it starts and ends, since its own time varies by more than sidecar adds.
func BenchmarkKeyToTranscript(b *testing.B) {
	pulse, speech := StartPulse(b), Speech(b, Sentence)
	w := voiceWorld(b, pulse.Env, "")
	engine := strings.Join(WhisperCommand(b), " ")
	w.Write(w.UserHome+"/engine", "#!/bin/bash\nstart=$EPOCHREALTIME\n"+engine[:len(engine)-len("{input}")]+`"$1"`+
		"\necho -n $((${EPOCHREALTIME/./} - ${start/./}))us > ~/took\n")
	w.Configure(`[voice.recognition]` + "\n" + `command = ["~/engine", "{input}"]`)
	s := voiceSession(w.Serve(), "voice_only")
	var own, added timings
	for b.Loop() {
		record(s, "start")
		pulse.Say(speech)
		released := time.Now()
		record(s, "stop")
		Await(s.Client, wire.VoiceTranscript)
		whole := time.Since(released)
		noted, err := os.ReadFile(w.UserHome + "/took")
		Must(b, err)
		took, err := time.ParseDuration(string(noted))
		Must(b, err)
		own, added = append(own, took), append(added, whole-took)
	}
	own.report(b, "engine")
	added.report(b, "added")
}

// BenchmarkFirstSound is from the prompt to the speaker, while the reply never ends.
func BenchmarkFirstSound(b *testing.B) {
	var times timings
	for b.Loop() {
		pulse := StartPulse(b)
		h := voiceWorld(b, pulse.Env, "").Serve()
		s := voiceSession(h, "all")
		h.Model.Script(Stall(Sentence+" And", nil, nil))
		sent := time.Now()
		s.Submit("go")
		Eventually(b, "sound comes", func() bool { return len(pulse.Played()) > 0 })
		times = append(times, time.Since(sent))
		s.Interrupt()
	}
	times.report(b, "first-sound")
}
