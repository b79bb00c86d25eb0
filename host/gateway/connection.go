package gateway

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"runtime/debug"
	"strings"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/sidecar/sidecar/host/jsonlimit"
	"github.com/sidecar/sidecar/host/session"
	"github.com/sidecar/sidecar/host/store"
	"github.com/sidecar/sidecar/sdk/wire"
)

const (
	// maxUrgentWait is how long an answer or an interrupt lets earlier requests go first.
	maxUrgentWait = 100 * time.Millisecond
	// maxPendingBytes bounds the requests that wait their turn; each counts requestOverhead more.
	maxPendingBytes = 2 * wire.MaxRequestBytes
	requestOverhead = 8 << 10
)

// connection is one client. Its requests run in the order they came, except
// that urgent ones overtake a slow one, and a ping waits for nothing.
type connection struct {
	*Gateway
	name      string // for the audit record
	out       *outbox
	callbacks *callbacks

	// Used by the reading goroutine alone. Each closes when that request is done.
	lastPlain, lastUrgent chan struct{}
	pendingBytes          atomic.Int64

	// Used in the plain lane alone.
	watched  map[*session.Session]struct{}
	pruneAt  int      // the size of watched
	latest   string   // the session that was subscribed to last
	releases []func() // of what is tethered to this connection
}

func (g *Gateway) newConnection(r *http.Request) *connection {
	done := make(chan struct{})
	close(done)
	c := &connection{Gateway: g, name: clientName(r), out: newOutbox(), lastPlain: done, lastUrgent: done, watched: map[*session.Session]struct{}{}}
	c.callbacks = newCallbacks(c.out)
	ready := wire.Ready{Heartbeat: true, ReplayEpoch: g.Sessions.InstanceID, SessionAuthority: true}
	c.out.Force(session.EventFrame(wire.Notification[any]{Type: wire.GatewayReady.Type, Payload: ready}))
	return c
}

func clientName(r *http.Request) string {
	return strings.TrimSpace(fmt.Sprintf("%s %.60s", r.RemoteAddr, r.UserAgent()))
}

// close lets the requests that were received finish, and then leaves every session.
func (c *connection) close() {
	close(c.callbacks.gone)
	c.out.close()
	<-c.lastPlain
	<-c.lastUrgent
	for _, release := range c.releases {
		release()
	}
	for s := range c.watched {
		s.Unsubscribe(c.out, "")
	}
}

// pruneWatched lets go of the sessions that were left or deleted, whenever their number may have doubled.
func (c *connection) pruneWatched() {
	if len(c.watched) < c.pruneAt {
		return
	}
	for s := range c.watched {
		if !s.Watches(c.out) {
			s.Unsubscribe(c.out, "") // one that fell behind has not yet let the session shrink
			delete(c.watched, s)
		}
	}
	c.pruneAt = 2*len(c.watched) + 8
}

func (c *connection) receive(data []byte) {
	if len(bytes.TrimSpace(data)) == 0 {
		return
	}
	if err := jsonlimit.Check(data); err != nil {
		c.refuseUnread(data, wire.Refuse(wire.FrameTooLarge, "%v", err))
		return
	}
	var frame wire.Frame
	err := json.Unmarshal(data, &frame)
	if _, malformed := errors.AsType[*json.SyntaxError](err); malformed || !utf8.Valid(data) {
		c.reply(nil, nil, &wire.Error{Code: wire.CodeParse, Message: "parse error"})
		return
	}
	if frame.Method == "" && (frame.Result != nil || frame.Error != nil) {
		c.callbacks.deliver(frame)
		return
	}
	if err != nil || frame.Method == "" {
		c.reply(frame.ID, nil, &wire.Error{Code: wire.CodeInvalidRequest, Message: "invalid request: send one object with a method"})
		return
	}
	h, known := handlers()[frame.Method]
	switch {
	case !known:
		message := fmt.Sprintf("unknown method: %.100s", frame.Method)
		c.answer(frame.ID, nil, &wire.Error{Code: wire.CodeUnknownMethod, Message: message, Data: &wire.ErrorData{Reason: wire.UnknownMethod}})
	case h.lane == immediate:
		c.dispatch(h, frame)
	default:
		c.schedule(h, frame)
	}
}

