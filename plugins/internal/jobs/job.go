package jobs

import (
	"bytes"
	"context"
	"errors"
	"os"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/sidecar/sidecar/plugins/internal/output"
	"github.com/sidecar/sidecar/plugins/internal/proctree"
	"github.com/sidecar/sidecar/sdk"
)

const (
	logBytes     = 200_000
	previewBytes = 2000
	commandBytes = 500
	writeTimeout = 5 * time.Second

	interruptGrace = 500 * time.Millisecond
	killGrace      = time.Second
	// settleTime lets what a command leaves behind end by itself, as `>(tee log)` does.
	settleTime = 50 * time.Millisecond
)

// EndOfFile is what a terminal takes for the end of input.
const EndOfFile = "\x04"

// Job is a process tree of a session. It is listed only once it is in the background.
type Job struct {
	// Sandbox is nil if the job runs as the user.
	Sandbox *sdk.Sandbox
	// Done is closed when the tree is gone and its output has been read.
	Done chan struct{}

	table    *Table
	session  string
	command  string
	terminal bool
	tree     *proctree.Tree
	pump     *proctree.Pump
	started  time.Time

	writing sync.Mutex
	stdin   *os.File // nil if the job takes no input

	mu       sync.Mutex
	id       string // empty in the foreground
	pid      int
	notify   bool
	exitCode int
	ended    time.Time
	stripper output.Stripper
	sink     func([]byte)
	log      output.Tail
	newlines int
}

// sink lets the pump write to a job.
type sink struct{ *Job }

func (s sink) Write(chunk []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sink(s.stripper.Strip(chunk))
	return len(chunk), nil
}

func (j *Job) record(text []byte) {
	j.log.Add(text)
	j.newlines += bytes.Count(text, []byte("\n"))
}

// Ending is why a foreground job stopped holding its call.
type Ending int

// The ways in which [Job.Wait] ends.
const (
	Exited Ending = iota
	TimedOut
	Interrupted
)

// Outcome is how a foreground job went.
type Outcome struct {
	Ending Ending
	// Code is the program's own exit code.
	Code int
	// Leftover is the id of the job that holds what the program left running, if anything.
	Leftover string
	// LeftoverErr says why such processes were stopped instead.
	LeftoverErr error
}

// Wait follows a foreground job to its end. The job's sink gets nothing afterwards.
func (j *Job) Wait(ctx context.Context, timeout time.Duration) Outcome {
	var outcome Outcome
	deadline := time.NewTimer(timeout)
	defer deadline.Stop()
	select {
	case <-j.tree.Exited:
	case <-ctx.Done():
		outcome.Ending = Interrupted
		j.tree.Stop(syscall.SIGINT, interruptGrace)
	case <-deadline.C:
		outcome.Ending = TimedOut
		j.tree.Stop(syscall.SIGTERM, killGrace)
	}
	outcome.Code = j.tree.Code
	if j.tree.Survivor != 0 && !j.tree.GoneWithin(settleTime) {
		if ctx.Err() != nil {
			outcome.Ending = Interrupted
			j.tree.Stop(syscall.SIGINT, interruptGrace)
		} else {
			j.pump.Flush()
			if outcome.Leftover, outcome.LeftoverErr = j.table.list(j, j.tree.Survivor); outcome.LeftoverErr == nil {
				go j.follow(&j.tree.LastCode)
				return outcome
			}
			j.tree.Stop(syscall.SIGTERM, killGrace)
		}
	}
	j.finish(outcome.Code)
	return outcome
}

// follow sees a background job to its end. code is read once the tree is gone.
func (j *Job) follow(code *int) {
	j.table.pool.Warm() // this job has taken a keeper for long
	<-j.tree.Gone
	j.finish(*code)
	j.table.Ended(j.Status())
}

func (j *Job) finish(code int) {
	<-j.tree.Gone
	j.pump.Close()
	if j.tree.Lost != nil {
		_, _ = sink{j}.Write([]byte("\n[" + j.tree.Lost.Error() + "]\n"))
	}
	if j.stdin != nil {
		_ = j.stdin.Close()
	}
	j.mu.Lock()
	j.exitCode, j.ended = code, time.Now()
	j.mu.Unlock()
	j.table.finished(j)
	close(j.Done)
}

// Kill stops the job and returns when it is done. Whoever asked needs no notice.
func (j *Job) Kill() { j.kill(killGrace) }

func (j *Job) kill(grace time.Duration) {
	j.mu.Lock()
	j.notify = false
	j.mu.Unlock()
	j.tree.Stop(syscall.SIGTERM, grace)
	<-j.Done
}

// Status describes the job as it is now.
func (j *Job) Status() *sdk.Job {
	j.mu.Lock()
	defer j.mu.Unlock()
	until := j.ended
	if until.IsZero() {
		until = time.Now()
	}
	log := j.log.Bytes()
	return &sdk.Job{
		Id: j.id, SessionId: j.session, Command: j.command, Pid: int32(j.pid), Notify: j.notify,
		Running: j.ended.IsZero(), ExitCode: int32(j.exitCode),
		UptimeSeconds: until.Sub(j.started).Round(time.Millisecond).Seconds(),
		OutputTail:    output.Last(output.Text(log[max(0, len(log)-2*previewBytes):]), previewBytes),
	}
}

// Lines returns the output that is still kept, and how many lines came before it.
func (j *Job) Lines() (lines []string, dropped int) {
	j.mu.Lock()
	text, newlines := output.Text(j.log.Bytes()), j.newlines
	j.mu.Unlock()
	for line := range strings.Lines(text) {
		lines = append(lines, line)
	}
	return lines, newlines - strings.Count(text, "\n")
}

var errNoInput = errors.New("the job's input is closed")

// Write sends data to the job's input, and gives up if the job does not read it.
func (j *Job) Write(ctx context.Context, data string) (int, error) {
	if j.stdin == nil {
		return 0, errNoInput
	}
	j.writing.Lock()
	defer j.writing.Unlock()
	_ = j.stdin.SetWriteDeadline(time.Now().Add(writeTimeout))
	defer context.AfterFunc(ctx, func() { _ = j.stdin.SetWriteDeadline(time.Now()) })()
	n, err := j.stdin.WriteString(data)
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return n, errors.New("the job is not reading its input")
	case err != nil:
		return n, errNoInput
	}
	return n, nil
}

// CloseInput gives the job an end of file.
func (j *Job) CloseInput(ctx context.Context) error {
	if j.terminal {
		_, err := j.Write(ctx, EndOfFile)
		return err
	}
	if j.stdin != nil {
		_ = j.stdin.Close() // closing twice is no fault
	}
	return nil
}
