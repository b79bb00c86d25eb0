package terminal

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/sidecar/sidecar/plugins/internal/jobs"
	"github.com/sidecar/sidecar/plugins/internal/output"
	"github.com/sidecar/sidecar/plugins/internal/proctree"
	"github.com/sidecar/sidecar/plugins/internal/sandbox"
	"github.com/sidecar/sidecar/sdk"
)

const commandDescription = `Run a bash command and get its output (stdout and stderr merged) and exit code.
The working directory and exported variables carry over to later calls; functions, aliases and shell options do not.
There is no input: pagers and editors do not open, so pass flags such as -y or -m instead of answering prompts.
Long output is cut in the middle, and the result names a file that holds the rest.
For servers, watchers and anything that may take over 10 minutes, set background and follow the job with the process tool.`

const (
	defaultTimeout  = 180
	maxTimeout      = 600
	maxCommandBytes = 4 << 20

	exitNotRun      = -1
	exitTimedOut    = 124
	exitInterrupted = 130

	interruptedNote = "[Command interrupted]"
)

type commandArgs struct {
	Command    string   `json:"command" sidecar:"command" jsonschema:"The bash command line. It may span several lines."`
	Timeout    *int     `json:"timeout,omitempty" jsonschema:"Seconds until a foreground command is killed: 1 to 600, default 180. The call returns as soon as the command ends."`
	Workdir    string   `json:"workdir,omitempty" sidecar:"workdir" jsonschema:"The directory for this command only."`
	Background bool     `json:"background,omitempty" jsonschema:"Return at once with a session_id for the process tool. The job has no timeout."`
	PTY        bool     `json:"pty,omitempty" jsonschema:"Run in a pseudo-terminal, for programs that need one. To type into it, also set background."`
	Notify     bool     `json:"notify_on_complete,omitempty" jsonschema:"With background: be told when the job ends, instead of polling."`
	Watch      []string `json:"watch_patterns,omitempty" jsonschema:"Not matched; has the effect of notify_on_complete."`
	Unconfined bool     `json:"unconfined,omitempty" sidecar:"unconfined" jsonschema:"Run outside the sandbox, which always asks the user. Only for a command that the sandbox has stopped."`
}

type commandResult struct {
	Output     string  `json:"output"`
	ExitCode   int     `json:"exit_code"`
	Error      *string `json:"error"`
	Dir        string  `json:"cwd,omitempty"`
	OutputFile string  `json:"output_file,omitempty"`
	JobID      string  `json:"session_id,omitempty"`
	PID        int32   `json:"pid,omitempty"`
	Note       string  `json:"note,omitempty"`
	Sandbox    string  `json:"sandbox,omitempty"`
}

func (a commandArgs) check() error {
	switch {
	case strings.TrimSpace(a.Command) == "":
		return errors.New("command is empty")
	case strings.Contains(a.Command, "\x00"):
		return errors.New(`command holds a NUL byte, which bash cannot take; write it as printf '\0'`)
	case len(a.Command) > maxCommandBytes:
		return fmt.Errorf("command is over %d MiB; put the data in a file", maxCommandBytes>>20)
	case a.Timeout == nil || a.Background:
		return nil
	case *a.Timeout < 1:
		return errors.New("timeout must be at least 1 second")
	case *a.Timeout > maxTimeout:
		return fmt.Errorf("timeout is over %d seconds; set background for a longer command", maxTimeout)
	}
	return nil
}

func (t terminal) runCommand(ctx context.Context, call *sdk.Call, args commandArgs) (any, error) {
	if err := args.check(); err != nil {
		return notRun(err), nil
	}
	if !args.Background {
		return t.runForeground(ctx, call, args), nil
	}
	shell, err := t.startShell(ctx, call, args, nil)
	if err != nil {
		return notStarted(call, args, err), nil
	}
	<-shell.fed // the job's own input must come after the command
	status := shell.job.Status()
	started := commandResult{Output: "Background process started", JobID: status.Id, PID: status.Pid}
	if len(args.Watch) > 0 {
		started.Note = "watch_patterns are not matched: you will hear only when the job ends. Use the process tool to read its output before that."
	}
	return result(started, false), nil
}

func (t terminal) runForeground(ctx context.Context, call *sdk.Call, args commandArgs) *sdk.Result {
	capture, live := output.NewCapture(call.ScratchDir), output.NewLive(call)
	shell, err := t.startShell(ctx, call, args, func(text []byte) {
		capture.Add(text)
		live.Add(text)
	})
	if err != nil {
		return notStarted(call, args, err)
	}
	if args.PTY {
		typing, stop := context.WithCancel(ctx)
		defer stop()
		go keepEndingInput(typing, shell.job)
	}
	timeout := defaultTimeout
	if args.Timeout != nil {
		timeout = *args.Timeout
	}
	outcome := shell.job.Wait(ctx, time.Duration(timeout)*time.Second)
	live.Close()

	reply, ending := commandResult{ExitCode: outcome.Code, JobID: outcome.Leftover}, ""
	switch {
	case outcome.Ending == jobs.Interrupted:
		reply.ExitCode, ending = exitInterrupted, interruptedNote
	case outcome.Ending == jobs.TimedOut:
		reply.ExitCode, ending = exitTimedOut, fmt.Sprintf("[Command timed out after %ds]", timeout)
	case outcome.LeftoverErr != nil:
		reply.Note = "What the command left running was stopped: " + outcome.LeftoverErr.Error()
	case outcome.Leftover != "":
		reply.Note = "The command left processes running. Follow or kill them with the process tool and this session_id."
	}
	reply.Output, reply.OutputFile = capture.Finish(ending)
	reply.Sandbox = sandbox.Explain(call.Sandbox, reply.Output, reply.ExitCode != 0)
	changes := shell.changes()
	if changes != nil {
		if args.Workdir != "" {
			changes.Dir = ""
		}
		if call.Remote != nil {
			dropConnection(changes)
		}
		reply.Dir = changes.Dir
	}
	finished := result(reply, reply.ExitCode != 0)
	finished.Interrupted, finished.Shell = outcome.Ending == jobs.Interrupted, changes
	return finished
}

// keepEndingInput is needed because a terminal's end of file satisfies only one read.
func keepEndingInput(ctx context.Context, job *jobs.Job) {
	ticker := time.NewTicker(50 * time.Millisecond)
	defer ticker.Stop()
	for job.CloseInput(ctx) == nil {
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
	}
}

func notRun(err error) *sdk.Result {
	if errors.Is(err, context.Canceled) {
		interrupted := result(commandResult{Output: interruptedNote, ExitCode: exitInterrupted}, true)
		interrupted.Interrupted = true
		return interrupted
	}
	message := err.Error()
	failed := result(commandResult{ExitCode: exitNotRun, Error: &message}, true)
	if errors.Is(err, proctree.ErrTryAgain) {
		failed.NotStarted, failed.Text = true, message
	}
	return failed
}
