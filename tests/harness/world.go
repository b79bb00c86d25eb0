package harness

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Key is the provider key that a world's host has.
const Key = "provider-key-for-tests-0123456789"

// World is a user's machine in miniature, under one temporary folder.
type World struct {
	T testing.TB
	// UserHome is $HOME. Home, sidecar's own, and Project lie inside it.
	UserHome, Home, Project string
	// Env is what sidecar is started with. Later entries win.
	Env []string
	// Binary is the sidecar that this world runs.
	Binary string
	Model  *Model

	root string
}

// NewWorld makes the folders and a scripted model, and starts no host.
func NewWorld(t testing.TB) *World {
	t.Helper()
	root, err := os.MkdirTemp("", "w") // short, because sockets will lie in it
	Must(t, err)
	root, err = filepath.EvalSymlinks(root)
	Must(t, err)
	w := &World{T: t, root: root, Binary: filepath.Join(root, "sidecar"), UserHome: filepath.Join(root, "user"), Model: newModel(t)}
	w.Home, w.Project = filepath.Join(w.UserHome, ".sidecar"), filepath.Join(w.UserHome, "project")
	temp := filepath.Join(root, "tmp")
	Must(t, errors.Join(os.MkdirAll(w.Home, 0o700), os.Mkdir(w.Project, 0o755), os.Mkdir(temp, 0o700)))
	Must(t, os.Link(Binary, w.Binary)) // under a name of the world's own, by which Processes knows its keepers
	w.Env = []string{
		"HOME=" + w.UserHome, "TMPDIR=" + temp, "PATH=" + os.Getenv("PATH") + ":" + filepath.Join(w.UserHome, "bin"), "SHELL=/bin/sh", "LANG=C.UTF-8",
		"OPENAI_BASE_URL=" + w.Model.URL, "OPENAI_API_KEY=" + Key, "OPENAI_MODEL=scripted",
		"GORACE=atexit_sleep_ms=0 log_path=" + filepath.Join(root, "race"),
	}
	t.Cleanup(w.cleanUp)
	return w
}

func (w *World) cleanUp() {
	// A host that a command started stops by itself, and must have before its home goes.
	Eventually(w.T, "every process of the test has ended", func() bool { return len(w.Processes()) == 0 })
	reports, _ := filepath.Glob(filepath.Join(w.root, "race.*"))
	for _, report := range reports {
		w.T.Errorf("data race:\n%s", w.Read(report))
	}
	if log, err := os.ReadFile(filepath.Join(w.Home, "logs", "sidecar.log")); w.T.Failed() && err == nil {
		w.T.Logf("the host's log:\n%s", log[max(0, len(log)-4000):])
	}
	_ = filepath.WalkDir(w.root, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // Go's module cache is read-only
		}
		return nil
	})
	Must(w.T, os.RemoveAll(w.root))
}

// Path resolves a name against the project.
func (w *World) Path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(w.Project, name)
}

// Write makes a file and its folders. One that starts with #! is executable.
func (w *World) Write(name, content string) {
	w.T.Helper()
	mode := os.FileMode(0o644)
	if strings.HasPrefix(content, "#!") {
		mode = 0o755
	}
	Must(w.T, os.MkdirAll(filepath.Dir(w.Path(name)), 0o755))
	Must(w.T, os.WriteFile(w.Path(name), []byte(content), mode))
}

// Read returns a file's content, or "" if there is none.
func (w *World) Read(name string) string {
	content, _ := os.ReadFile(w.Path(name))
	return string(content)
}

func (w *World) Exists(name string) bool {
	_, err := os.Lstat(w.Path(name))
	return err == nil
}

// Configure adds to the home's sidecar.toml.
func (w *World) Configure(format string, args ...any) {
	path := filepath.Join(w.Home, "sidecar.toml")
	w.Write(path, w.Read(path)+fmt.Sprintf(format, args...)+"\n")
}

// Command prepares the binary to run in the project.
func (w *World) Command(args ...string) *exec.Cmd {
	cmd := exec.Command(w.Binary, args...)
	cmd.Dir, cmd.Env = w.Project, w.Env
	return cmd
}

// Outcome is how a command of the binary ended.
type Outcome struct {
	Stdout, Stderr string
	Code           int
}

// Run runs the binary to its end.
func (w *World) Run(stdin string, args ...string) Outcome {
	w.T.Helper()
	var stdout, stderr bytes.Buffer
	cmd := w.Command(args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	Must(w.T, cmd.Start())
	done := make(chan error, 1)
	go func() { done <- cmd.Wait() }()
	defer func() { _ = cmd.Process.Kill() }()
	_ = Receive(w.T, "sidecar "+strings.Join(args, " ")+" to end", done)
	return Outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// Stored is everything in sidecar's home, for showing that a secret is not.
func (w *World) Stored() string {
	var all strings.Builder
	_ = filepath.WalkDir(w.Home, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && entry.Name() != ".env" {
			all.WriteString(w.Read(path))
		}
		return nil
	})
	return all.String()
}
