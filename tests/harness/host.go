package harness

import (
	"bufio"
	"database/sql"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	_ "modernc.org/sqlite" // the driver

	"github.com/sidecar/sidecar/sdk/wire"
)

// Host is a running `sidecar serve`.
type Host struct {
	*World
	wire.ReadyLine
	Stdin io.Closer

	cmd        *exec.Cmd
	exited     chan struct{}
	moreStdout []byte
	stderr     strings.Builder
}

// Start makes a world and serves in it.
func Start(t testing.TB) *Host {
	t.Helper()
	return NewWorld(t).Serve()
}

// Serve starts a host, which stops when the test ends.
func (w *World) Serve(args ...string) *Host {
	w.T.Helper()
	h := &Host{World: w, cmd: w.Command(append([]string{"serve", "--exit-with-stdin"}, args...)...), exited: make(chan struct{})}
	h.cmd.Stderr = &h.stderr
	stdout, err := h.cmd.StdoutPipe()
	Must(w.T, err)
	h.Stdin, err = h.cmd.StdinPipe()
	Must(w.T, err)
	Must(w.T, h.cmd.Start())
	ready := make(chan []byte, 1)
	go func() {
		reader := bufio.NewReader(stdout)
		line, _ := reader.ReadBytes('\n')
		ready <- line
		h.moreStdout, _ = io.ReadAll(reader)
		_ = h.cmd.Wait()
		close(h.exited)
	}()
	w.T.Cleanup(func() {
		h.Signal(syscall.SIGTERM)
		if len(h.moreStdout) > 0 || strings.Contains(h.stderr.String(), "panic") && !strings.Contains(h.stderr.String(), "SIGQUIT: quit") {
			w.T.Errorf("after the ready line, stdout: %s\nstderr: %s", h.moreStdout, h.stderr.String())
		}
	})
	if line := Receive(w.T, "the ready line", ready); json.Unmarshal(line, &h.ReadyLine) != nil {
		h.Wait()
		w.T.Fatalf("the host did not start: %s%s", line, h.stderr.String())
	}
	return h
}

// Signal signals the host alone and returns its exit code.
func (h *Host) Signal(signal os.Signal) int {
	h.T.Helper()
	_ = h.cmd.Process.Signal(signal) // it may have ended
	return h.Wait()
}

// Wait returns the host's exit code.
func (h *Host) Wait() int {
	h.T.Helper()
	Receive(h.T, "the host to exit", h.exited)
	return h.cmd.ProcessState.ExitCode()
}

// Stderr is what a host that has exited printed there.
func (h *Host) Stderr() string { return h.stderr.String() }

// Log is the host's log file.
func (w *World) Log() string { return w.Read(filepath.Join(w.Home, "logs", "sidecar.log")) }

// Request builds an HTTP request that carries the token.
func (h *Host) Request(method, path, body string) *http.Request {
	h.T.Helper()
	request, err := http.NewRequestWithContext(h.T.Context(), method, h.URL+path, strings.NewReader(body))
	Must(h.T, err)
	request.Header.Set("Authorization", "Bearer "+h.Token)
	return request
}

// Do sends a request and returns the status and the body.
func (h *Host) Do(request *http.Request) (int, string) {
	h.T.Helper()
	response, err := http.DefaultClient.Do(request)
	Must(h.T, err)
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	Must(h.T, err)
	return response.StatusCode, strings.TrimSpace(string(body))
}

// Database opens the home's database beside the host.
func (w *World) Database() *sql.DB {
	w.T.Helper()
	db, err := sql.Open("sqlite", filepath.Join(w.Home, "state.db")+"?_pragma=busy_timeout(30000)&_txlock=immediate")
	Must(w.T, err)
	w.T.Cleanup(func() { _ = db.Close() })
	return db
}

// HoldDatabase makes the host's next commit wait, for up to its busy timeout, until release is called.
func (w *World) HoldDatabase() (release func()) {
	w.T.Helper()
	tx, err := w.Database().Begin()
	Must(w.T, err)
	return func() { Must(w.T, tx.Rollback()) }
}
