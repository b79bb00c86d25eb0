package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"sync"

	"github.com/sidecar/sidecar/host/session"
	"github.com/sidecar/sidecar/sdk/wire"
)

// callbacks are the requests that the host has sent to one client. They make it a session.ToolServer.
type callbacks struct {
	out  *outbox
	gone chan struct{} // closed when no reply can come any more

	mu      sync.Mutex
	lastID  int
	waiting map[string]chan wire.Frame
}

func newCallbacks(out *outbox) *callbacks {
	return &callbacks{out: out, gone: make(chan struct{}), waiting: map[string]chan wire.Frame{}}
}

func (c *callbacks) Invoke(ctx context.Context, params wire.InvokeParams) (result wire.InvokeResult, err error) {
	select {
	case <-c.gone:
		return result, session.ErrAppGone
	default:
	}
	replies := make(chan wire.Frame, 1)
	c.mu.Lock()
	c.lastID++
	id := "host-" + strconv.Itoa(c.lastID)
	c.waiting[id] = replies
	c.mu.Unlock()
	defer c.take(id)

	frame, err := json.Marshal(map[string]any{"jsonrpc": "2.0", "id": id, "method": wire.ToolInvoke.Name, "params": params})
	if err != nil {
		return result, err
	}
	c.out.Force(frame)
	select {
	case reply := <-replies:
		return readInvokeReply(reply)
	case <-c.gone:
		if len(replies) > 0 {
			return readInvokeReply(<-replies)
		}
		return result, errors.New("the app disconnected during the call, which may have had effects and was not repeated")
	case <-ctx.Done():
		cancelled := wire.Cancelled{ID: id, Method: wire.ToolInvoke.Name, Reason: "interrupted"}
		if errors.Is(ctx.Err(), context.DeadlineExceeded) {
			cancelled.Reason = "timeout"
		}
		c.out.Force(session.EventFrame(wire.Notification[any]{Type: wire.RequestCancel.Type, SessionID: params.SessionID, Payload: cancelled}))
		return result, context.Cause(ctx)
	}
}

func readInvokeReply(reply wire.Frame) (result wire.InvokeResult, err error) {
	if reply.Error != nil {
		return result, errors.New(reply.Error.Message)
	}
	object, err := wire.Object(reply.Result)
	if err == nil {
		result, err = wire.Decode[wire.InvokeResult](object)
	}
	if err != nil {
		return result, fmt.Errorf(`the call ran, but the app's reply is not like {"value": …}: %v`, err)
	}
	return result, nil
}

func (c *callbacks) take(id string) chan wire.Frame {
	c.mu.Lock()
	defer c.mu.Unlock()
	replies := c.waiting[id]
	delete(c.waiting, id)
	return replies
}

// deliver hands a reply to its call. A late or a second one is dropped.
func (c *callbacks) deliver(reply wire.Frame) {
	var id string
	if json.Unmarshal(reply.ID, &id) != nil {
		return
	}
	if replies := c.take(id); replies != nil {
		replies <- reply
	}
}
