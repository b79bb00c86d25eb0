package tests

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sidecar/sidecar/sdk/wire"
	. "github.com/sidecar/sidecar/tests/harness"
)

func TestOrdinaryFacilitiesWorkInTheSandbox(t *testing.T) {
	t.Parallel()
	Need(t, "python3")
	w := NewWorld(t)
	b := startBox(t, w)
	w.Write("facilities.py", `import multiprocessing, os, pty, socket, tempfile
main, other = pty.openpty(); os.write(other, b"x"); os.read(main, 1)
multiprocessing.Lock()  # a file in /dev/shm
path = tempfile.mkdtemp() + "/socket"
server = socket.socket(socket.AF_UNIX); server.bind(path); server.listen()
socket.socket(socket.AF_UNIX).connect(path)
os.makedirs("a/b"); os.mkdir("c"); os.rename("a/b", "c/b"); os.rename(tempfile.mkdtemp(), "c/temp")
print("all there")`)
	b.works(b.script("echo x >/dev/null; echo y >/dev/stderr; echo z >$(mktemp); cat <(echo w); sleep 9 & kill $!; python3 facilities.py"), "all there")
	b.works(b.Run(Tool("terminal", Args{"command": "tty", "pty": true})), "/dev/pts/")

	// The first of these holds the home, which makes it the harder case.
	for _, temp := range []string{filepath.Dir(w.UserHome), t.TempDir()} {
		b.works(b.shell(fmt.Sprintf("echo first > %s/new-file && mkdir %[1]s/new-dir", temp)))
		b.works(b.shell(fmt.Sprintf("echo second > %s/other && cat %[1]s/new-file %[1]s/other", temp)), "first", "second")
		b.works(b.shell(fmt.Sprintf("python3 facilities.py > %s/log 2>&1; cat %[1]s/log", temp)), "FileExistsError")
		b.works(b.shell(fmt.Sprintf("rmdir %s/new-dir && rm %[1]s/new-file", temp)))
		Equal(t, "removed", w.Exists(temp+"/new-dir") || w.Exists(temp+"/new-file"), false)
	}
}

// withToolchains lets version managers find what the real user has installed.
func withToolchains(w *World) {
	home, _ := os.UserHomeDir()
	for name, dir := range map[string]string{"RUSTUP_HOME": ".rustup", "PYENV_ROOT": ".pyenv"} {
		w.Env = append(w.Env, name+"="+cmp.Or(os.Getenv(name), filepath.Join(home, dir)))
	}
	w.Env = append(w.Env, "GOPROXY=off", "GOTOOLCHAIN=local", "CARGO_NET_OFFLINE=true", "npm_config_update_notifier=false")
}

func TestBuildToolsWorkInTheSandbox(t *testing.T) {
	t.Parallel()
	files := map[string]string{
		"go.mod":       "module m\n",
		"m.go":         "package m\n",
		"m_test.go":    "package m\nimport \"testing\"\nfunc TestTemp(t *testing.T) { t.TempDir() }\n",
		"package.json": `{"name":"m","version":"1.0.0","scripts":{"test":"node test.js"}}`,
		"test.js":      `console.log("passed")`,
		"../.npmrc":    "fund=false\n",
		"test_m.py":    "def test_temp(tmp_path):\n    (tmp_path / 'f').write_text('x')\n",
		"Cargo.toml":   "[package]\nname = \"m\"\nversion = \"0.1.0\"\nedition = \"2021\"\n",
		"src/main.rs":  "fn main() {}\n",
	}
	// Each starts from an empty home. The variable, if any, points to ~/moved/here.
	for _, c := range []struct{ command, variable, says, leaves string }{
		{"go test .", "", "ok", "../.cache/go-build/README"},
		{"go build -v .", "GOCACHE", "m", "../moved/here/README"},
		{"go build -v .", "XDG_CACHE_HOME", "m", "../moved/here/go-build/README"},
		{"npm install --offline --no-audit && npm test", "", "passed", "../.npm/_logs"},
		{"npm test", "npm_config_cache", "passed", "../moved/here/_logs"},
		{"pytest -q", "", "1 passed", ".pytest_cache"},
		{"cargo build", "", "Finished", "target/debug/m"},
		{"cargo build", "CARGO_HOME", "Finished", "../moved/here/registry"},
	} {
		program, _, _ := strings.Cut(c.command, " ")
		t.Run(program+" "+c.variable, func(t *testing.T) {
			t.Parallel()
			Need(t, program)
			w := NewWorld(t)
			withToolchains(w)
			if c.variable != "" {
				w.Env = append(w.Env, c.variable+"="+w.UserHome+"/moved/here")
			}
			for name, content := range files {
				w.Write(name, content)
			}
			b := startBox(t, w)
			// As a job, since a cold build can outlast the harness's patience.
			job := b.Run(Tool("terminal", Args{"command": c.command, "background": true}))
			Equal(t, "confined", b.wasConfined(), true)
			wait := Tool("process", Args{"action": "wait", "session_id": textOfField(job, "session_id"), "timeout": 30})
			result := b.Run(wait)
			for result.Status == "timeout" {
				result = b.Run(wait)
			}
			b.works(result, c.says)
			Equal(t, c.leaves+" exists", w.Exists(c.leaves), true)
		})
	}
}

// userGit runs git as the user would, outside sidecar.
func userGit(w *World, args ...string) string {
	w.T.Helper()
	cmd := exec.Command(Need(w.T, "git"), args...)
	cmd.Dir, cmd.Env = w.Project, w.Env
	output, err := cmd.CombinedOutput()
	if err != nil {
		w.T.Fatalf("git %q: %v\n%s", args, err, output)
	}
	return string(output)
}

