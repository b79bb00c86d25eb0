package proctree

import (
	"errors"
	"io"
	"os"
	"sync"
	"time"
)

// flushPatience stands in for a read that does not block, which anonymous pipes lack.
const flushPatience = 100 * time.Millisecond

// Pump copies what a tree writes to a pipe into a sink, which must not block.
type Pump struct {
	file  *os.File
	ended chan struct{}
	mu    sync.Mutex
	sink  io.Writer
}

// NewPump takes over file, which comes from [Pipe].
func NewPump(file *os.File, sink io.Writer) *Pump {
	p := &Pump{file: file, sink: sink, ended: make(chan struct{})}
	go func() {
		defer close(p.ended)
		buffer := make([]byte, 32<<10)
		for {
			n, err := file.Read(buffer)
			p.mu.Lock()
			_, _ = p.sink.Write(buffer[:n])
			p.mu.Unlock()
			if err != nil {
				return
			}
		}
	}()
	return p
}

// Flush gives what has been written so far a moment to be delivered.
func (p *Pump) Flush() {
	select {
	case <-p.ended:
	case <-time.After(flushPatience):
	}
}

// Close flushes and closes the file. The sink gets nothing afterwards.
func (p *Pump) Close() {
	p.Flush()
	p.mu.Lock()
	p.sink = io.Discard
	p.mu.Unlock()
	_ = p.file.Close()
}

// Pipe is os.Pipe.
func Pipe() (reader, writer *os.File, err error) { return os.Pipe() }

// LatePipe copies into sink what is written to theirs, by the time finish returns.
func LatePipe(sink io.Writer) (theirs *os.File, finish func(), err error) {
	ours, theirs, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	return theirs, NewPump(ours, sink).Close, nil
}

// OpenTerminal always fails here.
func OpenTerminal() (ours, theirs *os.File, err error) {
	return nil, nil, errors.New("pty is not available on Windows; run the command without it")
}
