package cli

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sidecar/sidecar/host/cli/console"
	"github.com/sidecar/sidecar/host/config"
	"github.com/sidecar/sidecar/host/environ"
	"github.com/sidecar/sidecar/host/home"
	"github.com/sidecar/sidecar/host/policy"
)

type policyCommand struct {
	Check policyCheck `cmd:"" help:"Say what would happen to a command, without running it."`
}

type policyCheck struct {
	Project string   `placeholder:"DIR" help:"The project folder, which need not exist. Default: the current folder."`
	JSONL   bool     `name:"jsonl" help:"Read {\"cmd\":…} lines on stdin, and print a {\"verdict\":…,\"reasons\":[…]} line for each."`
	Command []string `arg:"" optional:"" passthrough:"partial" help:"The command, quoted as one argument."`
}

// checker judges as a new session would: by the settings, without any grants.
type checker struct {
	scope policy.Scope
	rules policy.Rules
}

func (cmd policyCheck) Run(p *Program) error {
	if len(cmd.Command) > 0 && cmd.Command[0] == "--" {
		cmd.Command = cmd.Command[1:]
	}
	if cmd.JSONL == (len(cmd.Command) > 0) {
		return exitError{exitUsage, errors.New(`give a command or --jsonl, as in: sidecar policy check "git push --force"`)}
	}
	c, err := newChecker(p, cmd.Project)
	if err != nil {
		return err
	}
	if cmd.JSONL {
		return c.checkLines(os.Stdin)
	}
	c.explain(strings.Join(cmd.Command, " "))
	return nil
}

func newChecker(p *Program, project string) (c checker, err error) {
	h, err := home.Locate()
	if err != nil {
		return c, err
	}
	settings, err := config.Load(p.Defaults, h.Settings(), false)
	if err != nil {
		return c, err
	}
	if project, err = filepath.Abs(cmp.Or(project, ".")); err != nil {
		return c, err
	}
	userHome, _ := os.UserHomeDir() // without one, nothing is known to be in it
	c.scope = policy.Scope{Project: project, Dir: project, Home: userHome, HostHome: string(h), Env: environ.Own()}
	c.rules = settings.Approvals.Rules(settings.Approvals.Mode, nil)
	return c, nil
}

func (c checker) judge(command string) (policy.Analysis, policy.Judgement) {
	analysis := policy.Command(command, c.scope)
	return analysis, policy.Judge("terminal", analysis, c.scope, c.rules)
}

func (c checker) explain(command string) {
	analysis, judgement := c.judge(command)
	lines := []string{fmt.Sprintf("%s (decided by %s)", judgement.Verdict, judgement.By)}
	effects := judgement.Flagged
	if judgement.Verdict == policy.Allow {
		effects = analysis.Effects
	}
	for _, effect := range effects {
		line := "  - " + effect.Describe(c.scope)
		if effect.Reason != "" {
			line += " [" + string(effect.Reason) + "]"
		}
		if !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	for _, grant := range judgement.Grants {
		lines = append(lines, "  session and always would allow: "+grant.Describe())
	}
	fmt.Println(console.Escape(strings.Join(lines, "\n")))
}

// checkLines answers each line as it comes. One that holds no command asks, so
// that the answers stay in step with the questions.
func (c checker) checkLines(input io.Reader) error {
	var failure error
	lines := bufio.NewReader(input)
	for number := 1; ; number++ {
		line, err := lines.ReadString('\n')
		if line = strings.TrimSpace(strings.TrimPrefix(line, byteOrderMark)); line != "" {
			answer := c.checkLine(line)
			if answer.Error != "" && failure == nil {
				failure = fmt.Errorf("line %d: %s", number, answer.Error)
			}
			if err := printJSON(answer); err != nil {
				return err
			}
		}
		if errors.Is(err, io.EOF) {
			return failure
		} else if err != nil {
			return fmt.Errorf("reading stdin: %w", err)
		}
	}
}

type checkedLine struct {
	Verdict string          `json:"verdict"`
	Reasons []policy.Reason `json:"reasons"`
	Error   string          `json:"error,omitempty"`
}

func (c checker) checkLine(line string) checkedLine {
	var question struct{ Cmd *string }
	if json.Unmarshal([]byte(line), &question) != nil || question.Cmd == nil {
		return checkedLine{policy.Ask.String(), []policy.Reason{policy.ReasonUnparsed}, `expected UTF-8 JSON like {"cmd":"ls"}`}
	}
	_, judgement := c.judge(*question.Cmd)
	return checkedLine{Verdict: judgement.Verdict.String(), Reasons: judgement.Reasons()}
}
