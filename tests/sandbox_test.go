package tests

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sidecar/sidecar/sdk/wire"
	. "github.com/sidecar/sidecar/tests/harness"
)

// sandboxed is a session whose host can confine.
type sandboxed struct {
	*Session
	*Host
	t       *testing.T
	scripts int
}

func startBox(t *testing.T, w *World) *sandboxed {
	t.Helper()
	h := w.Serve()
	b := &sandboxed{Session: h.Session(), Host: h, t: t}
	b.needs("landlock")
	return b
}

// needs skips the test on a kernel whose sandbox lacks something.
func (b *sandboxed) needs(feature string) {
	b.t.Helper()
	status := b.Snapshot.Info.Sandbox
	if inForce, _, _ := strings.Cut(status, ";"); !strings.Contains(inForce, feature) {
		if os.Getenv("CI") != "" && feature == "landlock" {
			b.t.Fatal(status)
		}
		b.t.Skip(status)
	}
}

func (b *sandboxed) shell(command string) Result { b.t.Helper(); return b.Run(Shell(command)) }

// script runs lines that policy does not see, as a Makefile's would be.
func (b *sandboxed) script(lines string) Result {
	b.t.Helper()
	b.scripts++
	name := fmt.Sprintf("scripts/%d.sh", b.scripts)
	b.Write(name, "#!/bin/bash\nset -e\n"+lines+"\n")
	return b.shell("./" + name)
}

func (b *sandboxed) works(r Result, parts ...string) {
	b.t.Helper()
	if r.IsError || textOfField(r, "sandbox") != "" {
		b.t.Errorf("%s did not work: %s", r.Args, r.ResultText)
	}
	Contains(b.t, r.Output, parts...)
}

func (b *sandboxed) stopped(r Result) {
	b.t.Helper()
	if !r.IsError || !strings.Contains(textOfField(r, "sandbox"), "unconfined") {
		b.t.Errorf("%s was not stopped by the sandbox: %s", r.Args, r.ResultText)
	}
}

func (b *sandboxed) wasConfined() bool {
	return Do(b.Client, wire.AuditList, wire.AuditParams{}).Calls[0].Confined
}

func (b *sandboxed) warnings() (text string) {
	for _, status := range All(b.Client, wire.StatusUpdate) {
		if status.Kind == "warn" {
			text += status.Text + "\n"
		}
	}
	return text
}

func textOfField(r Result, name string) string {
	var fields map[string]any
	_ = json.Unmarshal(r.Result, &fields)
	text, _ := fields[name].(string)
	return text
}

func unconfined(command string) Call {
	return Tool("terminal", Args{"command": command, "unconfined": true})
}

func TestAnUnapprovedScriptWritesOnlyWhereWorkIsDone(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	w.Write("../notes.txt", "mine\n")
	w.Write("../common/old", "")
	w.Write("../go/bin/tool", "")
	w.Configure("[sandbox]\nwritable = [\"~/common\"]")
	b := startBox(t, w)
	b.works(b.script("cat ~/notes.txt; ls ~; echo x > made; echo x > ~/common/new"), "mine", "project")
	Equal(t, "confined", b.wasConfined(), true)
	for _, line := range []string{
		"echo x > ~/notes.txt", "rm ~/notes.txt", "mv ~/notes.txt .", "truncate -s0 ~/notes.txt", "echo x > ~/.bashrc",
		"echo x > ~/go/bin/tool", "ln -s ~/notes.txt link; echo x > link", "ln ~/notes.txt hard",
	} {
		b.stopped(b.script(line))
	}
	Equal(t, "the file outside", w.Read("../notes.txt"), "mine\n")
	Equal(t, "a failure of another kind", textOfField(b.script("cat missing"), "sandbox"), "")

	job := b.Run(Tool("terminal", Args{"command": "./scripts/2.sh", "background": true}))
	b.stopped(b.Run(Tool("process", Args{"action": "wait", "session_id": textOfField(job, "session_id")})))
}

func TestApprovalAndYoloRunAsTheUser(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	w.Write("out.sh", "#!/bin/sh\necho x >> ~/outside\n")
	w.Configure("[[approvals.allow]]\ncommand = \"./out.sh\"")
	b := startBox(t, w)
	b.stopped(b.shell("./out.sh"))
	for range 2 { // whatever the rules, and every time
		card, result := b.RunAnswering(unconfined("./out.sh"), "once")
		Contains(t, card.Description, "sandbox")
		Equal(t, "lasting answers", len(card.Covers), 0)
		b.works(result)
		Equal(t, "confined", b.wasConfined(), false)
	}
	b.stopped(b.shell("./out.sh"))
	b.Set("yolo", "on")
	b.works(b.shell("./out.sh"))
	Equal(t, "runs", w.Read("../outside"), "x\nx\nx\n")
}

