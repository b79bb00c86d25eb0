package output

import (
	"fmt"
	"io"
	"sync"
	"time"
	"unicode/utf8"
)

const (
	liveInterval = 40 * time.Millisecond
	liveBytes    = 60 << 10
)

// Live passes a stream on to viewers in batches of whole runes. When more comes
// than a batch holds, the older part is skipped, so the program never waits.
type Live struct {
	viewers io.Writer
	sending sync.Mutex // keeps batches in order

	mu      sync.Mutex
	pending Tail
	timer   *time.Timer // set while a batch is due or being sent
	sentAt  time.Time
	closed  bool
}

// NewLive writes to viewers from a goroutine of its own.
func NewLive(viewers io.Writer) *Live {
	return &Live{viewers: viewers, pending: Tail{Limit: liveBytes}}
}

// Add appends data.
func (l *Live) Add(data []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.pending.Add(data)
	l.schedule()
}

func (l *Live) schedule() {
	if l.timer == nil && !l.closed {
		l.timer = time.AfterFunc(time.Until(l.sentAt.Add(liveInterval)), l.send)
	}
}

// Close sends what is pending.
func (l *Live) Close() {
	l.mu.Lock()
	l.closed = true
	if l.timer != nil {
		l.timer.Stop()
	}
	l.mu.Unlock()
	l.send()
}

func (l *Live) send() {
	l.sending.Lock()
	defer l.sending.Unlock()

	l.mu.Lock()
	batch := l.pending.Bytes()
	skipped := l.pending.Total - int64(len(batch))
	l.pending = Tail{Limit: liveBytes}
	if !l.closed {
		whole := wholeRunes(batch)
		l.pending.Add(batch[whole:])
		batch = batch[:whole]
	}
	held := l.pending.Total
	l.mu.Unlock()

	text := Text(batch)
	if skipped > 0 {
		text = fmt.Sprintf("\n[... %d bytes not shown ...]\n%s", skipped, text)
	}
	if text != "" {
		_, _ = io.WriteString(l.viewers, text) // the result does not depend on viewers
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	l.timer, l.sentAt = nil, time.Now()
	if l.pending.Total > held {
		l.schedule()
	}
}

// wholeRunes is the length of data without an unfinished rune at its end.
func wholeRunes(data []byte) int {
	for i := len(data) - 1; i >= max(0, len(data)-utf8.UTFMax); i-- {
		if utf8.RuneStart(data[i]) {
			if !utf8.FullRune(data[i:]) {
				return i
			}
			break
		}
	}
	return len(data)
}
