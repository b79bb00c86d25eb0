package wire

import "encoding/json"

// The control socket takes one JSON line and answers with one. It is how a
// program of the same user finds the running host and gets a ticket.
const (
	ControlSocket = "gateway.sock"
	// ControlPointer holds the socket's path when the home's own is too long for one.
	ControlPointer  = "gateway.sock.path"
	ControlProtocol = 1

	VerbIdentify = "identify"
	VerbTicket   = "session-ticket"
)

type ControlRequest struct {
	Protocol int             `json:"protocol"`
	ID       json.RawMessage `json:"id,omitempty"`
	Verb     string          `json:"verb"`
	Params   json.RawMessage `json:"params,omitempty"`
}

type ControlReply[R any] struct {
	OK             bool            `json:"ok"`
	Protocol       int             `json:"protocol"`
	ID             json.RawMessage `json:"id"`
	Result         R               `json:"result,omitempty"`
	Error          string          `json:"error,omitempty"`
	SupportedVerbs []string        `json:"supported_verbs,omitempty"`
}

// Identity is the result of identify.
type Identity struct {
	Protocol        int       `json:"protocol"`
	RuntimeProtocol int       `json:"runtime_protocol"`
	State           string    `json:"state" enum:"ready,draining"`
	InstanceID      string    `json:"instance_id"`
	AuthorityEpoch  int64     `json:"authority_epoch"`
	APIOrigin       string    `json:"api_origin"`
	ServedProfiles  []Profile `json:"served_profiles"`
	Capabilities    []string  `json:"capabilities"`
	Supervisor      string    `json:"supervisor"`
	PID             int       `json:"pid"`
	Kind            string    `json:"kind"`
	Version         string    `json:"version"`
}

type Profile struct {
	ProfileID string `json:"profile_id"`
	Home      string `json:"home"`
}

type TicketParams struct {
	ProfileID  string `json:"profile_id"`
	InstanceID string `json:"instance_id"`
	Purpose    string `json:"purpose" enum:"interactive"`
	Scope      string `json:"scope,omitempty" enum:"profile,host"`
}

type Ticket struct {
	Ticket           string `json:"ticket"`
	ExpiresInSeconds int    `json:"expires_in_seconds"`
	InstanceID       string `json:"instance_id"`
	ProfileID        string `json:"profile_id"`
	RuntimeProtocol  int    `json:"runtime_protocol"`
}

// ReadyLine is the one line that `sidecar serve` prints on stdout.
type ReadyLine struct {
	URL     string `json:"url"`
	Token   string `json:"token"`
	PID     int    `json:"pid"`
	Version string `json:"version"`
	// PublicURL is set when the host listens beyond loopback or with TLS. URL is then for this machine alone.
	PublicURL string `json:"public_url,omitempty"`
}
