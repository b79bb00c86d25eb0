package codeexec

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/sidecar/sidecar/plugins/internal/output"
	"github.com/sidecar/sidecar/plugins/internal/proctree"
	"github.com/sidecar/sidecar/plugins/internal/sandbox"
	"github.com/sidecar/sidecar/sdk"
)

type status string

const (
	statusSuccess     status = "success"
	statusError       status = "error"
	statusTimeout     status = "timeout"
	statusInterrupted status = "interrupted"

	interruptedNote = "[execution interrupted]"
	stderrHeading   = "--- stderr ---\n"
	errorLineBytes  = 500
)

type codeResult struct {
	Status     status  `json:"status"`
	Output     string  `json:"output"`
	CallsMade  int     `json:"tool_calls_made"`
	Duration   float64 `json:"duration_seconds"`
	Error      string  `json:"error,omitempty"`
	Stderr     string  `json:"stderr,omitempty"`
	OutputFile string  `json:"output_file,omitempty"`
	Note       string  `json:"note,omitempty"`
	Sandbox    string  `json:"sandbox,omitempty"`
}

func (s *script) result(status status, took time.Duration) *sdk.Result {
	r := codeResult{Status: status, CallsMade: s.callsMade, Duration: took.Round(time.Millisecond).Seconds()}
	ending := ""
	if status == statusInterrupted {
		ending = interruptedNote
	}
	r.Output, r.OutputFile = s.stdout.capture.Finish(ending)
	stderr, _ := s.stderr.capture.Finish("")
	switch status {
	case statusSuccess:
		r.Stderr = stderr
	case statusError:
		r.Output, r.Error = withStderr(r.Output, stderr), fmt.Sprintf("the script ended with exit code %d", s.tree.Code)
		if last := lastLine(stderr); last != "" {
			r.Error += ": " + last
		}
	case statusTimeout:
		r.Output, r.Error = withStderr(r.Output, stderr), fmt.Sprintf("the script timed out after %gs and was stopped", s.limits.Timeout)
	}
	if s.tree.Lost != nil {
		r.Error = s.tree.Lost.Error()
	}
	r.Sandbox = sandbox.Explain(s.call.Sandbox, r.Output, status == statusError)
	if s.callsRefused > 0 {
		r.Note = fmt.Sprintf("A script may make %d tool calls; %d more did not run.", s.limits.MaxToolCalls, s.callsRefused)
	}
	return r.encode()
}

func withStderr(stdout, stderr string) string {
	if stderr == "" {
		return stdout
	}
	if stdout != "" && !strings.HasSuffix(stdout, "\n") {
		stdout += "\n"
	}
	return stdout + stderrHeading + stderr
}

func lastLine(text string) string {
	text = strings.TrimSpace(text)
	return output.First(text[strings.LastIndexByte(text, '\n')+1:], errorLineBytes)
}

func notRun(err error) *sdk.Result {
	if errors.Is(err, context.Canceled) {
		return codeResult{Status: statusInterrupted, Output: interruptedNote}.encode()
	}
	failed := codeResult{Status: statusError, Error: err.Error()}.encode()
	if errors.Is(err, proctree.ErrTryAgain) {
		failed.NotStarted, failed.Text = true, err.Error()
	}
	return failed
}

func (r codeResult) encode() *sdk.Result {
	result, _ := sdk.JSON(r) // these fields always encode
	result.Failed, result.Interrupted = r.Status != statusSuccess, r.Status == statusInterrupted
	return result
}
