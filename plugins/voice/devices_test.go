//go:build linux

package voice_test

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/sidecar/sidecar/internal/voiceop"
	"github.com/sidecar/sidecar/sdk/wire"
	. "github.com/sidecar/sidecar/tests/harness"
)

func TestRecordingEndsOnSilenceWithEverySample(t *testing.T) {
	for _, programs := range [][]string{{"arecord"}, {"sox"}, {"parec", "arecord"}} {
		t.Run(strings.Join(programs, " then "), func(t *testing.T) {
			h := start(t)
			said := slices.Concat(Silence(2), Tone(0.5), Silence(0.8), Tone(0.5))
			h.install(programs...)
			h.setenv(NewFileSound(t, said).Env...)
			announced := 0
			h.Handler.Output = func([]byte) { announced++ }
			h.does(voiceop.Record, "")
			Equal(t, "announcements", announced, 1)
			Equal(t, "the audio is exact", bytes.Equal(h.read(), WAV(said, Silence(1))), true)
		})
	}
}

func TestRecordingEndsAtItsLimits(t *testing.T) {
	h := start(t)
	h.install("arecord")
	h.MaxSeconds, h.WaitSeconds = 3, 2
	h.setenv(NewFileSound(t, Tone(5)).Env...)
	h.does(voiceop.Record, "")
	Equal(t, "bytes", len(h.recorded()), 3*BytesPerSecond)

	h.setenv(NewFileSound(t, nil).Env...)
	h.fails(voiceop.Record, wire.NoSpeech, "in 2 seconds", "muted")
	h.setenv(NewFileSound(t, Tone(0.04)).Env...) // a click
	h.fails(voiceop.Record, wire.NoSpeech)
	h.setenv(NewFileSound(t, bytes.Repeat([]byte{0, 16}, 5*AudioRate)).Env...) // an offset
	h.fails(voiceop.Record, wire.NoSpeech)
	h.SpeechLevel = 9000
	h.setenv(NewFileSound(t, Tone(5)).Env...)
	h.fails(voiceop.Record, wire.NoSpeech, "of the 9000 needed", "speech_level")
}

func TestTheKeyKeepsWhatTheRecorderStillHolds(t *testing.T) {
	h := start(t)
	h.Recorder = script(`trap 'printf tail!; exit 1' INT; printf head; while :; do sleep 1; done`)
	ctx, press := context.WithCancel(t.Context())
	defer press()
	h.Handler.Output = func([]byte) { press() }
	Equal(t, "failure", h.act(ctx, voiceop.Record, "").Failure, nil)
	Equal(t, "whole samples", string(h.recorded()), "headtail")
}

func TestRealSpeechInRealTimeAndBack(t *testing.T) {
	h := start(t)
	pulse, speech := StartPulse(t), Speech(t, Sentence)
	h.install("parec", "paplay", "espeak-ng")
	h.setenv(pulse.Env...)
	h.Recognition.Command, h.SilenceSeconds = WhisperCommand(t), 0
	ctx, press := context.WithCancel(t.Context())
	defer press()
	h.Handler.Output = func([]byte) { go func() { pulse.Say(speech); press() }() }
	Equal(t, "failure", h.act(ctx, voiceop.Record, "").Failure, nil)
	Contains(t, Words(h.does(voiceop.Transcribe, "").Text), Words(Sentence))

	h.does(voiceop.Synthesize, "Hello, how are you today?")
	h.does(voiceop.Play, "")
	Contains(t, Transcribed(t, pulse.Played()), "how are you today")
}

func TestEachPlayerPlaysTheWholeFile(t *testing.T) {
	for _, programs := range [][]string{{"paplay", "aplay"}, {"sox"}} {
		t.Run(strings.Join(programs, " then "), func(t *testing.T) {
			h, sound := start(t), NewFileSound(t, nil)
			h.install(programs...)
			h.setenv(sound.Env...)
			h.write(WAV(Tone(1)))
			h.does(voiceop.Play, "")
			Equal(t, "played", bytes.HasPrefix(sound.Played(), Tone(1)), true)
		})
	}
}

