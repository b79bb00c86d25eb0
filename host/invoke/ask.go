package invoke

import (
	"github.com/sidecar/sidecar/host/consent"
	"github.com/sidecar/sidecar/sdk/wire"
)

// ask publishes a request for each call, and then waits for all of them.
func (b *batch) ask(calls ...*call) {
	if len(calls) == 0 {
		return
	}
	if b.Unattended {
		for _, c := range calls {
			c.block(wire.CallDenied, "This needs the user's consent ("+c.reasons()+"), and nobody can be asked in this run. "+
				"Do not retry it or work around it; say what you would have done.")
			c.record.By = "unattended"
		}
		return
	}
	if err := b.Session.RecordReply(); err != nil {
		for _, c := range calls {
			c.result = c.failure(err)
		}
		return
	}
	questions := make([]consent.Question, len(calls))
	for i, c := range calls {
		questions[i] = consent.Question{Card: b.card(c), Subject: c.subject(), Grants: c.judgement.Grants, Timeout: b.RequestTimeout}
	}
	if !b.Batch {
		defer b.Desk.Alone(b.ctx)()
	}
	var last consent.Ending
	withdrawn := false
	for i, request := range b.Desk.Ask(b.ctx, questions...) {
		request.Wait()
		calls[i].request = request
		withdrawn = withdrawn || request.Ending.Outcome == wire.Withdrawn
		if request.Ending.Order > last.Order {
			last = request.Ending
		}
	}
	b.cleanSlate = !withdrawn && last.Approved() && calls[0].parent == nil
	for _, c := range calls {
		if withdrawn {
			c.request = nil // the answers given are discarded
			c.interrupt()
		} else {
			c.takeEnding()
		}
	}
}

func (c *call) takeEnding() {
	switch ending := c.request.Ending; {
	case ending.Outcome == wire.Expired:
		c.record.By = "timeout"
		c.block(wire.CallExpired, "The user did not answer in time, which is neither yes nor no. "+
			"Do not retry it or work around it; say what is waiting for their consent.")
	case !ending.Approved():
		c.record.By = answeredBy(ending)
		why := "The user denied this call. Do not retry it or work around it."
		if ending.Answer.Message != "" {
			why += " The user says: " + ending.Answer.Message
		}
		c.block(wire.CallDenied, why)
	}
}

func answeredBy(ending consent.Ending) string {
	return "client: " + ending.Answer.Client + " (" + ending.Answer.Choice + ")"
}
