package invoke

import (
	"context"

	"github.com/sidecar/sidecar/host/policy"
)

// batch is the calls that are asked about together.
type batch struct {
	*Pipeline
	// ctx ends with any interrupt that applies to these calls.
	ctx   context.Context
	calls []*call
	// cleanSlate is set while the user's approval is the latest word: an
	// interrupt that arrives before the next release does not kill that call.
	cleanSlate bool
}

func (b *batch) run() error {
	b.prepare()
	for i, c := range b.calls {
		if err := b.execute(c); err != nil {
			return err
		}
		if c.result.Failed {
			void(c, b.calls[i+1:])
		}
	}
	return nil
}

// prepare judges each call in the setting that the ones before it will leave,
// and waits for the answers to all that ask.
func (b *batch) prepare() {
	setting := b.currentSetting(b.ctx, b.calls[0])
	var asking []*call
	for _, c := range b.calls {
		c.setting = setting
		if !b.validate(c) || !b.runHooks(c) {
			continue
		}
		if len(b.calls) == 1 {
			return // nothing to look ahead to; execute judges and asks
		}
		b.judge(b.ctx, c, setting)
		if c.result != nil || c.judgement.Verdict == policy.Block {
			continue
		}
		setting.Scope = c.analysis.After
		if c.judgement.Verdict == policy.Ask {
			asking = append(asking, c)
		}
	}
	b.ask(asking...)
}

// void discards the approvals that assumed the failed call would work. After a
// denial, those that the user gave knowing of it stand.
func void(failed *call, later []*call) {
	refused := failed.request != nil && !failed.approved()
	for _, c := range later {
		if c.approved() && (!refused || c.request.Ending.Order < failed.request.Ending.Order) {
			c.request = nil
		}
	}
}
