package gateway

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"time"

	"github.com/sidecar/sidecar/sdk/wire"
)

const (
	controlTimeout      = 2 * time.Second
	maxControlLineBytes = 64 << 10
	// maxAncestors bounds the walk up a process tree; past it the answer is no.
	maxAncestors = 1024
)

func (g *Gateway) serveControl() {
	for {
		conn, err := g.control.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			time.Sleep(100 * time.Millisecond) // out of descriptors, which passes
			continue
		}
		go func() {
			defer func() { _ = conn.Close() }()
			_ = conn.SetDeadline(time.Now().Add(controlTimeout))
			_ = json.NewEncoder(conn).Encode(g.answerControl(conn.(*net.UnixConn))) // the client has gone
		}()
	}
}

func (g *Gateway) answerControl(conn *net.UnixConn) wire.ControlReply[any] {
	reply := wire.ControlReply[any]{Protocol: wire.ControlProtocol}
	request, err := readControlRequest(conn)
	reply.ID = request.ID
	switch {
	case err != nil:
	case request.Verb == wire.VerbIdentify:
		reply.Result = g.identity()
	case request.Verb == wire.VerbTicket:
		reply.Result, err = g.ticket(conn, request.Params)
	default:
		err, reply.SupportedVerbs = fmt.Errorf("unknown verb: %.100q", request.Verb), []string{wire.VerbIdentify, wire.VerbTicket}
	}
	if reply.OK = err == nil; !reply.OK {
		reply.Result, reply.Error = nil, err.Error()
	}
	return reply
}

func readControlRequest(conn io.Reader) (request wire.ControlRequest, err error) {
	line, _ := bufio.NewReader(io.LimitReader(conn, maxControlLineBytes+1)).ReadBytes('\n') // a cut line fails to parse
	switch {
	case len(line) > maxControlLineBytes:
		return request, fmt.Errorf("a request may have at most %d KiB; send one short line", maxControlLineBytes>>10)
	case json.Unmarshal(line, &request) != nil:
		return wire.ControlRequest{}, errors.New(`send one line of JSON, such as {"protocol":1,"id":1,"verb":"identify"}`)
	case request.Protocol != wire.ControlProtocol && request.Protocol != 0:
		return request, fmt.Errorf("this host speaks control protocol %d, not %d", wire.ControlProtocol, request.Protocol)
	}
	return request, nil
}

func (g *Gateway) identity() wire.Identity {
	home, state := string(g.Sessions.Home), "ready"
	if g.Sessions.Draining() {
		state = "draining"
	}
	return wire.Identity{
		Protocol: wire.ControlProtocol, RuntimeProtocol: 1, State: state, InstanceID: g.Sessions.InstanceID,
		AuthorityEpoch: g.Sessions.Epoch, APIOrigin: g.address.Local, ServedProfiles: []wire.Profile{{ProfileID: home, Home: home}},
		Capabilities: capabilities, Supervisor: "none", PID: os.Getpid(), Kind: "sidecar", Version: g.Version,
	}
}

func (g *Gateway) ticket(conn *net.UnixConn, raw json.RawMessage) (any, error) {
	object, err := wire.Object(raw)
	if err != nil {
		return nil, err
	}
	p, err := wire.Decode[wire.TicketParams](object)
	switch {
	case err != nil:
		return nil, err
	case p.InstanceID != g.Sessions.InstanceID:
		return nil, errors.New("stale instance_id: the host has restarted; identify it again")
	case p.ProfileID != string(g.Sessions.Home):
		return nil, fmt.Errorf("this host serves only the profile %s", g.Sessions.Home)
	}
	if err := checkPeer(conn); err != nil {
		g.Log.Warn("refused a ticket", "why", err)
		return nil, err
	}
	ticket, err := g.tickets.issue(ticketLife)
	return wire.Ticket{
		Ticket: ticket, ExpiresInSeconds: int(ticketLife.Seconds()), InstanceID: p.InstanceID, ProfileID: p.ProfileID, RuntimeProtocol: 1,
	}, err
}

var errOtherUser = errors.New("tickets are only for the user who runs the host")

// checkPeer refuses whatever the host itself has started, which could otherwise approve its own calls.
func checkPeer(conn *net.UnixConn) error {
	raw, err := conn.SyscallConn()
	if err != nil {
		return err
	}
	var pid int
	if controlErr := raw.Control(func(fd uintptr) { pid, err = peerOf(fd) }); controlErr != nil {
		return controlErr
	}
	for range maxAncestors {
		switch {
		case err != nil:
			return fmt.Errorf("cannot tell who is asking: %w", err)
		case pid == os.Getpid():
			return errors.New("a process that sidecar started gets no ticket; run this from a terminal of your own")
		case pid <= 1:
			return nil
		}
		pid, err = parentOf(pid)
	}
	return errors.New("cannot tell who is asking: the process has too many ancestors")
}
