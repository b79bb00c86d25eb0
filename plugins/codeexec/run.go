package codeexec

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"syscall"
	"time"

	"github.com/sidecar/sidecar/plugins/internal/output"
	"github.com/sidecar/sidecar/plugins/internal/proctree"
	"github.com/sidecar/sidecar/sdk"
)

// stopGrace is how long a script and its children may clean up before they are killed.
const stopGrace = 500 * time.Millisecond

// script is one run of Python.
type script struct {
	call    *sdk.Call
	limits  limits
	tree    *proctree.Tree
	replies io.Writer
	channel *channel

	stdout, stderr stream
	callsMade      int
	callsRefused   int
}

// stream takes one of the script's outputs to the result and to the viewers.
type stream struct {
	stripper output.Stripper
	capture  *output.Capture
	live     *output.Live
}

func (s *stream) add(chunk []byte) {
	if text := s.stripper.Strip(chunk); len(text) > 0 {
		s.capture.Add(text)
		s.live.Add(text)
	}
}

func (s *stream) Write(chunk []byte) (int, error) {
	s.add(chunk)
	return len(chunk), nil
}

func (c *codeexec) run(ctx context.Context, call *sdk.Call, args codeArgs) (any, error) {
	code := strings.TrimPrefix(args.Code, "\uFEFF")
	limits, err := readLimits(call)
	if err = errors.Join(err, checkCode(code)); err != nil {
		return notRun(err), nil
	}
	started := time.Now()
	tree, ours, err := c.start(ctx, call)
	if err != nil {
		return notRun(err), nil
	}
	live := output.NewLive(call)
	s := &script{
		call: call, limits: limits, tree: tree, replies: ours[0],
		stdout: stream{capture: output.NewLimitedCapture(call.ScratchDir, limits.MaxOutputBytes), live: live},
		stderr: stream{capture: output.NewLimitedCapture(call.ScratchDir, stderrBytes), live: live},
	}
	s.channel = newChannel(s.stderr.add)
	stdout, stderr := proctree.NewPump(ours[1], &s.stdout), proctree.NewPump(ours[2], s.channel)
	if ctx.Err() == nil {
		go s.send(s.channel.opening(code, call.Tools))
	}

	status := s.follow(ctx)
	if status == statusInterrupted || status == statusTimeout {
		tree.Stop(syscall.SIGINT, stopGrace) // Python then says where it was
	} else if tree.Survivor != 0 {
		tree.Stop(syscall.SIGTERM, stopGrace)
	}
	<-tree.Gone
	_ = ours[0].Close()
	stdout.Close()
	stderr.Close()
	s.channel.flush()
	live.Close()
	return s.result(status, time.Since(started)), nil
}

func checkCode(code string) error {
	switch {
	case strings.TrimSpace(code) == "":
		return errors.New("code is empty")
	case len(code) > maxCodeBytes:
		return fmt.Errorf("code is over %d MiB; put the data in a file", maxCodeBytes>>20)
	}
	return nil
}

// send blocks for as long as Python does not read. It fails only once Python has ended, which the tree shows.
func (s *script) send(data []byte) { _, _ = s.replies.Write(data) }

// follow serves the script's requests, one at a time, until it ends or has to be
// stopped. Its clock stands still meanwhile, since a request may wait for the user.
func (s *script) follow(ctx context.Context) status {
	left := time.Duration(s.limits.Timeout * float64(time.Second))
	clock, resumed := time.NewTimer(left), time.Now()
	defer clock.Stop()
	requests, answers := s.channel.requests, make(chan []byte, 1)
	for ctx.Err() == nil {
		select {
		case r := <-requests:
			if refusal := s.admit(r); refusal != nil {
				answers <- reply(r, nil, refusal)
			} else {
				go func() {
					result, err := s.call.CallTool(r.Tool, r.Args)
					answers <- reply(r, result, err)
				}()
			}
			clock.Stop()
			left, requests = left-time.Since(resumed), nil
		case answer := <-answers:
			// The host cuts a call short only for an interrupt, whose own notice may come second.
			if answer == nil {
				return statusInterrupted
			}
			go s.send(answer)
			clock.Reset(left)
			resumed, requests = time.Now(), s.channel.requests
		case <-clock.C:
			return statusTimeout
		case <-s.tree.Exited:
			if s.tree.Code != 0 {
				return statusError
			}
			return statusSuccess
		case <-ctx.Done():
		}
	}
	return statusInterrupted
}
