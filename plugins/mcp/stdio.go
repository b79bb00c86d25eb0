package mcp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// exitGrace is how long a server has after its stdin closes, and again after SIGTERM.
const exitGrace = 300 * time.Millisecond

var errEnded = errors.New("the server ended")

// server is the input of a stdio server. It stands in for [mcp.CommandTransport],
// which hangs up at the first stray print, and says only "EOF" of a crash.
type server struct {
	stdin   io.WriteCloser
	process *os.Process
	exited  chan struct{}
	state   *os.ProcessState // set once exited is closed
}

func (c config) start() (mcp.Transport, error) {
	program := c.Command[0]
	cmd := exec.Command(program, c.Command[1:]...)
	cmd.Dir = c.Dir
	cmd.Env, cmd.Stderr = slices.DeleteFunc(os.Environ(), isBridgeVariable), os.Stderr
	const mend = `command lists the program, as a whole path or a name on PATH, and then each argument, as in ["npx", "-y", "NAME"]`
	if c.Dir == "" && !filepath.IsAbs(program) && filepath.Base(program) != program {
		return nil, fmt.Errorf("its program %q is a relative path; %s", program, mend)
	}
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("its program cannot be run (%w); %s", err, mend)
	}
	s := &server{stdin: stdin, process: cmd.Process, exited: make(chan struct{})}
	go func() {
		s.state, _ = s.process.Wait() // cmd.Wait would drop output that is not yet read
		close(s.exited)
	}()
	messages, passed := io.Pipe()
	go func() { _ = passed.CloseWithError(s.sift(stdout, passed, cmd.Stderr)) }()
	return &mcp.IOTransport{Reader: messages, Writer: s}, nil
}

// sift passes messages on and logs every other line. It returns why no more come.
func (s *server) sift(stdout io.Reader, messages, log io.Writer) error {
	lines := bufio.NewScanner(stdout)
	lines.Buffer(nil, mcp.DefaultMaxLineLength)
	for lines.Scan() {
		line, to := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\ufeff"))), log
		if isMessage(line) {
			to = messages
		}
		_, _ = fmt.Fprintf(to, "%s\n", line) // after a hang-up, the server must not block on its output
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		_ = s.process.Kill() // it is stuck in that write, and would hold up the restart
		s.exits()
		return fmt.Errorf("%w after a message over %d MiB", errEnded, mcp.DefaultMaxLineLength>>20)
	}
	return s.ended()
}

// isMessage is also true for a batch, and for a broken message, whose call would otherwise wait.
func isMessage(line []byte) bool {
	var message struct{ JSONRPC string }
	if json.Unmarshal(line, &message) == nil {
		return message.JSONRPC != ""
	}
	return bytes.HasPrefix(bytes.TrimLeft(line, "[ "), []byte("{")) && bytes.Contains(line, []byte(`"jsonrpc"`))
}

func (s *server) ended() error {
	if !s.exits() {
		return fmt.Errorf("%w the connection", errEnded)
	}
	return fmt.Errorf("%w (%s)", errEnded, s.state)
}

func (s *server) exits() bool {
	select {
	case <-s.exited:
		return true
	case <-time.After(exitGrace):
		return false
	}
}

func (s *server) Write(data []byte) (int, error) {
	n, err := s.stdin.Write(data)
	if err != nil {
		err = s.ended()
	}
	return n, err
}

// Close leaves a server that ignores SIGTERM to the keeper.
func (s *server) Close() error {
	err := s.stdin.Close()
	if !s.exits() && s.process.Signal(syscall.SIGTERM) == nil {
		s.exits()
	}
	return err
}
