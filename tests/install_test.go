package tests

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sidecar/sidecar/sdk/wire"
	. "github.com/sidecar/sidecar/tests/harness"
)

// Root passes checks of permissions that users do not, so as root this test becomes a user without an account.
func TestAnOrdinaryUserCanDoTheMainJob(t *testing.T) {
	t.Parallel()
	const uid = "54321"
	w := NewWorld(t)
	w.Write("old/file", "x")
	w.Write(w.UserHome+"/bin/sidecar", fileText(t, Binary))
	Must(t, os.Remove(w.Binary)) // a hard link, through which the chown below would reach every test's binary
	w.Binary = w.UserHome + "/bin/sidecar"
	Must(t, os.Chmod(w.Binary, 0o755))
	if os.Getuid() == 0 {
		w.Write(w.UserHome+"/as-user", "#!/bin/sh\nexec "+Need(t, "setpriv")+" --reuid "+uid+" --regid "+uid+" --clear-groups "+w.Binary+` "$@"`)
		w.Binary = w.UserHome + "/as-user"
		Must(t, filepath.WalkDir(filepath.Dir(w.UserHome), func(path string, _ fs.DirEntry, _ error) error { return os.Chown(path, 54321, 54321) }))
	}
	h := w.Serve()
	s := h.Create(wire.CreateParams{Checkpoints: true})
	// A script hides what it does from the gate, which leaves it to the sandbox.
	w.Write("build.sh", "#!/bin/sh\nid -u > made; touch ~/outside\n")
	h.Model.Script(Calls(Shell("./build.sh")), Calls(Shell("rm -rf old")))
	s.Submit("build, and tidy up")
	Contains(t, s.Result().Output, "outside")
	s.Answer(s.Card(), "once")
	Equal(t, "the turn", s.End().Status, "complete")
	Equal(t, "a user ran it", w.Read("made") != "" && w.Read("made") != "0\n", true)
	Equal(t, "the sandbox was left, or the delete did not run", w.Exists(w.UserHome+"/outside") || w.Exists("old"), false)
	s.Slash("undo")
	Equal(t, "after /undo", w.Read("old/file")+w.Read("made"), "x")
}

func TestVersionAndHelp(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	Equal(t, "--version", runIn(w, "--version"), runIn(w, "version"))
	Equal(t, "the first word", strings.Fields(runIn(w, "version"))[0], "sidecar")
	Contains(t, runIn(w, "--help"), "Commands:", "Examples:\n  sidecar setup")
	Contains(t, runIn(w, "plugin", "add", "--help"), "--trust", "Examples:\n  sidecar plugin")
}

func TestBashCompletes(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	// The words are split as bash splits them; a last _ is the empty word.
	for line, want := range map[string]string{
		"com": "completion", "plugin re": "remove reload", "--con": "--continue", "grants --j": "--json", "completion _": "bash zsh fish",
		"run -c --mode r": "read-only risk", "run --mode = y": "yolo", "run --mode=y": "yolo", "run -m _": "", "import _": "", "plugin add -- -": "",
	} {
		cmd := exec.Command("bash", "-c", `eval "$(sidecar completion bash)"; COMP_WORDS=(sidecar "${@/#_/}"); COMP_CWORD=$#; _sidecar; echo -n "${COMPREPLY[*]}"`, "bash")
		cmd.Args, cmd.Env = append(cmd.Args, strings.Fields(line)...), append(w.Env, "PATH="+filepath.Dir(Binary))
		got, err := cmd.CombinedOutput()
		Must(t, err)
		Equal(t, line, string(got), want)
	}
}