func TestDevicesFailEachInItsOwnWay(t *testing.T) {
	h := start(t)
	h.write(WAV(Tone(0.1)))
	h.fails(voiceop.Record, wire.NoMicrophone, "no recorder is installed", "alsa-utils")
	h.fails(voiceop.Play, wire.NoSpeaker, "no player is installed")
	h.install("parec", "arecord", "sox", "paplay", "aplay")
	h.fails(voiceop.Record, wire.NoMicrophone, "parec: ", "arecord: ", "sox: ", "connect one")
	h.fails(voiceop.Play, wire.NoSpeaker, "paplay: ", "aplay: ", "sox: ")

	h.Recorder = script(`echo 'arecord: main:831: audio open error: Device or resource busy' >&2; exit 1`)
	h.Player = h.Recorder
	h.fails(voiceop.Record, wire.DeviceBusy, "the microphone is busy", "close the program")
	h.fails(voiceop.Play, wire.DeviceBusy, "the speaker is busy")
	h.Recorder = []string{"no-such-recorder"}
	h.fails(voiceop.Record, wire.NoMicrophone, "no-such-recorder is not on PATH")

	h.Recorder = script(`cat "$1"; echo unplugged >&2; exit 1`, filepath.Join(h.bin, "pcm"))
	Must(t, os.WriteFile(filepath.Join(h.bin, "pcm"), Silence(1), 0o600))
	h.fails(voiceop.Record, wire.NoMicrophone, "unplugged")
	Must(t, os.WriteFile(filepath.Join(h.bin, "pcm"), Tone(1), 0o600))
	h.does(voiceop.Record, "")
	Equal(t, "what was said before it failed", len(h.recorded()), BytesPerSecond)
}

func TestARecorderThatDeliversNothingIsGivenUp(t *testing.T) {
	h := start(t)
	h.Recorder = script("sleep 60")
	h.fails(voiceop.Record, wire.NoMicrophone, "delivered nothing for 5s")
}

func TestNoProgramComesFromTheProject(t *testing.T) {
	h := start(t)
	planted := filepath.Join(h.Context.Project, "espeak-ng")
	Must(t, os.WriteFile(planted, []byte("#!/bin/sh\n"), 0o700))
	Must(t, os.Symlink(planted, filepath.Join(h.bin, "espeak-ng")))
	h.setenv("PATH=.::" + h.Context.Project + ":" + h.bin)
	h.fails(voiceop.Synthesize, wire.NoSynthesizer, "install espeak-ng")
	h.Speech.Command = []string{"./espeak-ng"}
	h.fails(voiceop.Synthesize, wire.NoSynthesizer, "neither a program's name")
	h.Speech.Command = []string{"/bin/sh", "-c", `echo "<$PATH $PWD>" >&2; exit 1`}
	Lacks(t, h.fails(voiceop.Synthesize, wire.SpeechFailed, "<"+h.bin+" /"), h.Context.Project)
}

func TestNoProcessOutlivesACancelOrThePlugin(t *testing.T) {
	for _, action := range []string{voiceop.Record, voiceop.Transcribe, voiceop.Synthesize, voiceop.Play} {
		for _, end := range []string{"cancel", "kill"} {
			t.Run(action+" "+end, func(t *testing.T) {
				h := start(t)
				list := filepath.Join(h.bin, "pids")
				stubborn := script(`trap '' INT TERM; setsid sleep 60 & echo $$ $! >"$1"; sleep 60`, list)
				h.Recorder, h.Player, h.Recognition.Command, h.Speech.Command = stubborn, stubborn, stubborn, stubborn
				h.write(WAV(Tone(0.2)))
				h.Configure(h.Settings)
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				done := make(chan error, 1)
				go func() {
					_, err := h.Run(ctx, h.Request(action, voiceop.Args{Path: h.file, Text: "Hello."}), h.Handler)
					done <- err
				}()
				alive := func() (count int) {
					pids, _ := os.ReadFile(list)
					for field := range strings.FieldsSeq(string(pids)) {
						if pid, _ := strconv.Atoi(field); syscall.Kill(pid, 0) == nil {
							count++
						}
					}
					return count
				}
				Eventually(t, "both run", func() bool { return alive() == 2 })
				if end == "cancel" {
					cancel()
					Must(t, Receive(t, "the result", done))
					Equal(t, "processes left", alive(), 0)
				} else {
					Must(t, syscall.Kill(h.PID(), syscall.SIGKILL))
					_ = Receive(t, "the call's end", done)
					Eventually(t, "both have ended", func() bool { return alive() == 0 })
				}
			})
		}
	}
}
