//go:build linux

package tests

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/sidecar/sidecar/sdk/wire"
	. "github.com/sidecar/sidecar/tests/harness"
)

var (
	onBox     = wire.CreateParams{Remote: "box"}
	yoloOnBox = wire.CreateParams{Remote: "box", Yolo: true}
)

func serveWithBox(t *testing.T, sshArgs ...string) (*Host, *Box) {
	w := NewWorld(t)
	box := w.AddBox(sshArgs...)
	return w.Serve(), box
}

// addBusybox configures a remote by command, on which there is only bash and busybox.
func addBusybox(w *World) *Box {
	busybox := Need(w.T, "busybox")
	box := &Box{Home: w.UserHome + "/container", Project: w.UserHome + "/container/app"}
	Must(w.T, os.MkdirAll(box.Project, 0o755))
	bin := w.UserHome + "/busybox"
	Must(w.T, os.Mkdir(bin, 0o755))
	Must(w.T, os.Symlink(Need(w.T, "bash"), bin+"/bash"))
	for _, name := range strings.Fields("cat cp env grep head ls mkdir mv readlink rm seq setsid sha256sum sleep sync touch wc") {
		Must(w.T, os.Symlink(busybox, bin+"/"+name))
	}
	w.Configure("[remotes.box]\ncommand = [\"env\", \"-i\", \"HOME=%s\", \"PATH=%s\", \"PLACE=box\"]\ndir = \"app\"", box.Home, bin)
	return box
}

func onEachKindOfRemote(t *testing.T, test func(*testing.T, *Host, *Box)) {
	t.Parallel()
	for name, add := range map[string]func(*World) *Box{"ssh": func(w *World) *Box { return w.AddBox() }, "command": addBusybox} {
		t.Run(name, func(t *testing.T) {
			w := NewWorld(t)
			box := add(w)
			test(t, w.Serve(), box)
		})
	}
}

// remoteEscapees starts five sleeps, four of which try to get away.
const remoteEscapees = "env -i setsid sleep 302 & setsid sleep 302 & (trap '' HUP; exec sleep 302) >/dev/null 2>&1 & (sleep 302 &); sleep 302"

func TestRemoteCommandsCarryTheirDirectoryAndExportsButNoLocalVariable(t *testing.T) {
	onEachKindOfRemote(t, func(t *testing.T, h *Host, box *Box) {
		s := h.Create(wire.CreateParams{Remote: "box", Yolo: true, ClientEnv: map[string]string{"ONLY_HERE": "local"}})
		first := s.Run(Shell(`echo "$PLACE|$HOME|$PWD|$ONLY_HERE"; mkdir "it's"; cd "it's"; export KEPT=$'a\n\\b é'; unset PLACE; exit 3`))
		Equal(t, "the first call", fmt.Sprint(strings.TrimSpace(first.Output), first.ExitCode), "box|"+box.Home+"|"+box.Project+"|3")
		Equal(t, "the second call", strings.TrimSpace(s.Run(Shell(`echo "$PLACE|$PWD|$KEPT"; cat`)).Output), "|"+box.Path("it's")+"|a\n\\b é")

		Must(t, os.Remove(box.Path("it's")))
		Contains(t, s.Run(Shell("touch misplaced")).Error, "does not exist", "is now "+box.Project)
		Equal(t, "after the directory went", strings.TrimSpace(s.Run(Shell("pwd; ls")).Output), box.Project)
		Contains(t, s.Run(Tool("terminal", Args{"command": "true", "pty": true})).Error, "no pty on box")
		Contains(t, s.Run(Tool("terminal", Args{"command": "echo begun; sleep 300", "timeout": 1})).Output, "begun", "timed out")
	})
}

func TestARemoteSessionConnectsAtItsFirstCallAndOnlyOnce(t *testing.T) {
	t.Parallel()
	h, box := serveWithBox(t)
	h.Write("AGENTS.md", "local notes")
	s := h.Create(onBox)
	Equal(t, "info", s.Snapshot.Info.Remote+" "+s.Snapshot.Info.Cwd, "box box:~/app")
	s.Submit("hello")
	s.End()
	Contains(t, h.Model.Last().Messages[0].Text(), "~/app, on the remote machine box")
	Lacks(t, h.Model.Last().Messages[0].Text(), "local notes")
	Equal(t, "connections before a call", box.Connections.Load(), 0)
	for range 5 {
		Equal(t, "exit code", s.Run(Shell("true")).ExitCode, 0)
	}
	Equal(t, "a file tool failed", s.Run(Tool("write_file", Args{"path": "shared", "content": "x"})).IsError, false)
	Equal(t, "connections", box.Connections.Load(), 1)
	Contains(t, fmt.Sprint(s.Refused(wire.InvalidParams, "session.create", Args{"remote": "bx"})), "remote")
}

