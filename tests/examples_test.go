package tests

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/sidecar/sidecar/sdk/wire"
	. "github.com/sidecar/sidecar/tests/harness"
)

// develop runs a developer's command, with the real Go caches and no network.
func develop(t *testing.T, dir string, command ...string) {
	t.Helper()
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOPROXY=off", "GOWORK=off")
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %v\n%s", command, err, output)
	}
}

func TestTheSQLiteExampleAsksByTable(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	program := filepath.Join(w.UserHome, "sqlite")
	develop(t, "..", "go", "build", "-o", program, "./examples/sqlite")
	w.Configure("[plugins.sqlite]\ncommand = [%q]\ntrusted = true\nsettings = { database = 'shop.db' }", program)
	_, s := sessionWithTool(w, "sql")
	sql := func(statement string) Call { return Tool("sql", Args{"sql": statement}) }

	s.RunAnswering(sql("CREATE TABLE log (line)"), "session")
	s.Run(sql("CREATE TABLE users (name)"))
	card, _ := s.RunAnswering(sql("INSERT INTO log VALUES (1)"), "session")
	Equal(t, "the card's summary", card.Summary, "INSERT INTO log VALUES (1)")
	s.Run(sql("INSERT INTO log VALUES (2)"))
	for _, uncovered := range []string{"INSERT INTO users VALUES (1)", "WITH c AS (SELECT 1) DELETE FROM log", "DROP TABLE log"} {
		s.RunAnswering(sql(uncovered), "deny")
	}
	Contains(t, s.Run(sql("SELECT 1; DROP TABLE log")).ResultText, "more than one statement")
	Contains(t, s.Run(sql("SELECT line FROM log")).ResultText, `"rows":[[1],[2]]`)
	s.RunAnswering(sql("DROP TABLE log"), "once")
	Contains(t, s.Run(sql("SELECT line FROM log")).ResultText, "no such table")
	Equal(t, "the database lies in the project", w.Exists("shop.db"), true)
}

func TestThePythonExampleSpeaksTheSameProtocol(t *testing.T) {
	t.Parallel()
	protoc := Need(t, "python-grpc-tools-protoc") // from examples/python/requirements.txt
	w := NewWorld(t)
	dir := filepath.Join(w.UserHome, "words")
	source, err := os.ReadFile("../examples/python/plugin.py")
	Must(t, err)
	w.Write(filepath.Join(dir, "plugin.py"), string(source))
	develop(t, "..", protoc, "-I", "sdk/pluginpb", "--python_out", dir, "plugin.proto")
	python := filepath.Join(filepath.Dir(protoc), "python")
	w.Configure("[plugins.words]\ncommand = [%q, %q]\ntrusted = true", python, filepath.Join(dir, "plugin.py"))
	w.Write("long.txt", strings.Repeat("seven.. ", 100_000)+strings.Repeat("eighteen ", 100_000))
	w.Write(filepath.Join(w.UserHome, ".ssh", "id_ed25519"), "not a key")
	h, s := sessionWithTool(w, "word_count")
	count := func(path string) Call { return Tool("word_count", Args{"path": path}) }

	Contains(t, s.Run(count("long.txt")).ResultText, "200000")
	Contains(t, s.Run(count("absent.txt")).Error, "No such file")
	s.RunAnswering(count("~/.ssh/id_ed25519"), "deny")

	s.Start(count("/dev/zero"))
	Contains(t, Await(s.Client, wire.ToolOutput).Text, "so far")
	before := w.AwaitProcesses(python, 1)[0]
	s.Interrupt()
	Contains(t, s.Result().ResultText, `"words"`)
	s.End()
	Equal(t, "the plugin's process", w.AwaitProcesses(python, 1)[0], before)
	h.Signal(syscall.SIGKILL)
	w.AwaitProcesses("", 0)
}

func TestTheScaffoldAndTheTutorialWorkOutsideTheRepository(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	Equal(t, "plugin new", w.Run("", "plugin", "new", "timer").Code, 0)
	Contains(t, w.Run("", "plugin", "new", "timer").Stderr, "already exists")
	Contains(t, w.Run("", "plugin", "new", "../up").Stderr, "cannot name a plugin")
	develop(t, w.Path("timer"), "go", "test", ".")

	page, err := os.ReadFile("../docs/plugins.md")
	Must(t, err)
	snippets := regexp.MustCompile("(?s)```go\n(.*?)```").FindAllStringSubmatch(string(page), -1)
	w.Write("timer/main.go", snippets[0][1])
	w.Write("timer/main_test.go", snippets[1][1])
	develop(t, w.Path("timer"), "go", "test", ".")
	develop(t, w.Path("timer"), "go", "build", "-o", "timer", ".")
	Contains(t, w.Run("", "plugin", "add", "timer", "./timer/timer").Stdout, "countdown")

	h, _ := sessionWithTool(w, "countdown")
	s := withCheckpoints(h)
	s.Start(Tool("countdown", Args{"seconds": 60}))
	card := s.Card()
	Equal(t, "undoable on a stranger's word that it reads", card.Undoable, false)
	Contains(t, card.Undo, "only the tool itself says")
	Equal(t, "the card's summary", card.Summary, "Wait for 60 s")
	s.Answer(card, "once")
	Contains(t, Await(s.Client, wire.ToolOutput).Text, "60 left")
	s.Interrupt()
	Contains(t, s.Result().ResultText, "interrupted")
	h.Signal(syscall.SIGTERM)

	w.Configure("trusted = true")
	_, s = sessionWithTool(w, "countdown")
	Equal(t, "a trusted call", s.Run(Tool("countdown", Args{"seconds": 0})).ResultText, "Time is up.")
}
