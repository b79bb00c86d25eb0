package session

import (
	"runtime"
	"testing"

	"github.com/hashicorp/go-hclog"

	"github.com/sidecar/sidecar/host/config"
	"github.com/sidecar/sidecar/host/home"
	"github.com/sidecar/sidecar/host/secret"
	"github.com/sidecar/sidecar/sdk/wire"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// The clock is the one thing that a black-box test cannot move.
func TestAnUnusedSessionLeavesMemoryUnlessThatWouldLoseSomething(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	dir := home.Home(t.TempDir())
	m := must(Open(Host{
		Home: dir, Config: must(config.Load(nil, dir.Settings(), false)), Env: must(config.LoadEnv(dir.EnvFile())),
		Secrets: &secret.Set{}, Log: hclog.NewNullLogger(), SocketDir: t.TempDir(),
	}))
	defer m.Close()
	expired := func(p wire.CreateParams) *Session {
		s := must(m.Create(p, nil))
		s.expiry.Stop()
		s.expire()
		return s
	}
	plain, held := expired(wire.CreateParams{Title: "plain"}).ID, expired(wire.CreateParams{})
	keyed := expired(wire.CreateParams{APIKey: "a-key-that-is-never-stored"}).ID
	withSecret := expired(wire.CreateParams{ClientEnv: map[string]string{"MY_TOKEN": "a-token-that-is-never-stored"}}).ID
	recent := must(m.Create(wire.CreateParams{}, nil)).ID
	runtime.GC()

	if m.sessions.find(plain) != nil {
		t.Error("an unused session is still in memory")
	}
	if title := must(m.Get(plain)).current().Title; title != "plain" {
		t.Errorf("loaded again, it has the title %q", title)
	}
	if must(m.Get(held.ID)) != held {
		t.Error("a session that somebody still holds exists twice")
	}
	for why, id := range map[string]string{"has a key": keyed, "has a secret variable": withSecret, "was just used": recent} {
		if m.sessions.find(id) == nil {
			t.Errorf("a session that %s has left memory", why)
		}
	}
}