func TestRemoteCallsAreJudgedForTheirMachineAndGrantsStayThere(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	box := w.AddBox()
	w.Configure("[remotes.other]\ncommand = [\"env\", \"-i\", \"HOME=%s\", \"PATH=/usr/bin:/bin\"]\ndir = \"app\"", box.Home)
	w.Write(box.Path("old/file"), "")
	h := w.Serve()
	s := h.Create(onBox)
	Equal(t, "everyday work", s.Run(Shell("touch new")).ExitCode, 0)
	card, _ := s.RunAnswering(Tool("read_file", Args{"path": "~/.ssh/id_rsa"}), wire.Deny)
	Equal(t, "the credential", card.Effects[0].Target, box.Home+"/.ssh/id_rsa")

	card, _ = s.RunAnswering(Shell("rm -r old"), wire.Always)
	Equal(t, "the card", card.Remote+"|"+card.Cwd+"|"+card.Description, "box|box:"+box.Project+"|recursive delete, on box")
	Lacks(t, card.Effects[0].Text, "1 file") // that would be from the local disk
	Equal(t, "deleted", w.Exists(box.Path("old")), false)
	Contains(t, h.Create(onBox).Run(Shell("rm -r old")).Output, "No such file")
	for _, samePath := range []wire.CreateParams{{Remote: "other"}, {Cwd: box.Project}} {
		h.Create(samePath).RunAnswering(Shell("rm -r old"), wire.Deny)
	}

	h.Signal(syscall.SIGTERM)
	settings := w.Home + "/sidecar.toml"
	w.Write(settings, strings.NewReplacer("remotes.box", "remotes.before", "remotes.other", "remotes.box", `"app"`, `"~/app"`).Replace(w.Read(settings)))
	w.Serve().Create(onBox).RunAnswering(Shell("rm -r old"), wire.Deny)
}

func TestThirdPartyToolsOfARemoteSessionStayLocal(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	box := w.AddBox()
	dirs := make(chan string, 1)
	w.AddPuppet(Puppet{Run: func(cue Cue) Move { dirs <- cue.Dir; return Move{} }})
	card, _ := w.Serve().Create(onBox).RunAnswering(Tool("act", Args{}), wire.Once)
	Equal(t, "where", card.Remote+card.Cwd+" "+Receive(t, "the call", dirs), w.UserHome+" "+w.UserHome)
	Equal(t, "connections", box.Connections.Load(), 0)
}

func TestAnInterruptSignalsAndThenKillsTheRemoteTree(t *testing.T) {
	onEachKindOfRemote(t, func(t *testing.T, h *Host, _ *Box) {
		bystander := h.Create(yoloOnBox)
		bystander.Run(Shell("sleep 303 &"))
		s := h.Create(yoloOnBox)
		s.Start(Shell("echo begun; trap 'echo caught' INT; " + remoteEscapees + "; trap '' INT TERM; sleep 302"))
		h.AwaitProcesses("sleep 302", 5)
		s.Interrupt()
		result := s.Result()
		Equal(t, "exit code", result.ExitCode, 130)
		Contains(t, result.Output, "begun", "caught", interruptedMark)
		Equal(t, "sleeps left, and the other session's", [2]int{len(h.PIDs("sleep 302")), len(h.PIDs("sleep 303"))}, [2]int{0, 1})
	})
}

func TestAnApprovedRemoteCallGetsACleanSlate(t *testing.T) {
	t.Parallel()
	h, box := serveWithBox(t)
	s := h.Create(onBox)
	s.Start(risky("ran"))
	card := s.Card()
	release := h.HoldDatabase()
	s.Answer(card, wire.Once)
	s.Interrupt()
	release()
	Contains(t, s.Result().Approval, "approved by the user.")
	Equal(t, "ran", h.Exists(box.Path("ran")), true)
}

