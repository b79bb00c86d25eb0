package tests

import (
	"archive/zip"
	"errors"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/sidecar/sidecar/sdk/wire"
	. "github.com/sidecar/sidecar/tests/harness"
)

var freeze = flag.Bool("freeze", false, "write this version's fixtures into testdata/frozen")

// frozenUser is $HOME while a release is frozen, and the only path in its fixtures.
const frozenUser = "/tmp/sidecar-frozen"

const frozenPicture = "\x89PNG\r\n\x1a\n"

var (
	allowedAlways     = Shell("rm -rf always")
	allowedForSession = Shell("rm -rf session")
)

// TestFreeze tries the script of the next freeze, and with -freeze keeps what it writes.
func TestFreeze(t *testing.T) {
	t.Parallel()
	w, out := NewWorld(t), t.TempDir()
	if *freeze {
		Must(t, os.Mkdir(frozenUser, 0o700))
		t.Cleanup(func() { Must(t, os.RemoveAll(frozenUser)) })
		w.UserHome, w.Home, w.Project = frozenUser, frozenUser+"/.sidecar", frozenUser+"/project"
		Must(t, errors.Join(os.Mkdir(w.Home, 0o700), os.Mkdir(w.Project, 0o755)))
		w.Env = append(w.Env, "HOME="+frozenUser, "PATH=/usr/bin:/bin", "TMPDIR=/tmp")
		out, _ = filepath.Abs("testdata/frozen/" + strings.Fields(runIn(w, "version"))[1])
		Must(t, os.Mkdir(out, 0o755)) // a release's fixtures are never replaced
		for name, text := range map[string]string{
			"openrpc.json": fileText(t, "../sdk/wire/openrpc.json"), "plugin.proto": fileText(t, "../sdk/pluginpb/plugin.proto"),
			"handshake.txt": pluginHandshake(), "defaults.toml": fileText(t, "../sidecar.toml"), "commands.txt": strings.Join(commandLine(w), "\n") + "\n",
		} {
			w.Write(filepath.Join(out, name), text)
		}
	}
	liveIn(w, out)

	for _, transient := range []string{"logs", "run", "gateway.sock", "state.db-shm"} {
		Must(t, os.RemoveAll(filepath.Join(w.Home, transient)))
	}
	Lacks(t, w.Stored(), Key, remoteToken)
	file, err := os.Create(filepath.Join(out, "user.zip"))
	Must(t, err)
	archive := zip.NewWriter(file)
	Must(t, errors.Join(archive.AddFS(os.DirFS(w.UserHome)), archive.Close(), file.Close()))
}

// runIn runs a command that must succeed, and returns its output.
func runIn(w *World, args ...string) string {
	w.T.Helper()
	outcome := w.Run("", args...)
	if outcome.Code != 0 {
		w.T.Fatalf("sidecar %v: %+v", args, outcome)
	}
	return outcome.Stdout
}

// serveWithRelay starts w's host, and the one that its relayed sessions use.
func serveWithRelay(w *World) (near, far *Host) {
	other := NewWorld(w.T)
	other.Env = append(other.Env, "SIDECAR_TOKEN="+remoteToken)
	far = other.Serve()
	w.Env = append(w.Env, "RELAY_KEY="+remoteToken)
	return w.Serve("--settings", `{"relay":{"url":"`+far.URL+`"}}`), far
}

// liveIn leaves some of everything that a home can hold, and ends with a crash.
func liveIn(w *World, out string) {
	t := w.T
	settings, err := os.ReadFile("testdata/frozen/settings.toml")
	Must(t, err)
	w.Write(w.Home+"/sidecar.toml", string(settings))
	w.Write(w.Home+"/AGENTS.md", "Answer briefly.\n")
	for name, text := range map[string]string{"notes.txt": "first\n", "always/file": "kept\n", "session/file": "kept\n", "dot.png": frozenPicture} {
		w.Write(name, text)
	}
	h, far := serveWithRelay(w)

	work := h.Create(wire.CreateParams{Title: "work", Local: true, Instructions: "Call the user captain."})
	h.Model.Script(Say("A dot, in a café."))
	Do(work.Client, wire.PromptSubmit, wire.SubmitParams{SessionRef: work.SessionRef, Text: "what is this?", Attachments: []wire.Attachment{{Path: "dot.png"}}})
	work.End()
	work.RunAnswering(allowedAlways, "always")
	work.RunAnswering(allowedForSession, "session")
	h.Model.Script(Calls(Shell("export FLAVOUR=quince; echo second > notes.txt")), Say("Rewritten."))
	work.Turn("rewrite the notes")
	runIn(w, "sessions", "café") // so that the index holds some messages and lacks others

	far.Model.Script(Say("Greetings from afar."))
	h.Create(wire.CreateParams{Title: "relayed"}).Turn("who is there?")

	spoken := h.Create(wire.CreateParams{Title: "spoken", Local: true})
	spoken.Turn("listen")
	spoken.Slash("voice on")
	upload(spoken, WAV(Tone(1)))
	Await(spoken.Client, wire.VoiceError)

	runIn(w, "export", "-o", filepath.Join(out, "export.json"), "work")
	runIn(w, "backup", filepath.Join(out, "backup.zip"))

	lost := h.Create(wire.CreateParams{Title: "lost", Local: true})
	h.Model.Script(Calls(Shell("echo begun; sleep 311")))
	lost.Submit("take your time")
	h.AwaitProcesses("sleep 311", 1)
	lost.Submit("and then this")
	h.Signal(syscall.SIGKILL)
	Eventually(t, "the plugins have ended", func() bool { return len(w.Processes()) == 0 })
}
