//go:build unix

package proctree

import (
	"io"
	"os"
	"sync"
	"syscall"

	"github.com/creack/pty"
)

const (
	readBytes = 64 << 10
	// maxPipeBytes is the most that a pipe can hold, and so the most that Flush has to read.
	maxPipeBytes = 1 << 20
)

var readBuffers = sync.Pool{New: func() any { return new([readBytes]byte) }}

// Pump copies what a tree writes to a pipe or terminal into a sink, which must not block.
type Pump struct {
	file *os.File
	raw  syscall.RawConn
	mu   sync.Mutex // held from a read to its write, which keeps the order
	sink io.Writer
}

// NewPump takes over file, which comes from [Pipe] or [OpenTerminal].
func NewPump(file *os.File, sink io.Writer) *Pump {
	raw, _ := file.SyscallConn() // fails only for a nil file
	p := &Pump{file: file, raw: raw, sink: sink}
	go func() {
		_ = raw.Read(func(descriptor uintptr) (ended bool) {
			for {
				if n, err := p.copyOnce(descriptor); n <= 0 {
					return err != syscall.EAGAIN
				}
			}
		})
	}()
	return p
}

func (p *Pump) copyOnce(descriptor uintptr) (int, error) {
	buffer := readBuffers.Get().(*[readBytes]byte)
	defer readBuffers.Put(buffer)
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.sink != nil {
		n, err := syscall.Read(int(descriptor), buffer[:])
		if n > 0 {
			_, _ = p.sink.Write(buffer[:n])
		}
		if err != syscall.EINTR {
			return n, err
		}
	}
	return 0, nil
}

// Flush delivers all that has been written so far. It does not wait for the
// end of the file, which any process that holds the pipe could put off.
func (p *Pump) Flush() {
	_ = p.raw.Control(func(descriptor uintptr) {
		for total := 0; total < maxPipeBytes; {
			n, _ := p.copyOnce(descriptor)
			if n <= 0 {
				return
			}
			total += n
		}
	})
}

// Close flushes and closes the file. The sink gets nothing afterwards.
func (p *Pump) Close() {
	p.Flush()
	p.mu.Lock()
	p.sink = nil
	p.mu.Unlock()
	_ = p.file.Close()
}

// Pipe is os.Pipe with an error that says whether to try again.
func Pipe() (reader, writer *os.File, err error) {
	reader, writer, err = os.Pipe()
	return reader, writer, passing(err)
}

// OpenTerminal returns our end of a new pseudo-terminal, and the program's.
func OpenTerminal() (ours, theirs *os.File, err error) {
	master, theirs, err := pty.Open()
	if err != nil {
		return nil, nil, passing(err)
	}
	defer func() { _ = master.Close() }()
	_ = pty.Setsize(master, &pty.Winsize{Rows: 40, Cols: 160})
	// The library leaves its file in blocking mode, which a pump cannot use.
	syscall.ForkLock.RLock()
	descriptor, err := syscall.Dup(int(master.Fd()))
	if err == nil {
		syscall.CloseOnExec(descriptor)
		_ = syscall.SetNonblock(descriptor, true)
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		_ = theirs.Close()
		return nil, nil, passing(err)
	}
	return os.NewFile(uintptr(descriptor), "terminal"), theirs, nil
}
