package runs

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"strconv"
	"time"
)

const (
	keepalive = 5 * time.Second
	// readerPatience is how long a stream waits for a caller that has stopped reading.
	readerPatience = time.Minute
)

type socketKey struct{}

// WithSocket is the HTTP server's ConnContext.
func WithSocket(ctx context.Context, conn net.Conn) context.Context {
	if secure, ok := conn.(*tls.Conn); ok {
		conn = secure.NetConn()
	}
	return context.WithValue(ctx, socketKey{}, conn)
}

// resetOnCrash has the kernel reset the connection if the host dies before undo. The WebUI
// takes any plain end of the stream for success, and would keep half a reply as the whole.
func resetOnCrash(req *http.Request) (undo func()) {
	socket, ok := req.Context().Value(socketKey{}).(*net.TCPConn)
	if !ok {
		return func() {}
	}
	_ = socket.SetLinger(0) // fails only if the caller has gone
	return func() { _ = socket.SetLinger(-1) }
}

func (s *Server) serveEvents(w http.ResponseWriter, req *http.Request, r *run) {
	s.countStreams(1)
	defer s.countStreams(-1)
	defer resetOnCrash(req)()
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Accel-Buffering", "no") // or nginx holds the events back
	stream, ticks := http.NewResponseController(w), time.NewTicker(keepalive)
	defer ticks.Stop()
	send := func(line []byte) {
		_ = stream.SetWriteDeadline(time.Now().Add(readerPatience))
		_, _ = w.Write(line) // the next flush fails too
	}
	// The WebUI reopens a quiet stream with the last seq it has, and would show anything repeated twice.
	sent, _ := strconv.Atoi(req.Header.Get("Last-Event-ID"))
	for sent = max(sent, 0); ; {
		events, last, more := r.after(sent)
		for _, event := range events {
			send(event)
		}
		if sent = last; stream.Flush() != nil || more == nil {
			return
		}
		select {
		case <-more:
		case <-ticks.C:
			send([]byte(": keepalive\n\n"))
		case <-req.Context().Done():
			return
		}
	}
}
