package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sidecar/sidecar/host/home"
	"github.com/sidecar/sidecar/sdk/client"
	"github.com/sidecar/sidecar/sdk/wire"
)

type auditCommand struct {
	Session string        `placeholder:"ID" help:"Only this session's calls."`
	Tool    string        `placeholder:"NAME" help:"Only this tool's."`
	Verdict string        `placeholder:"VERDICT" help:"allow, ask or block."`
	Outcome string        `placeholder:"OUTCOME" help:"Such as ok, failed, denied, forbidden or interrupted."`
	Since   time.Duration `placeholder:"AGE" help:"Only those younger than this, such as 2h."`
	Limit   int           `short:"n" default:"50" help:"How many of the latest to show; 0 shows all."`
	JSON    bool          `help:"Print one JSON object a line, with the full arguments."`
	Text    string        `arg:"" optional:"" help:"Only commands that hold this text."`
}

func (cmd auditCommand) Run(p *Program) error {
	return p.withHost(func(_ home.Home, c *client.Client) error {
		calls, err := cmd.fetch(c)
		if err != nil {
			return err
		}
		slices.Reverse(calls)
		return printList(calls, cmd.JSON, "No call is on record that fits.", []string{"TIME", "SESSION", "VERDICT", "OUTCOME", "BY", "CALL"},
			func(call wire.CallRecord) []string {
				verdict := call.Verdict
				if len(call.Reasons) > 0 {
					verdict += fmt.Sprintf(" (%s)", strings.Join(call.Reasons, ", "))
				}
				return []string{clock(call.Time), shortID(call.SessionID), verdict, call.Outcome, call.By, call.Command}
			})
	})
}

func (cmd auditCommand) fetch(c *client.Client) (calls []wire.CallRecord, err error) {
	filter := wire.AuditParams{SessionID: cmd.Session, Tool: cmd.Tool, Verdict: cmd.Verdict, Outcome: cmd.Outcome, Contains: cmd.Text}
	if cmd.Since > 0 {
		filter.Since = float64(time.Now().Add(-cmd.Since).UnixMilli()) / 1e3
	}
	for cmd.Limit <= 0 || len(calls) < cmd.Limit {
		page, err := client.Call(context.Background(), c, wire.AuditList, filter)
		if err != nil || len(page.Calls) == 0 {
			return calls, err
		}
		calls = append(calls, page.Calls...)
		filter.Before = calls[len(calls)-1].ID
	}
	return calls[:cmd.Limit], nil
}
