package invoke

import (
	"cmp"
	"context"
	"os"
	"time"

	"github.com/sidecar/sidecar/host/consent"
	"github.com/sidecar/sidecar/host/policy"
	"github.com/sidecar/sidecar/sdk/wire"
)

// execute takes a prepared call to its recorded result.
func (b *batch) execute(c *call) error {
	permit := b.permit(c)
	if permit == nil {
		return b.recordEnd(c)
	}
	c.record.Confined = b.confines(c)
	if err := b.recordStart(c); err != nil {
		return err
	}
	ctx := b.release(c)
	started := time.Now()
	b.Session.Emit(wire.ToolStart.Type, wire.CallStart{CallRef: c.ref(), Context: firstLine(c.record.Command), Args: c.record.Args})
	b.withCheckpoint(ctx, c, func() { b.runThroughMiddleware(ctx, c, permit) })
	c.record.Duration = time.Since(started).Seconds()
	return b.recordEnd(c)
}

// permit judges the call as things stand now, and asks until the answer fits
// what would run. Without a permit, the call has its result.
func (b *batch) permit(c *call) *consent.Permit {
	for c.result == nil {
		ctx := b.ctx
		if b.cleanSlate && c.approved() {
			ctx = b.Interrupts.life
		}
		b.judge(ctx, c, b.currentSetting(ctx, c))
		if c.result != nil {
			break
		}
		if c.judgement.Verdict == policy.Block {
			c.forbid()
			break
		}
		if permit := c.request.Permit(c.subject()); permit != nil {
			c.record.Verdict, c.record.By = policy.Ask.String(), answeredBy(c.request.Ending)
			return permit
		}
		c.request = nil
		if permit := consent.Unasked(c.subject(), c.judgement); permit != nil {
			return permit
		}
		b.ask(c)
	}
	if c.result.Interrupted {
		b.cleanSlate = false // the turn has stopped; no later call may run
	}
	return nil
}

// release returns the context that the call lives by. It is the one place
// where an earlier interrupt can be set aside.
func (b *batch) release(c *call) context.Context {
	clean := b.cleanSlate && c.approved()
	b.cleanSlate = false
	if clean {
		return b.Interrupts.sinceNow()
	}
	return b.ctx
}

// currentSetting falls back to the project if the working directory is gone.
func (b *batch) currentSetting(ctx context.Context, c *call) Setting {
	setting := b.Session.Setting(ctx)
	scope := &setting.Scope
	if scope.Remote {
		return setting
	}
	base := cmp.Or(scope.Project, scope.Home)
	if info, err := os.Stat(scope.Dir); scope.Dir != base && (err != nil || !info.IsDir()) {
		c.lostDir, scope.Dir = scope.Dir, base
	}
	return setting
}
