package gateway

import (
	"encoding/json"
	"slices"

	"github.com/sidecar/sidecar/host/session"
	"github.com/sidecar/sidecar/sdk/wire"
)

// lane is how a request waits for those before it; see connection.
type lane int

const (
	plain lane = iota
	urgent
	immediate
)

type handler struct {
	name string
	lane lane
	run  func(*request, json.RawMessage) (any, error)
}

func (h handler) in(l lane) handler {
	h.lane = l
	return h
}

// request is one call of a method.
type request struct {
	*connection
	afterReply func()
}

// bind joins a method of the table to its function, behind strict decoding.
func bind[P, R any](method wire.Method[P, R], serve func(*request, P) (R, error)) handler {
	return handler{name: method.Name, run: func(r *request, raw json.RawMessage) (any, error) {
		object, err := wire.Object(raw)
		if err != nil {
			return nil, err
		}
		if err := r.takeProfile(object); err != nil {
			return nil, err
		}
		params, err := wire.Decode[P](object)
		if err != nil {
			return nil, err
		}
		return serve(r, params)
	}}
}

// takeProfile checks and removes the key that every method accepts.
func (r *request) takeProfile(object map[string]json.RawMessage) error {
	var profile string
	if raw, given := object["profile"]; given && json.Unmarshal(raw, &profile) != nil {
		return wire.Invalid("profile", "expected a string")
	}
	delete(object, "profile")
	if !slices.Contains([]string{"", "default", string(r.Sessions.Home)}, profile) {
		return wire.Refuse(wire.ProfileMismatch, "this host serves only %s; leave profile out", r.Sessions.Home)
	}
	return nil
}

// aboutSession is the params of a method that names a session.
type aboutSession interface{ Session() string }

func onManager[P, R any](method wire.Method[P, R], serve func(*session.Manager, P) (R, error)) handler {
	return bind(method, func(r *request, p P) (R, error) { return serve(r.Sessions, p) })
}

func withSession[P aboutSession, R any](method wire.Method[P, R], serve func(*request, *session.Session, P) (R, error)) handler {
	return bind(method, func(r *request, p P) (result R, err error) {
		s, err := r.Sessions.Get(p.Session())
		if err != nil {
			return result, err
		}
		return serve(r, s, p)
	})
}

func onSession[P aboutSession, R any](method wire.Method[P, R], serve func(*session.Session, P) (R, error)) handler {
	return withSession(method, func(_ *request, s *session.Session, p P) (R, error) { return serve(s, p) })
}

// onWatched is onSession for what only a viewer may do.
func onWatched[P aboutSession, R any](method wire.Method[P, R], serve func(*session.Session, P) (R, error)) handler {
	return withSession(method, func(r *request, s *session.Session, p P) (result R, err error) {
		if err := r.mustWatch(s); err != nil {
			return result, err
		}
		return serve(s, p)
	})
}

func (r *request) mustWatch(s *session.Session) error {
	if !s.Watches(r.out) {
		return session.ErrNotWatching
	}
	return nil
}
