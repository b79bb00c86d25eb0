package runs

import (
	"net/http"
	"strconv"
	"time"
)

const (
	keepalive = 5 * time.Second
	// readerPatience is how long a stream waits for a caller that has stopped reading.
	readerPatience = time.Minute
)

func (s *Server) serveEvents(w http.ResponseWriter, req *http.Request, r *run) {
	s.countStreams(1)
	defer s.countStreams(-1)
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
