package gateway

import (
	"context"
	"io"
	"net/http"

	"nhooyr.io/websocket"

	"github.com/sidecar/sidecar/sdk/wire"
)

// serveSocket is the host's only contact with the WebSocket library.
func (g *Gateway) serveSocket(w http.ResponseWriter, r *http.Request) {
	refused := g.admit(r, g.maySocket)
	if refused != nil && r.Header.Get("Upgrade") == "" {
		refused.write(w)
		return
	}
	// A browser cannot read an HTTP refusal, so one is upgraded only to be told its close code.
	upgraded := &upgrade{ResponseWriter: w}
	socket, err := websocket.Accept(upgraded, r, &websocket.AcceptOptions{Subprotocols: []string{wire.Subprotocol}, InsecureSkipVerify: true})
	if err != nil {
		return // Accept has answered
	}
	defer func() { _ = socket.CloseNow() }()
	if refused == nil {
		defer g.openSockets.Add(-1)
		if g.openSockets.Add(1) > maxConnections {
			refused = crowded
		} else if release, err := g.Sessions.Hold(); err != nil {
			refused = draining
		} else {
			defer release()
		}
	}
	if refused != nil {
		g.Log.Warn("refused a connection", "why", refused.message)
		upgraded.refuse(refused)
		return
	}
	g.sockets.Add(1)
	defer g.sockets.Done()

	c := g.newConnection(r)
	defer c.close()
	defer context.AfterFunc(g.closing, c.out.close)()
	go func() {
		c.out.drain(func(frame []byte) error { return socket.Write(context.Background(), websocket.MessageText, frame) })
		_ = socket.Close(websocket.StatusGoingAway, "the host is stopping")
	}()
	socket.SetReadLimit(-1) // readFrame has the limit, and answers where the library would hang up
	for c.out.waitForRoom() {
		frame, tooLarge, err := readFrame(socket)
		if err != nil {
			return
		} else if tooLarge {
			c.reply(nil, nil, errTooLarge)
		} else {
			c.receive(frame)
		}
	}
}

var errTooLarge = wire.Refuse(wire.FrameTooLarge, "a frame may have at most %d MiB; this one was dropped, so send it in parts", wire.MaxRequestBytes>>20)

func readFrame(socket *websocket.Conn) (frame []byte, tooLarge bool, err error) {
	_, reader, err := socket.Reader(context.Background())
	if err != nil {
		return nil, false, err
	}
	frame, err = io.ReadAll(io.LimitReader(reader, wire.MaxRequestBytes+1))
	if err != nil || len(frame) <= wire.MaxRequestBytes {
		return frame, false, err
	}
	_, err = io.Copy(io.Discard, reader)
	return nil, true, err
}
