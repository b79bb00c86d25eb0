package terminal

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"

	"github.com/sidecar/sidecar/plugins/internal/jobs"
	"github.com/sidecar/sidecar/plugins/internal/proctree"
	"github.com/sidecar/sidecar/plugins/internal/sandbox"
	"github.com/sidecar/sidecar/sdk"
	"github.com/sidecar/sidecar/sdk/pluginpb"
)

// shell is one bash, running one command.
type shell struct {
	job *jobs.Job
	fed chan struct{} // closed once the command has been written

	dir       string
	env       []string
	report    report
	endReport func() // does nothing in the background
}

// startShell runs the command in the background if sink is nil.
func (t terminal) startShell(ctx context.Context, call *sdk.Call, args commandArgs, sink func([]byte)) (*shell, error) {
	bash, err := bashFor(call)
	if err != nil {
		return nil, err
	}
	ruleset, err := sandbox.Ruleset(call.Sandbox)
	if err != nil {
		return nil, err
	}
	defer func() { _ = ruleset.Close() }() // harmless for nil
	s := &shell{fed: make(chan struct{}), dir: call.Dir, env: environment(call.Env, call.Dir, args.PTY), endReport: func() {}}
	ours, theirs, err := s.openStreams(args)
	defer closeAll(theirs[:])
	if err != nil {
		closeAll(ours[:])
		return nil, err
	}
	spec := jobs.Spec{
		Spec: proctree.Spec{
			Path: bash, Args: []string{"bash", "--norc", "--noprofile", "-c", script(args, call.Remote != nil)},
			Dir: s.dir, Env: s.env, Files: theirs, Terminal: args.PTY, Ruleset: ruleset,
		},
		Remote: call.Remote, Session: call.SessionID, Command: args.Command, Output: ours[1], Sink: sink, Notify: args.Notify || len(args.Watch) > 0, Sandbox: call.Sandbox,
	}
	switch {
	case args.PTY:
		spec.Input = ours[1]
	case args.Background:
		spec.Input = ours[0]
	}
	if s.job, err = t.jobs.Start(ctx, spec); err != nil {
		closeAll(ours[:])
		s.endReport()
		if call.Remote != nil {
			return nil, err
		}
		return nil, explainStart(err, bash, call.Dir)
	}
	go func() {
		defer close(s.fed)
		_, _ = ours[0].WriteString(args.Command + "\x00") // fails only if bash has ended, which the job shows
		if spec.Input != ours[0] {
			_ = ours[0].Close()
		}
	}()
	return s, nil
}

// openStreams returns the shell's stdin, stdout and stderr, and our ends of the first two.
func (s *shell) openStreams(args commandArgs) (ours [2]*os.File, theirs [3]*os.File, err error) {
	if theirs[0], ours[0], err = proctree.Pipe(); err != nil {
		return ours, theirs, err
	}
	openOutput := proctree.Pipe
	if args.PTY {
		openOutput = proctree.OpenTerminal
	}
	ours[1], theirs[1], err = openOutput()
	if theirs[2] = theirs[1]; err == nil && !args.Background {
		theirs[2], s.endReport, err = proctree.LatePipe(&s.report)
	}
	return ours, theirs, err
}

func closeAll(files []*os.File) {
	for _, file := range files {
		_ = file.Close() // harmless for nil, and the second time
	}
}

// changes says where a foreground command left the shell, or nil if it did not tell.
func (s *shell) changes() *pluginpb.ShellState {
	s.endReport()
	return s.report.changes(s.dir, s.env)
}

func explainStart(err error, bash, dir string) error {
	var errno syscall.Errno
	if !errors.As(err, &errno) || errors.Is(err, proctree.ErrTryAgain) {
		return err
	}
	if errno == syscall.E2BIG {
		return errors.New("the session's environment is too large to start a program; start a new session")
	}
	// The dot makes this fail for a file, and for a folder that cannot be entered.
	if _, statErr := os.Stat(dir + "/."); statErr != nil {
		if errors.Is(statErr, fs.ErrNotExist) {
			return fmt.Errorf("the directory %s does not exist; create it or give another workdir", dir)
		}
		return fmt.Errorf("cannot run in %s: %w; give another workdir", dir, errors.Unwrap(statErr))
	}
	foundBash.Store(nil)
	return fmt.Errorf("cannot start %s: %w", bash, err)
}
