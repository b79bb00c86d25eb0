package session

import (
	"cmp"
	"errors"

	"github.com/sidecar/sidecar/host/model"
	"github.com/sidecar/sidecar/host/store"
	"github.com/sidecar/sidecar/sdk/wire"
)

// A client's key lives in memory. Only the fact that there was one is stored,
// so that after a restart the session asks for it and never falls back to the host's.

var errNoKey = errors.New("the session has no key since the host restarted or the provider changed; hand it over with session.set_key")

// needsKey needs either lock.
func (s *Session) needsKey() bool {
	return s.row.State.ClientKey && s.apiKey == "" && !s.row.State.Relay
}

// waitsForKey reports whether an input has to wait, and if so asks. It needs writeMu.
func (s *Session) waitsForKey(in store.Input) bool {
	if in.Body.Tool != "" || !s.needsKey() {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.askForKey()
	return true
}

// askForKey needs mu.
func (s *Session) askForKey() {
	need := wire.KeyNeed{Model: s.modelName()}
	if len(s.queue) > 0 {
		need.AdmissionID = s.queue[0].ID
	}
	s.emit(wire.KeyRequired.Type, need)
}

// keepKeyFrom forgets the client's key if a switch to provider would send it to another vendor. It needs writeMu.
func (s *Session) keepKeyFrom(c *change, provider string) {
	before := cmp.Or(s.row.State.Provider, s.manager.Config.Model.Provider, model.OpenAI)
	if s.apiKey != "" && s.options.BaseURL == "" && model.VendorOf(provider) != model.VendorOf(before) {
		c.then(func() {
			s.apiKey = ""
			s.askForKey()
		})
	}
}

// SetKey takes effect with the next request to the model.
func (s *Session) SetKey(p wire.KeyParams) (wire.OK, error) {
	s.manager.Secrets.Add(p.APIKey)
	s.writeMu.Lock()
	defer s.writeMu.Unlock()
	if p.APIKey == s.apiKey && !s.needsKey() {
		return wire.OK{OK: true}, nil
	}
	c := s.change()
	c.row.State.ClientKey = p.APIKey != ""
	c.then(func() {
		s.apiKey = p.APIKey
		s.announceState()
	})
	if err := s.commit(c); err != nil {
		return wire.OK{}, err
	}
	s.advance()
	return wire.OK{OK: true}, nil
}
