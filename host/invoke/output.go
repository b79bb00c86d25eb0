package invoke

import (
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/sidecar/sidecar/sdk/wire"
)

const (
	// liveBytesPerSecond is far above what anyone reads, and far below a flood.
	liveBytesPerSecond = 512 << 10
	// eventOverhead is charged per event, so that a flood of tiny writes counts too.
	eventOverhead = 256
)

// liveOutput passes a running call's output to the viewers, at a bounded rate.
type liveOutput struct {
	emit      func(text string)
	allowance float64
	last      time.Time
	partial   []byte // the start of a character that the next write completes
	skipped   int
}

func (b *batch) liveOutput(c *call) *liveOutput {
	return &liveOutput{allowance: liveBytesPerSecond, last: time.Now(), emit: func(text string) {
		b.Session.Emit(wire.ToolOutput.Type, wire.CallOutput{ToolID: c.ID, Text: b.Secrets.Mask(text)})
	}}
}

func (o *liveOutput) write(data []byte) {
	now := time.Now()
	o.allowance = min(liveBytesPerSecond, o.allowance+now.Sub(o.last).Seconds()*liveBytesPerSecond)
	o.last = now
	cost := float64(len(data) + eventOverhead)
	if cost > o.allowance {
		o.skipped += len(o.partial) + len(data)
		o.partial = nil
		return
	}
	o.allowance -= cost
	data = append(o.partial, data...)
	end := len(data)
	for start := end - 1; start >= 0 && start > end-utf8.UTFMax; start-- {
		if utf8.RuneStart(data[start]) {
			if !utf8.FullRune(data[start:]) {
				end = start
			}
			break
		}
	}
	o.partial = append([]byte(nil), data[end:]...)
	o.send(data[:end])
}

func (o *liveOutput) close() { o.send(o.partial) }

func (o *liveOutput) send(data []byte) {
	text := strings.ToValidUTF8(string(data), "\uFFFD")
	if o.skipped > 0 {
		text, o.skipped = fmt.Sprintf("\n[... %d bytes not shown ...]\n%s", o.skipped, text), 0
	}
	if text != "" {
		o.emit(text)
	}
}
