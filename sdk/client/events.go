package client

import (
	"context"
	"encoding/json"

	"github.com/sidecar/sidecar/sdk/wire"
)

const (
	// maxBacklog bounds the events that wait to be taken; each counts eventOverhead more than its payload.
	maxBacklog    = 8 << 20
	eventOverhead = 256
)

// Event is a notification whose payload is not decoded yet; see Payload.
type Event = wire.Notification[json.RawMessage]

// Next waits for the next event after gateway.ready. Events queue in memory
// until they are taken, so that they never hold up a reply, and those that came
// before the connection ended are still delivered. Past 8 MiB, more are read only
// while a call waits; a client that stays behind gets wire.SessionReplayGap.
func (c *Client) Next(ctx context.Context) (Event, error) {
	for {
		if event, ok := c.takeEvent(); ok {
			return event, nil
		}
		select {
		case <-c.arrived:
		case <-ctx.Done():
			return Event{}, ctx.Err()
		case <-c.ended:
			if event, ok := c.takeEvent(); ok {
				return event, nil
			}
			return Event{}, c.err
		}
	}
}

// Payload decodes an event, if it is of the given kind.
func Payload[P any](kind wire.Event[P], event Event) (P, bool) {
	var payload P
	ok := event.Type == kind.Type && json.Unmarshal(event.Payload, &payload) == nil
	return payload, ok
}

// waitForRoom leaves a slow reader's events with the host, which bounds them.
func (c *Client) waitForRoom() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.backlog > maxBacklog && len(c.waiting) == 0 && !c.closing {
		c.mayRead.Wait()
	}
}

func (c *Client) takeEvent() (Event, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.events) == 0 {
		return Event{}, false
	}
	event := c.events[0]
	c.events[0] = Event{}
	c.backlog -= len(event.Payload) + eventOverhead
	c.mayRead.Signal()
	if c.events = c.events[1:]; len(c.events) > 0 {
		c.wakeReader()
	}
	return event, true
}

func (c *Client) wakeReader() {
	select {
	case c.arrived <- struct{}{}:
	default:
	}
}