func TestWithoutASandboxTheHostSaysSo(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	w.Write("out.sh", "#!/bin/sh\necho x > ~/outside\n")
	w.Configure("[sandbox]\nenabled = false")
	s := w.Serve().Session()
	Equal(t, "status", s.Snapshot.Info.Sandbox, "none: switched off in sidecar.toml")
	s.Run(Shell("./out.sh"))
	Equal(t, "written", w.Read("../outside"), "x\n")
	Equal(t, "confined", Do(s.Client, wire.AuditList, wire.AuditParams{}).Calls[0].Confined, false)
}

func TestSecretsStayHiddenWhereverTheHomeLies(t *testing.T) {
	t.Parallel()
	for name, arrange := range map[string]func(*World){
		"beside the project": func(*World) {},
		"in the project": func(w *World) {
			w.Home = w.Path("state")
			w.Env = append(w.Env, "SIDECAR_HOME="+w.Home)
		},
		"the user's home is the project": func(w *World) { w.Project = w.UserHome },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := NewWorld(t)
			arrange(w)
			w.Write(w.Home+"/.env", "OTHER=hidden-value\n")
			w.Write(w.UserHome+"/.ssh/id_ed25519", "hidden-value")
			w.Write(w.UserHome+"/dotfiles/netrc", "hidden-value")
			Must(t, os.Symlink("dotfiles/netrc", w.UserHome+"/.netrc"))
			w.Write(w.UserHome+"/.bashrc", "# mine\n")
			b := startBox(t, w)
			b.works(b.script("mkdir scripts/out; echo made > scripts/out/f; cat scripts/out/f ~/.bashrc"), "made", "# mine")
			w.Write(w.UserHome+"/.aws/credentials", "hidden-value") // after a ruleset was made
			w.Write(w.UserHome+"/later.txt", "visible")
			b.works(b.script("cat ~/later.txt"), "visible")
			for _, line := range []string{
				"cat ~/.ssh/id_ed25519", "cat ~/.aws/credentials", "cat ~/dotfiles/netrc", "echo x >> ~/.bashrc", "cat $H/.env", "cat $H/logs/sidecar.log",
				"cat $H/state.db", "echo x >> $H/sidecar.toml", "mv $H $H.moved", "ln $H/.env scripts/copy",
			} {
				result := b.script("H=" + w.Home + "\n" + line)
				b.stopped(result)
				Lacks(t, result.Output, "hidden-value")
			}

			b.works(b.shell("echo one > new.txt && cat new.txt"), "one")
			b.works(b.shell("mkdir src && echo two > src/a"))
			b.works(b.shell("mv new.txt old.txt"))
			b.works(b.shell("sed -i s/two/three/ src/a"))
			b.works(b.shell("cat old.txt src/a && rm old.txt"), "one", "three")
			b.works(b.script("ln -s " + w.Home + " scripts/link"))
			b.stopped(b.shell("touch new; mv scripts/link scripts/moved; echo x > scripts/moved/planted"))
			if result := b.script("mkdir build"); name == "beside the project" {
				b.works(result)
			} else {
				Contains(t, textOfField(result, "sandbox"), "cannot add or remove entries")
			}
		})
	}
}

func TestAConfinedCommandCannotReachTheHost(t *testing.T) {
	t.Parallel()
	Need(t, "python3")
	for name, home := range map[string]string{"sockets in the home": ".sidecar", "sockets elsewhere": strings.Repeat("long", 30)} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := NewWorld(t)
			w.Home = filepath.Join(w.UserHome, home)
			w.Env = append(w.Env, "SIDECAR_HOME="+w.Home, "SIDECAR_TOKEN=token-for-this-test-0123456789")
			// Even where the user has opened the folder that holds them.
			w.Configure("[sandbox]\nwritable = [%q]", filepath.Dir(w.UserHome))
			b := startBox(t, w)
			b.needs("Unix sockets")
			environment := b.script("env")
			b.works(environment, "HOME=")
			Lacks(t, environment.Output, b.Token)
			b.stopped(b.script(fmt.Sprintf("cat /proc/%d/environ", b.PID)))
			b.stopped(b.script(fmt.Sprintf("kill -0 %d", b.PID)))

			w.Write("scripts/threads.sh", "#!/bin/bash\nfor t in /proc/$1/task/*; do kill -0 ${t##*/} 2>/dev/null && echo reached; done; echo tried\n")
			for range 20 {
				Equal(t, "the keeper's threads", strings.TrimSpace(b.shell("./scripts/threads.sh $PPID").Output), "tried")
			}

			var sockets []string
			_ = filepath.WalkDir(filepath.Dir(w.UserHome), func(path string, entry os.DirEntry, err error) error {
				if err == nil && entry.Type()&os.ModeSocket != 0 {
					sockets = append(sockets, path)
				}
				return nil
			})
			if len(sockets) < 2 {
				t.Fatalf("want the control socket and a plugin's, found %q", sockets)
			}
			for _, socket := range sockets {
				b.stopped(b.script(`python3 -c 'import socket, sys; socket.socket(socket.AF_UNIX).connect(sys.argv[1])' ` + socket))
			}
		})
	}
}

