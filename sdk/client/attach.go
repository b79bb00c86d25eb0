package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/sidecar/sidecar/sdk/wire"
)

// ErrNoHost means that nothing answers on a home's control socket.
var ErrNoHost = errors.New("no sidecar host is running")

const (
	controlTimeout       = 5 * time.Second
	maxControlReplyBytes = 512 << 10
)

// Attach connects to the host of a home folder, with a ticket from its control
// socket. It fails with ErrNoHost or ErrDraining when there is none to attach to.
func Attach(ctx context.Context, home string) (*Client, error) {
	identity, err := Identify(ctx, home)
	if err != nil {
		return nil, err
	}
	if identity.State == "draining" {
		return nil, ErrDraining
	}
	c, err := attachTo(ctx, home, identity)
	if err != nil {
		// A host that stops in between fails in many ways, which all mean the same.
		now, gone := Identify(ctx, home)
		if errors.Is(gone, ErrNoHost) || gone == nil && (now.InstanceID != identity.InstanceID || now.State == "draining") {
			return nil, fmt.Errorf("%w: %w", ErrDraining, err)
		}
	}
	return c, err
}

func attachTo(ctx context.Context, home string, identity wire.Identity) (*Client, error) {
	if len(identity.ServedProfiles) != 1 {
		return nil, fmt.Errorf("the program on the control socket in %s is not a sidecar host", home)
	}
	ticket, err := control[wire.Ticket](ctx, home, wire.VerbTicket, wire.TicketParams{
		ProfileID: identity.ServedProfiles[0].ProfileID, InstanceID: identity.InstanceID, Purpose: "interactive",
	})
	if err != nil {
		return nil, err
	}
	c, err := dial(ctx, identity.APIOrigin, "", wire.Subprotocol, wire.TicketPrefix+ticket.Ticket)
	if err != nil {
		return nil, err
	}
	c.Identity = identity
	return c, nil
}

// Identify asks the host of a home folder what it is.
func Identify(ctx context.Context, home string) (wire.Identity, error) {
	return control[wire.Identity](ctx, home, wire.VerbIdentify, wire.None{})
}

func control[R any](ctx context.Context, home, verb string, params any) (R, error) {
	var reply wire.ControlReply[R]
	encoded, err := json.Marshal(params)
	if err != nil {
		return reply.Result, err
	}
	conn, err := dialControl(ctx, home)
	if err != nil {
		return reply.Result, fmt.Errorf("%w on %s: %w", ErrNoHost, home, err)
	}
	defer func() { _ = conn.Close() }()
	_ = conn.SetDeadline(time.Now().Add(controlTimeout))
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()

	err = json.NewEncoder(conn).Encode(wire.ControlRequest{Protocol: wire.ControlProtocol, ID: json.RawMessage("1"), Verb: verb, Params: encoded})
	if err == nil {
		err = json.NewDecoder(io.LimitReader(conn, maxControlReplyBytes)).Decode(&reply)
	}
	switch {
	case ctx.Err() != nil:
		err = ctx.Err()
	case errors.Is(err, os.ErrDeadlineExceeded):
		err = fmt.Errorf("the host on %s did not answer within %s; resume or stop its process", home, controlTimeout)
	case err != nil:
		err = fmt.Errorf("%w on %s: %w", ErrNoHost, home, err) // It stopped between accepting and answering.
	case !reply.OK:
		err = fmt.Errorf("the host refused %s: %s", verb, reply.Error)
	}
	return reply.Result, err
}

func dialControl(ctx context.Context, home string) (net.Conn, error) {
	var dialer net.Dialer
	conn, err := dialer.DialContext(ctx, "unix", filepath.Join(home, wire.ControlSocket))
	if err == nil {
		return conn, nil
	}
	elsewhere, readErr := os.ReadFile(filepath.Join(home, wire.ControlPointer))
	if readErr != nil {
		return nil, err
	}
	return dialer.DialContext(ctx, "unix", strings.TrimSpace(string(elsewhere)))
}
