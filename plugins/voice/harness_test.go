//go:build linux

package voice_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sidecar/sidecar/internal/voiceop"
	"github.com/sidecar/sidecar/plugins/voice"
	"github.com/sidecar/sidecar/sdk/sdktest"
	"github.com/sidecar/sidecar/sdk/wire"
	. "github.com/sidecar/sidecar/tests/harness"
)

func TestMain(m *testing.M) { sdktest.Main(m, voice.New) }

// host starts on a machine with no sound device and no program on PATH.
type host struct {
	*sdktest.Host
	voiceop.Settings
	t         *testing.T
	bin, file string
}

func start(t *testing.T) *host {
	t.Parallel()
	h := &host{Host: sdktest.Start(t), t: t, bin: t.TempDir(), file: filepath.Join(t.TempDir(), "звук и speech.wav")}
	h.Settings = voiceop.Settings{MaxSeconds: 30, SilenceSeconds: 1, WaitSeconds: 20, SpeechLevel: 200}
	h.Recognition.Timeout, h.Speech.Timeout = 120, 120
	h.setenv(append(NoSound(t), "PATH="+h.bin, "HOME="+t.TempDir())...)
	return h
}

func (h *host) setenv(entries ...string) {
	for _, entry := range entries {
		name, _, _ := strings.Cut(entry, "=")
		env := [][]byte{[]byte(entry)}
		for _, old := range h.Context.Env {
			if !strings.HasPrefix(string(old), name+"=") {
				env = append(env, old)
			}
		}
		h.Context.Env = env
	}
}

// install puts real programs on PATH.
func (h *host) install(programs ...string) {
	for _, program := range programs {
		Must(h.t, os.Symlink(Need(h.t, program), filepath.Join(h.bin, program)))
	}
}

// script is a command whose arguments are $1 and on.
func script(body string, args ...string) []string {
	return append([]string{"/bin/sh", "-c", "PATH=/usr/bin:/bin; " + body, "sh"}, args...)
}

func (h *host) write(content []byte) { Must(h.t, os.WriteFile(h.file, content, 0o600)) }

func (h *host) read() []byte {
	content, err := os.ReadFile(h.file)
	Must(h.t, err)
	return content
}

// recorded is the PCM in the file.
func (h *host) recorded() []byte { return h.read()[44:] }

func (h *host) act(ctx context.Context, action, text string) (outcome voiceop.Outcome) {
	h.t.Helper()
	h.Configure(h.Settings)
	result := h.CallContext(ctx, action, voiceop.Args{Path: h.file, Text: text})
	if result.Failed {
		h.t.Fatalf("%s: %v", action, result)
	}
	h.Decode(result, &outcome)
	return outcome
}

func (h *host) does(action, text string) voiceop.Outcome {
	h.t.Helper()
	outcome := h.act(h.t.Context(), action, text)
	if outcome.Failure != nil {
		h.t.Fatalf("%s: %+v", action, *outcome.Failure)
	}
	return outcome
}

func (h *host) fails(action string, reason wire.Reason, parts ...string) string {
	h.t.Helper()
	failure := h.act(h.t.Context(), action, "Hello.").Failure
	if failure == nil {
		h.t.Fatalf("%s worked, want %s", action, reason)
	}
	Equal(h.t, failure.Text, failure.Reason, reason)
	Contains(h.t, failure.Text, parts...)
	return failure.Text
}
