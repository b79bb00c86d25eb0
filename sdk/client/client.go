// Package client talks to a sidecar host over its WebSocket.
//
//	c, err := client.Dial(ctx, ready.URL, ready.Token)
//	session, err := client.Call(ctx, c, wire.SessionCreate, wire.CreateParams{})
//	ref := wire.SessionRef{SessionID: session.SessionID}
//	_, err = client.Call(ctx, c, wire.PromptSubmit, wire.SubmitParams{SessionRef: ref, Text: "hello"})
//	for {
//		event, err := c.Next(ctx)
//		if delta, ok := client.Payload(wire.MessageDelta, event); ok { ... }
//	}
package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"sync"

	"github.com/sidecar/sidecar/sdk/wire"
)

var (
	// ErrClosed is wrapped by every error that comes from the connection's end.
	ErrClosed = errors.New("the connection to the host has ended")
	// ErrUnauthorized means that the host refused the token or ticket.
	ErrUnauthorized = errors.New("the host refused the credential; use the token of its ready line")
	// ErrDraining means that the host is stopping. Another can start once it has.
	ErrDraining = errors.New("the host is stopping")
)

// Client is one connection. It is safe for concurrent use.
type Client struct {
	// Identity describes the host. It is set by Attach, not by Dial.
	Identity wire.Identity

	socket  socket
	arrived chan struct{} // holds a token while events may be waiting
	ended   chan struct{} // closed by the reader, after it has set err
	err     error

	mu      sync.Mutex
	lastID  int
	waiting map[string]chan wire.Frame
	events  []Event
	backlog int
	closing bool
	mayRead sync.Cond // see waitForRoom
}

// Dial connects with the URL and token of the host's ready line.
func Dial(ctx context.Context, url, token string) (*Client, error) {
	return dial(ctx, url, token)
}

func dial(ctx context.Context, url, token string, subprotocols ...string) (*Client, error) {
	socket, err := openSocket(ctx, url, token, subprotocols...)
	if err != nil {
		return nil, err
	}
	c := &Client{socket: socket, arrived: make(chan struct{}, 1), ended: make(chan struct{}), waiting: map[string]chan wire.Frame{}}
	c.mayRead.L = &c.mu
	go c.receive()
	// A host may refuse by closing the socket, so only its first frame means yes.
	if _, err := c.Next(ctx); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// Close ends the connection. Turns that are running go on.
func (c *Client) Close() {
	c.socket.close()
	c.mu.Lock()
	c.closing = true
	c.mayRead.Signal()
	c.mu.Unlock()
	<-c.ended
}

// Call sends a request and waits for its result. A refusal is a *wire.Error,
// which errors.Is matches with its wire.Reason.
func Call[P, R any](ctx context.Context, c *Client, method wire.Method[P, R], params P) (R, error) {
	var result R
	err := c.Call(ctx, method.Name, params, &result)
	return result, err
}

// Call is the untyped form of the function Call. params and result may be nil.
func (c *Client) Call(ctx context.Context, method string, params, result any) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	encoded, err := json.Marshal(params)
	if err != nil {
		return fmt.Errorf("encoding the params of %s: %w", method, err)
	}
	id, replied := c.expectReply()
	defer c.takeWaiter(id)
	request, err := json.Marshal(wire.Frame{JSONRPC: "2.0", ID: json.RawMessage(id), Method: method, Params: encoded})
	if err != nil {
		return err
	}
	if len(request) > wire.MaxRequestBytes {
		return wire.Invalid("params", "the request has %d bytes and the limit is %d; send less", len(request), wire.MaxRequestBytes)
	}
	if err := c.socket.write(ctx, request); err != nil {
		return fmt.Errorf("%w: %w", ErrClosed, err)
	}

	var reply wire.Frame
	select {
	case reply = <-replied:
	case <-ctx.Done():
		return ctx.Err()
	case <-c.ended:
		if len(replied) == 0 {
			return c.err
		}
		reply = <-replied
	}
	if reply.Error != nil {
		return reply.Error
	}
	if result == nil {
		return nil
	}
	return json.Unmarshal(reply.Result, result)
}

// receive runs until the socket ends.
func (c *Client) receive() {
	defer close(c.ended)
	defer c.socket.close()
	for {
		c.waitForRoom()
		data, err := c.socket.read(context.Background())
		if err == nil {
			err = c.deliver(data)
		}
		if err != nil {
			c.err = fmt.Errorf("%w: %w", ErrClosed, err)
			return
		}
	}
}

func (c *Client) deliver(data []byte) error {
	var frame struct {
		wire.Frame
		Params Event `json:"params"`
	}
	if err := json.Unmarshal(data, &frame); err != nil {
		return fmt.Errorf("the host sent a malformed frame: %w", err)
	}
	if frame.Method == "event" {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.events = append(c.events, frame.Params)
		c.backlog += len(frame.Params.Payload) + eventOverhead
		c.wakeReader()
	} else if waiter := c.takeWaiter(string(frame.ID)); waiter != nil {
		waiter <- frame.Frame
	}
	return nil
}

func (c *Client) expectReply() (string, chan wire.Frame) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastID++
	id := strconv.Itoa(c.lastID)
	c.waiting[id] = make(chan wire.Frame, 1)
	c.mayRead.Signal()
	return id, c.waiting[id]
}

func (c *Client) takeWaiter(id string) chan wire.Frame {
	c.mu.Lock()
	defer c.mu.Unlock()
	waiter := c.waiting[id]
	delete(c.waiting, id)
	return waiter
}
