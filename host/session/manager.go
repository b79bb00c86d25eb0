// Package session owns each session's queue of inputs, its turns and its
// stream of events. Everything is committed before it is announced.
package session

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/hashicorp/go-hclog"

	"github.com/sidecar/sidecar/host/checkpoint"
	"github.com/sidecar/sidecar/host/config"
	"github.com/sidecar/sidecar/host/environ"
	"github.com/sidecar/sidecar/host/home"
	"github.com/sidecar/sidecar/host/model"
	"github.com/sidecar/sidecar/host/sandbox"
	"github.com/sidecar/sidecar/host/secret"
	"github.com/sidecar/sidecar/host/store"
	"github.com/sidecar/sidecar/host/supervisor"
	"github.com/sidecar/sidecar/sdk"
	"github.com/sidecar/sidecar/sdk/wire"
)

// TokenVariable may hold the gateway's token.
const TokenVariable = "SIDECAR_TOKEN"

// Host is what all sessions share.
type Host struct {
	Home     home.Home
	Config   *config.Config
	Env      *config.Env
	Secrets  *secret.Set
	Log      hclog.Logger
	Builtins []*sdk.Plugin
	// LoadConfig reads the settings as they are now.
	LoadConfig func() (*config.Config, error)
	// SocketDir is a private folder with a short path.
	SocketDir string
}

// Manager holds the sessions of one home.
type Manager struct {
	Host
	InstanceID string
	Epoch      int64

	store       *store.Store
	plugins     *supervisor.Supervisor
	environ     *environ.Source
	sandbox     *sandbox.Sandbox
	grants      *grants
	activity    activity
	checkpoints *checkpoint.Store
	subagents   subagents
	devices     devices
	startDir    string
	userHome    string

	life context.Context // ends when the host stops
	stop context.CancelFunc

	loadMu   sync.Mutex // held while a session is loaded, so that no stale copy is added
	runsMu   sync.Mutex // held while the session of a caller of runs is found or made; taken before loadMu
	sessions registry
}

// Open starts on a home whose lock the caller holds, and goes on with what the last host left.
func Open(host Host) (_ *Manager, err error) {
	m := &Manager{Host: host, InstanceID: newID()}
	m.life, m.stop = context.WithCancel(context.Background())
	m.startDir, _ = os.Getwd()       // if it is gone, session.create says so
	m.userHome, _ = os.UserHomeDir() // SIDECAR_HOME can stand in for it
	m.devices.microphone, m.devices.speaker = make(chan struct{}, 1), make(chan struct{}, 1)
	_ = os.RemoveAll(m.audioInUse()) // what a crash has left
	m.learnKeys()
	m.sandbox = sandbox.New(host.Config.Sandbox, string(host.Home), m.userHome, host.SocketDir)
	specs := supervisor.Specs(host.Config)
	withheld := append(supervisor.LearnSecrets(specs, m.Env.Get, m.Secrets), TokenVariable)
	m.environ = environ.NewSource(append(model.KeyNames(m.Config), withheld...), m.Secrets)
	var unfinished []string
	var opening sync.WaitGroup
	opening.Go(func() { unfinished, err = m.openStore() }) // it mostly waits for the disk
	m.plugins = supervisor.New(supervisor.Options{
		Builtins: host.Builtins, Specs: specs, Getenv: m.Env.Get, Secrets: m.Secrets, CacheFile: host.Home.Join("plugins.json"),
		DataDir: host.Home.PluginData(), SocketDir: host.SocketDir, Log: host.Log.Named("plugin"), JobEnded: m.jobEnded,
	})
	m.checkpoints = m.openCheckpoints()
	if opening.Wait(); m.store == nil {
		m.plugins.Stop()
		return nil, err
	}
	if err == nil {
		err = m.recover(unfinished)
	}
	if err != nil {
		m.Close()
		return nil, err
	}
	return m, nil
}

// openStore reads within its one write, which spares the start a second connection.
func (m *Manager) openStore() (unfinished []string, err error) {
	if m.store, err = store.Open(m.Home.Database()); err != nil {
		return nil, err
	}
	m.grants = &grants{store: m.store}
	err = m.store.Write(func(tx *store.Tx) (err error) {
		if m.Epoch, err = tx.NextEpoch(); err != nil {
			return err
		}
		if unfinished, err = tx.UnfinishedSessions(); err != nil {
			return err
		}
		return m.grants.load(tx)
	})
	if errors.Is(err, store.ErrUnavailable) {
		err = m.Home.WithSpaceHint(err)
	}
	return unfinished, err
}

// Close interrupts every turn, records how it ended, and stops every process.
// Queued inputs stay queued for the next host.
func (m *Manager) Close() {
	m.activity.drain()
	m.stop()
	m.plugins.PrepareToStop()
	m.activity.turns.Wait()
	for _, s := range m.sessions.all() {
		s.storeOwed()
	}
	m.plugins.Stop()
	_ = os.RemoveAll(m.audioInUse())
	m.sandbox.Sweep()
	m.checkpoints.Close()
	m.store.Close()
}

// Get returns a session, loading it if need be.
func (m *Manager) Get(id string) (*Session, error) {
	if s := m.sessions.find(id); s != nil {
		return s.used(), nil
	}
	m.loadMu.Lock()
	defer m.loadMu.Unlock()
	if s := m.sessions.find(id); s != nil {
		return s.used(), nil
	}
	row, err := m.store.Session(id)
	if errors.Is(err, store.ErrNotFound) {
		return nil, wire.Refuse(wire.NotFound, "there is no session %q; session.list shows those there are", id)
	} else if err != nil {
		return nil, err
	}
	options, err := m.store.Options(id)
	if err != nil {
		return nil, err
	}
	s := m.newSession(row, options)
	if s.queue, err = m.store.PendingInputs(id); err != nil {
		return nil, err
	}
	return m.sessions.add(s).used(), nil
}

func newID() string {
	var id [16]byte
	_, _ = rand.Read(id[:]) // never fails
	return hex.EncodeToString(id[:])
}

// scratchDir is named by a hash, because an imported session's id can be any text.
func (m *Manager) scratchDir(sessionID string) string {
	return m.Home.Join("scratch", fmt.Sprintf("%.8x", sha256.Sum256([]byte(sessionID))))
}
