package codeexec

import (
	"bytes"
	"crypto/rand"
	_ "embed"
	"encoding/json"
	"fmt"
	"strconv"
)

// Python needs only the three standard streams, so it can be at the far end of ssh:
//
//	0  runner.py, library.py, the setup and the script, each after a line with its
//	   length; then a line "ID RESULT" for each request
//	1  the script's stdout
//	2  the script's stderr, with frames in between: the mark, a three-digit length, and
//	   that many bytes. Joined, these are the requests, one line of JSON each.
//
// The mark is random and a frame is one atomic write, so nothing that is printed
// can be taken for a frame or land inside one. No relay stands between the script
// and its stderr, and so a crash loses none of it.

// bootstrap is Python's -c argument. Python 2 can parse it too.
const bootstrap = `import sys; sys.version_info < (3, 8) and sys.exit(sys.executable + ' is too old; install Python 3.8 or newer'); ` +
	`exec(sys.stdin.buffer.read(int(sys.stdin.buffer.readline())))`

const (
	lengthDigits    = 3
	maxRequestBytes = 12 << 20
	// maxWaitingRequests is ample: a script sends a second one only after abandoning the first.
	maxWaitingRequests = 8
)

var (
	//go:embed python/runner.py
	runnerSource string
	//go:embed python/library.py
	librarySource string
)

type request struct {
	ID   int64
	Tool string
	Args json.RawMessage
}

// channel splits Python's stderr into text and requests.
type channel struct {
	mark     []byte
	text     func([]byte)
	requests chan request

	held []byte // what may be the start of a frame
	line []byte
}

func newChannel(text func([]byte)) *channel {
	return &channel{mark: []byte("\x00" + rand.Text()), text: text, requests: make(chan request, maxWaitingRequests)}
}

// opening is all that Python reads before the script runs.
func (c *channel) opening(code string, tools []string) (opening []byte) {
	setup, _ := json.Marshal(map[string]any{"mark": string(c.mark), "max_bytes": maxRequestBytes, "tools": tools})
	for _, part := range []string{runnerSource, librarySource, string(setup), code} {
		opening = fmt.Appendf(opening, "%d\n%s", len(part), part)
	}
	return opening
}

func (c *channel) Write(chunk []byte) (int, error) {
	data := append(c.held, chunk...)
	for {
		start := c.frameStart(data)
		c.text(data[:start])
		data = data[start:]
		header := len(c.mark) + lengthDigits
		if len(data) < header {
			break
		}
		length, _ := strconv.ParseUint(string(data[len(c.mark):header]), 10, 16)
		end := header + int(length)
		if len(data) < end {
			break
		}
		c.addPayload(data[header:end])
		data = data[end:]
	}
	c.held = append(c.held[:0], data...)
	return len(chunk), nil
}

// frameStart finds the mark, or as much of it as fits at the end of data.
func (c *channel) frameStart(data []byte) int {
	if start := bytes.Index(data, c.mark); start >= 0 {
		return start
	}
	start := max(0, len(data)-len(c.mark))
	for !bytes.HasPrefix(c.mark, data[start:]) {
		start++
	}
	return start
}

func (c *channel) addPayload(payload []byte) {
	for piece := range bytes.Lines(payload) {
		if len(c.line) <= maxRequestBytes {
			c.line = append(c.line, piece...)
		}
		if piece[len(piece)-1] != '\n' {
			return
		}
		var r request
		if json.Unmarshal(c.line, &r) == nil {
			select {
			case c.requests <- r:
			default: // a pump's sink must not block
			}
		}
		c.line = nil
	}
}

// flush gives up waiting for the rest of a mark.
func (c *channel) flush() {
	if !bytes.HasPrefix(c.held, c.mark) {
		c.text(c.held)
	}
	c.held = nil
}