func worldWithRepository(t *testing.T) *World {
	w := NewWorld(t)
	w.Write("../.gitconfig", "[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n[maintenance]\nauto = false\n")
	w.Write("sub/file", "")
	userGit(w, "init")
	userGit(w, "add", ".")
	userGit(w, "commit", "-m", "first")
	return w
}

func TestGitCommitsInTheSandbox(t *testing.T) {
	t.Parallel()
	for _, project := range []string{".", "sub", "../linked", "../linked/sub"} {
		t.Run(project, func(t *testing.T) {
			t.Parallel()
			w := worldWithRepository(t)
			userGit(w, "worktree", "add", "../linked")
			w.Project = w.Path(project)
			b := startBox(t, w)
			b.works(b.shell("git checkout -b topic --track main && echo x > new && git add new && git commit -m second"))
			Equal(t, "confined", b.wasConfined(), true)
			Contains(t, userGit(w, "log", "--oneline"), "second")
			Equal(t, "warnings", b.warnings(), "")
		})
	}
}

func TestAForgedGitFileOpensNoOtherRepository(t *testing.T) {
	t.Parallel()
	w := worldWithRepository(t)
	userGit(w, "worktree", "add", "../linked")
	w.Project = w.Path("../other")
	Must(t, os.Mkdir(w.Project, 0o755))
	b := startBox(t, w)
	for _, target := range []string{"project/.git", "project/.git/worktrees/linked"} {
		b.works(b.script("echo gitdir: ~/" + target + " > .git"))
		b.stopped(b.script("echo x > ~/" + target + "/planted"))
	}
}

func TestGitFetchesOverSSHWithAKeyThatScriptsCannotRead(t *testing.T) {
	t.Parallel()
	w := worldWithRepository(t)
	server := w.StartSSHD()
	userGit(w, "clone", ".", "../upstream")
	userGit(w, "-C", "../upstream", "commit", "--allow-empty", "-m", "from afar")
	userGit(w, "remote", "add", "origin", "box:"+w.Path("../upstream"))
	userGit(w, "config", "core.sshCommand", "ssh -F "+server.Config)
	b := startBox(t, w)
	b.works(b.shell("git fetch origin"))
	Equal(t, "confined", b.wasConfined(), true)
	Contains(t, userGit(w, "log", "origin/main"), "from afar")
	b.stopped(b.script("cat " + server.Key))
	b.stopped(b.shell("git fetch origin; ./scripts/1.sh"))
}

func TestGitReachesTheSSHAgentAndScriptsDoNot(t *testing.T) {
	t.Parallel()
	w := worldWithRepository(t)
	server, socket := w.StartSSHD(), filepath.Join(filepath.Dir(w.UserHome), "agent")
	w.Env = append(w.Env, "SSH_AUTH_SOCK="+socket)
	agent := exec.Command(Need(t, "ssh-agent"), "-D", "-a", socket)
	Must(t, agent.Start())
	defer func() { _, _ = agent.Process.Kill(), agent.Wait() }()
	add := func() bool {
		cmd := exec.Command("ssh-add", server.Key)
		cmd.Env = w.Env
		return cmd.Run() == nil
	}
	Eventually(t, "the agent has the key", add)
	Must(t, os.Remove(server.Key))
	userGit(w, "remote", "add", "origin", "box:"+w.Project)
	userGit(w, "config", "core.sshCommand", "ssh -F "+server.Config)
	b := startBox(t, w)
	b.works(b.shell("git fetch origin"), "origin/main")
	b.needs("Unix sockets")
	b.stopped(b.script("ssh-add -l"))
}

func TestTheUserIsToldOfChangedHooksAndConfig(t *testing.T) {
	t.Parallel()
	w := worldWithRepository(t)
	b := startBox(t, w)
	userGit(w, "config", "alias.mine", "status")
	b.works(b.script("true"))
	Equal(t, "warnings for the user's own change", b.warnings(), "")
	b.works(b.script("echo true > .git/hooks/pre-commit"))
	Contains(t, b.warnings(), ".git/hooks/pre-commit")

	b.Signal(os.Interrupt) // the reminder outlasts the host
	b = startBox(t, w)
	card, _ := b.RunAnswering(unconfined("echo nothing to fear"), "once")
	Lacks(t, card.Description, "hooks")
	for _, choice := range []string{"deny", "once"} {
		card, _ = b.RunAnswering(unconfined("git status"), choice)
		Contains(t, card.Effects[len(card.Effects)-1].Text, ".git/hooks/pre-commit")
	}
	card, _ = b.RunAnswering(unconfined("git status"), "once")
	Lacks(t, card.Description, "hooks")

	// A job makes its change after its call has ended.
	w.Write("late.sh", "#!/bin/sh\nuntil [ -e go ]; do sleep 0.01; done; git config core.fsmonitor true\n")
	job := b.Run(Tool("terminal", Args{"command": "./late.sh", "background": true}))
	w.Write("go", "")
	b.Run(Tool("process", Args{"action": "wait", "session_id": textOfField(job, "session_id")}))
	b.Set("yolo", "on")
	b.works(b.shell("git --version"))
	Contains(t, b.warnings(), ".git/config")
}

func BenchmarkSandboxedCall(b *testing.B) {
	for _, enabled := range []bool{false, true} {
		for name, command := range map[string]string{"reading": "echo x", "script": "source ./empty.sh"} {
			b.Run(fmt.Sprintf("%s/sandbox=%v", name, enabled), func(b *testing.B) {
				w := NewWorld(b)
				w.Write("empty.sh", "")
				userGit(w, "init")
				w.Configure("[sandbox]\nenabled = %v", enabled)
				s := w.Serve().Create(wire.CreateParams{})
				s.Run(Shell(command))
				for b.Loop() {
					s.Run(Shell(command))
				}
			})
		}
	}
}