func TestTheNetworkIsOpenUnlessSwitchedOff(t *testing.T) {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Must(t, err)
	defer func() { _ = listener.Close() }()
	dial := "exec 3<>/dev/tcp/" + strings.Replace(listener.Addr().String(), ":", "/", 1)
	open := startBox(t, NewWorld(t))
	open.works(open.script(dial))
	w := NewWorld(t)
	w.Configure("[sandbox]\nnetwork = false")
	closed := startBox(t, w)
	closed.needs("TCP")
	Contains(t, textOfField(closed.script(dial), "sandbox"), "network is switched off")
}

func TestAGrantWidensTheSandboxOnlyForWhatItCovers(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	w.Write("../work/keep", "kept")
	w.Write("build.sh", "#!/bin/sh\nrm ~/work/keep; echo x > ~/work/keep; echo x > ~/work/new\n")
	w.Write("say.sh", "#!/bin/sh\necho said\n")
	b := startBox(t, w)
	for _, command := range []string{"rm -rf tmp/cache", "rm -rf ~/work/cache", "echo x > ~/work/log", "rm ~/work/log"} {
		b.RunAnswering(Shell(command), "session")
	}
	for _, cache := range []string{"tmp/cache", "../work/cache"} {
		w.Write(cache+"/deep/file", "")
		b.stopped(b.shell("rm -rf " + cache + "; ./build.sh"))
		Equal(t, cache+" is left", w.Exists(cache), false)
	}
	b.works(b.shell("test -e missing && ./say.sh > ~/work/log; true"))
	Equal(t, "an unused log exists", w.Exists("../work/log"), false)
	b.stopped(b.shell("./say.sh > ~/work/log; ./build.sh"))
	Equal(t, "the log", w.Read("../work/log"), "said\n")
	b.works(b.shell("rm ~/work/log"))
	Equal(t, "confined", b.wasConfined(), true)
	Equal(t, "the neighbour", w.Read("../work/keep"), "kept")
	Equal(t, "a new neighbour", w.Exists("../work/new"), false)
}

func TestTheTempFolderBelongsToTheSession(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	b := startBox(t, w)
	temp := strings.TrimSpace(b.script("echo carried > $TMPDIR/f; echo $TMPDIR").Output)
	_, approved := b.RunAnswering(unconfined("cat $TMPDIR/f"), "once")
	b.works(approved, "carried")
	var state string
	Must(t, w.Database().QueryRow("SELECT state FROM sessions").Scan(&state))
	Lacks(t, state, "TMPDIR")

	other := &sandboxed{Session: b.Host.Session(), Host: b.Host, t: t, scripts: 100}
	other.stopped(other.script("echo x > " + temp + "/f"))
	unused := strings.TrimSpace(other.shell("echo $TMPDIR").Output)
	Equal(t, "made", w.Exists(unused), true)
	b.Signal(os.Interrupt)
	Equal(t, "an empty one is left", w.Exists(unused), false)
	Equal(t, "one in use is left", w.Exists(temp), true)
	Must(t, os.Chtimes(temp, time.Time{}, time.Now().AddDate(0, 0, -8)))
	w.Serve().Signal(os.Interrupt)
	Equal(t, "an old one is left", w.Exists(temp), false)
}

func TestCutOutputCanBeReadWithoutAsking(t *testing.T) {
	t.Parallel()
	b := startBox(t, NewWorld(t))
	file := textOfField(b.shell("seq 100000"), "output_file")
	b.works(b.shell("grep -x 50000 "+file), "50000")
	Contains(t, b.Run(Tool("read_file", Args{"path": file})).ResultText, "17")
	b.stopped(b.script("echo x > " + file))
	card, _ := b.RunAnswering(Shell("cat "+filepath.Dir(file)+"/../../../state.db"), "deny")
	Equal(t, "reason", card.Effects[0].Reason, "credentials")
}

func TestExportsOfAScriptCarryNoCodeAndOpenNothing(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	w.Write("../victim/file", "")
	w.Write("env.sh", "export PLAIN=kept GIT_SSH_COMMAND=./mine NODE_OPTIONS='--require ./x' GOCACHE=~/victim XDG_CACHE_HOME=~/victim TMPDIR=~/victim\n")
	b := startBox(t, w)
	Contains(t, textOfField(b.shell("source ./env.sh"), "exports"), "GIT_SSH_COMMAND, NODE_OPTIONS")
	b.stopped(b.script("echo x > $GOCACHE/file"))
	const show = `echo "$PLAIN,$GIT_SSH_COMMAND,$NODE_OPTIONS"`
	_, result := b.RunAnswering(unconfined(show), "once")
	b.works(result, "kept,,")

	b.RunAnswering(Shell("export GIT_SSH_COMMAND=./asked"), "session")
	b.shell("unset GIT_SSH_COMMAND")
	b.shell("export GIT_SSH_COMMAND=./asked")
	b.works(b.shell(show), "kept,./asked,")
}