func TestNothingRemoteOutlivesTheLink(t *testing.T) {
	t.Parallel()
	for name, cut := range map[string]func(*Host, *Box){
		"closed":      func(_ *Host, box *Box) { box.Cut() },
		"silent":      func(_ *Host, box *Box) { box.Silent.Store(true) },
		"killed host": func(h *Host, _ *Box) { h.Signal(syscall.SIGKILL) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h, box := serveWithBox(t)
			s := h.Create(yoloOnBox)
			s.Run(Tool("terminal", Args{"command": "trap '' TERM HUP; sleep 302", "background": true}))
			s.Start(Shell("echo once >> runs; " + remoteEscapees))
			h.AwaitProcesses("sleep 302", 6)
			cut(h, box)
			h.AwaitProcesses("sleep 302", 0)
			if name == "killed host" {
				awaitNoProcesses(h.World)
				return
			}
			result := s.Result()
			s.End()
			Equal(t, "exit code", result.ExitCode, 255)
			Contains(t, result.Output, "connection to box was lost")
			box.Silent.Store(false)
			box.Cut()
			Equal(t, "runs, over a new connection", strings.TrimSpace(s.Run(Shell("cat runs")).Output), "once")
		})
	}
}

func TestAnUnreachableMachineIsRetriedUntilAnInterrupt(t *testing.T) {
	t.Parallel()
	h, box := serveWithBox(t)
	s := h.Create(yoloOnBox)
	for range 2 { // before the machine is known, and after
		box.Down.Store(true)
		box.Cut()
		s.Start(Shell("echo interrupted >> runs"))
		Contains(t, Await(s.Client, wire.StatusUpdate).Text, "cannot reach box")
		s.Interrupt()
		Equal(t, "exit code", s.Result().ExitCode, 130)
		s.End()

		s.Start(Shell("echo ran >> runs"))
		Await(s.Client, wire.StatusUpdate)
		box.Down.Store(false)
		Equal(t, "exit code", s.Result().ExitCode, 0)
		s.End()
	}
	Equal(t, "runs", h.Read(box.Path("runs")), "ran\nran\n")
}

func TestRemoteSetupFaultsNameTheirMend(t *testing.T) {
	t.Parallel()
	for mend, sshArg := range map[string]string{"check its host key": "-oUserKnownHostsFile=/dev/null", "ssh-add": "-oPubkeyAuthentication=no"} {
		h, box := serveWithBox(t, sshArg)
		Contains(t, h.Create(onBox).Run(Shell("true")).Error, mend)
		Equal(t, "attempts", box.Connections.Load(), 1)
	}
	terminal, _ := serveWithBox(t, "-tt")
	Contains(t, terminal.Create(onBox).Run(Shell("true")).Error, "take -t")
	spaced, _ := serveWithBox(t, "-oPubkeyAuthentication no")
	Contains(t, spaced.Create(onBox).Run(Shell("true")).Error, "`ssh '-oPubkeyAuthentication no' -F")
	w := NewWorld(t)
	w.Configure("[remotes.bare]\ncommand = [\"env\", \"-i\", \"PATH=%s\"]\n[remotes.absent]\ncommand = [\"no-such-client\"]", w.Project)
	for name, script := range map[string]string{"merged": "$0 2>&1", "deaf": "$0 </dev/null", "doubled": "bash $0", "homeless": "env -u HOME $0"} {
		w.Configure("[remotes.%s]\ncommand = ['sh', '-c', %q]", name, script)
	}
	w.AddBox()
	h := w.Serve()
	for mend, params := range map[string]wire.CreateParams{
		"need bash there": {Remote: "bare"}, "no-such-client was not found": {Remote: "absent"}, "box/typo does not exist": {Remote: "box", Cwd: "typo"},
		"mixes stdout and stderr": {Remote: "merged"}, "stdin must reach bash": {Remote: "deaf"},
		"sidecar appends bash": {Remote: "doubled"}, "HOME is not set there": {Remote: "homeless"},
	} {
		Contains(t, h.Create(params).Run(Shell("true")).Error, mend)
	}
}

func TestRemoteJobsTakeInputAndOutnumberTheServersSessions(t *testing.T) {
	t.Parallel()
	h, box := serveWithBox(t)
	s := h.Create(yoloOnBox)
	start := func(command string) string {
		return decodeResult[struct {
			ID string `json:"session_id"`
		}](s, Tool("terminal", Args{"command": command, "background": true})).ID
	}
	var sleeper string
	for range 4 {
		sleeper = start("setsid sleep 304")
	}
	h.AwaitProcesses("sleep 304", 4)
	s.Run(Tool("process", Args{"action": "kill", "session_id": sleeper}))
	Equal(t, "sleeps left", len(h.PIDs("sleep 304")), 3)

	job, data := start("cat > got; echo done; exit 7"), "a\\n\x00\x01\x7f%s\n0é\r\n"+strings.Repeat("x\\", 60_000)
	s.Run(Tool("process", Args{"action": "write", "session_id": job, "data": data}))
	s.Run(Tool("process", Args{"action": "close", "session_id": job}))
	ended := s.Run(Tool("process", Args{"action": "wait", "session_id": job}))
	Equal(t, "the end", fmt.Sprint(ended.Output, ended.ExitCode), "done\n7")
	Equal(t, "the input arrived", h.Read(box.Path("got")) == data, true)
}