// refuseUnread decodes only enough of a frame to tell who is waiting for it.
func (c *connection) refuseUnread(data []byte, why *wire.Error) {
	var frame struct {
		ID     json.RawMessage
		Method string
	}
	if json.Unmarshal(data, &frame) != nil || !utf8.Valid(frame.ID) || jsonlimit.Check(frame.ID) != nil {
		c.reply(nil, nil, why)
	} else if frame.Method == "" && frame.ID != nil {
		c.callbacks.deliver(wire.Frame{ID: frame.ID, Error: why})
	} else {
		c.reply(frame.ID, nil, why)
	}
}

func (c *connection) schedule(h handler, frame wire.Frame) {
	size := int64(len(frame.ID) + len(frame.Params) + len(frame.Result) + requestOverhead)
	limit := int64(maxPendingBytes)
	if h.lane == urgent {
		limit *= 2 // a full queue must not refuse a stop
	}
	if c.pendingBytes.Add(size) > limit {
		c.pendingBytes.Add(-size)
		c.answer(frame.ID, nil, wire.Refuse(wire.QueueFull, "too many requests are waiting on this connection; wait for their replies"))
		return
	}
	plainBefore, urgentBefore, done := c.lastPlain, c.lastUrgent, make(chan struct{})
	var overtake <-chan time.Time
	if h.lane == urgent {
		c.lastUrgent, overtake = done, time.After(maxUrgentWait)
	} else {
		c.lastPlain = done
	}
	go func() {
		defer close(done)
		defer c.pendingBytes.Add(-size)
		<-urgentBefore
		select {
		case <-plainBefore:
		case <-overtake:
		}
		c.dispatch(h, frame)
	}()
}

func (c *connection) dispatch(h handler, frame wire.Frame) {
	r := &request{connection: c}
	defer func() {
		if cause := recover(); cause != nil {
			c.answer(frame.ID, nil, fmt.Errorf("%s panicked: %v\n%s", frame.Method, cause, debug.Stack()))
		}
		if r.afterReply != nil {
			r.afterReply()
		}
	}()
	result, err := h.run(r, frame.Params)
	c.answer(frame.ID, result, err)
}

// answer replies unless the request was a notification, which has no id.
func (c *connection) answer(id json.RawMessage, result any, err error) {
	if id != nil {
		c.reply(id, result, err)
	}
}

func (c *connection) reply(id json.RawMessage, result any, err error) {
	reply := struct {
		JSONRPC string          `json:"jsonrpc"`
		ID      json.RawMessage `json:"id"`
		Result  any             `json:"result,omitempty"`
		Error   *wire.Error     `json:"error,omitempty"`
	}{JSONRPC: "2.0", ID: id, Result: result}
	if err != nil {
		reply.Result, reply.Error = nil, c.wireError(err)
	}
	frame, err := json.Marshal(reply)
	if err != nil {
		c.reply(id, nil, err)
		return
	}
	c.out.Force(frame)
}

func (g *Gateway) wireError(err error) *wire.Error {
	if refused, ok := errors.AsType[*wire.Error](err); ok {
		return refused
	}
	if errors.Is(err, store.ErrUnavailable) && g.Sessions.Draining() { // the database has been closed
		return g.wireError(session.ErrDraining)
	}
	g.Log.Error("a request failed", "error", err)
	if errors.Is(err, store.ErrUnavailable) {
		return wire.Refuse(wire.StorageUnavailable, "%v", g.Sessions.Home.WithSpaceHint(err))
	}
	return &wire.Error{Code: wire.CodeInternal, Message: "internal error"}
}
