package client

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"nhooyr.io/websocket" //nolint:staticcheck // The project's chosen import path; it has since moved.

	"github.com/sidecar/sidecar/sdk/wire"
)

// socket keeps the WebSocket library out of the rest of the package.
type socket struct{ conn *websocket.Conn } //nolint:staticcheck

// A proxy from the environment would see the credential, so none is used.
var direct = &http.Client{Transport: &http.Transport{}}

//nolint:staticcheck
func openSocket(ctx context.Context, address, token string, subprotocols ...string) (socket, error) {
	target, err := url.Parse(address)
	if err != nil || target.Host == "" {
		return socket{}, errors.New("the host's URL must look like http://127.0.0.1:PORT")
	}
	if target.Path == "" || target.Path == "/" {
		target.Path = wire.Path
	}
	if token != "" {
		target.RawQuery = url.Values{"token": {token}}.Encode()
	}
	conn, response, err := websocket.Dial(ctx, target.String(), &websocket.DialOptions{HTTPClient: direct, Subprotocols: subprotocols})
	if err != nil {
		if response != nil && response.StatusCode == http.StatusUnauthorized {
			err = ErrUnauthorized
		} else if failed, ok := errors.AsType[*url.Error](err); ok {
			err = failed.Err // Its own text would show the token.
		}
		return socket{}, fmt.Errorf("connecting to %s: %w", target.Host, err)
	}
	conn.SetReadLimit(-1) // A snapshot is as long as its session.
	return socket{conn}, nil
}

//nolint:staticcheck
func (s socket) read(ctx context.Context) ([]byte, error) {
	const badCredential = 4401
	_, frame, err := s.conn.Read(ctx)
	if closed, ok := errors.AsType[websocket.CloseError](err); ok {
		switch closed.Code {
		case badCredential:
			return nil, ErrUnauthorized
		case websocket.StatusTryAgainLater:
			return nil, ErrDraining
		}
		return nil, fmt.Errorf("the host closed it with code %d %q", closed.Code, closed.Reason)
	}
	return frame, err
}

//nolint:staticcheck
func (s socket) write(ctx context.Context, frame []byte) error {
	return s.conn.Write(ctx, websocket.MessageText, frame)
}

// close skips the closing handshake, for which a stuck host would make us wait.
//
//nolint:staticcheck
func (s socket) close() { _ = s.conn.CloseNow() }