func TestRunWorksOnARemoteAndContinuesThere(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	box := w.AddBox()
	w.Serve()
	w.Model.Script(Calls(Shell("mkdir sub; cd sub")), Say("moved"), Calls(Shell("touch made")), Say("done"))
	Contains(t, w.Run("", "run", "--remote", "box", "go").Stdout, "moved")
	Contains(t, w.Run("", "run", "--remote", "box", "--continue", "go on").Stdout, "done")
	Equal(t, "made there", w.Exists(box.Path("sub/made")), true)
}

func TestRemoteScriptsUseTheVirtualenvThereAndCallBackThroughTheGate(t *testing.T) {
	t.Parallel()
	python := Need(t, "python3")
	h, box := serveWithBox(t)
	h.Write(box.Path("old/note"), "kept there")
	h.Write(box.Path(".venv/bin/python"), "#!/bin/sh\nexec "+python+` "$@"`)
	s := h.Create(onBox)
	s.Start(Tool("execute_code", Args{"code": `import os, sidecar_tools as tools
print(os.environ["PLACE"], os.environ["VIRTUAL_ENV"], tools.read_file("old/note")["content"], tools.terminal("rm -r old")["reason"])`}))
	s.Answer(s.Card(), wire.Once)
	nested := s.Card()
	Equal(t, "the nested request", nested.Command+" "+nested.Remote, "rm -r old box")
	s.Answer(nested, wire.Deny)
	s.Result()
	Equal(t, "output", strings.TrimSpace(s.Result().Output), "box "+box.Path(".venv")+" 1|kept there denied")
	s.End()

	s.Start(Tool("execute_code", Args{"code": fmt.Sprintf("import os; print('begun'); os.system(%q)", remoteEscapees)}))
	card := s.Card()
	release := h.HoldDatabase()
	s.Answer(card, wire.Once)
	s.Interrupt() // the clean slate covers this one
	release()
	h.AwaitProcesses("sleep 302", 5)
	s.Interrupt()
	result := s.Result()
	Equal(t, "the end", result.Status+" "+result.Output, "interrupted begun\n[execution interrupted]")
	Equal(t, "sleeps left", len(h.PIDs("sleep 302")), 0)
}

// A low hard limit leaves no room for the tag, as on a system without /proc.
func TestATalkativeRemoteWithoutTagsStillStopsTheProcessGroup(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	login := `echo Welcome; echo noise >&2; ulimit -x 100; exec env -i HOME="$HOME" PATH="$PATH" "$0"`
	w.Configure("[remotes.box]\ncommand = [\"bash\", \"--norc\", \"-c\", %q]", login)
	s := w.Serve().Create(yoloOnBox)
	Equal(t, "output", strings.TrimSpace(s.Run(Shell("ulimit -x")).Output), "100")
	s.Start(Shell("(sleep 302 &); sleep 302"))
	w.AwaitProcesses("sleep 302", 2)
	s.Interrupt()
	Equal(t, "output", s.Result().Output, interruptedMark)
	Equal(t, "sleeps left", len(w.PIDs("sleep 302")), 0)
}

func BenchmarkRemoteCall(b *testing.B) {
	w := NewWorld(b)
	box := w.AddBox()
	w.Write(box.Path("small"), "text\n")
	s := w.Serve().Create(yoloOnBox)
	for name, call := range map[string]Call{
		"true": Shell("true"), "read_file": Tool("read_file", Args{"path": "small"}), "100 MB of output": Shell("yes | head -c 100000000"),
		"write_file of 1 MB": Tool("write_file", Args{"path": "large", "content": strings.Repeat("123456789\n", 100_000)}),
	} {
		b.Run(name, func(b *testing.B) {
			s.Run(call)
			for b.Loop() {
				Equal(b, "failed", s.Run(call).IsError, false)
			}
		})
	}
}
