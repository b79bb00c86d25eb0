//go:build unix

package keeper

import (
	"errors"
	"io"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"
)

const lifeline = 0

func init() { TakeOver() }

// server runs the trees that a plugin asks for, one at a time.
type server struct {
	mu   sync.Mutex
	tree *tree // the latest, which may be gone
}

func serve() int {
	if _, err := syscall.Getsockname(lifeline); err != nil {
		return fail(exitUsage, "sidecar starts "+PoolArgument+" itself; it is not a command")
	}
	if err := Adopt(); err != nil {
		return fail(1, "sidecar cannot adopt orphaned processes: "+err.Error())
	}
	var s server
	told := stopSignals()
	go func() {
		<-told
		s.end()
		os.Exit(1)
	}()
	report(Message{Kind: Ready})
	for s.handleRequest() == nil {
	}
	s.end()
	return 0
}

// stopSignals catches these rather than ignoring them, since a command would inherit that.
func stopSignals() <-chan os.Signal {
	told := make(chan os.Signal, 1)
	signal.Notify(told, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP, syscall.SIGQUIT)
	return told
}

// end keeps the lock, so that nothing starts afterwards.
func (s *server) end() {
	s.mu.Lock()
	if s.tree != nil {
		s.tree.kill()
	}
}

func (s *server) handleRequest() error {
	header, files, err := receive(MessageBytes)
	if err != nil {
		return err
	}
	request := DecodeMessage(header)
	if request.Kind == Stop {
		if s.tree != nil {
			s.tree.stop(syscall.Signal(request.A), time.Duration(request.B)*time.Millisecond)
		}
		return nil
	}
	body, _, err := receive(request.A)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tree, err = startTree(decodeProgram(body), files)
	for _, file := range files {
		_ = syscall.Close(int(file))
	}
	if err != nil {
		errno := syscall.EINVAL
		errors.As(err, &errno)
		report(Message{Kind: Refused, A: int(errno)})
		return nil
	}
	report(Message{Kind: Started, A: s.tree.root})
	go s.tree.reap(report)
	return nil
}

// receive reads exactly size bytes, and the descriptors that came with them.
func receive(size int) (data []byte, files []uintptr, err error) {
	data = make([]byte, size)
	control := make([]byte, syscall.CmsgSpace((streams+1)*4))
	for rest := data; len(rest) > 0; {
		n, controlBytes, _, _, err := syscall.Recvmsg(lifeline, rest, control, 0)
		switch {
		case err == syscall.EINTR:
			continue
		case err != nil:
			return nil, nil, err
		case n == 0:
			return nil, nil, io.EOF
		}
		rest = rest[n:]
		messages, _ := syscall.ParseSocketControlMessage(control[:controlBytes])
		for i := range messages {
			descriptors, _ := syscall.ParseUnixRights(&messages[i])
			for _, descriptor := range descriptors {
				syscall.CloseOnExec(descriptor)
				files = append(files, uintptr(descriptor))
			}
		}
	}
	return data, files, nil
}

// report drops errors: a dead plugin shows as the end of the lifeline.
func report(message Message) {
	for {
		if _, err := syscall.Write(lifeline, message.Encode()); err != syscall.EINTR {
			return
		}
	}
}
