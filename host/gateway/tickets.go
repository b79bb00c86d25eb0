package gateway

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"sync"
	"time"
)

const (
	ticketLife = 30 * time.Second
	maxTickets = 1024
)

// tickets are single-use credentials, kept only as hashes.
type tickets struct {
	mu      sync.Mutex
	expires map[[sha256.Size]byte]time.Time
}

// NewCredential returns 32 random bytes in URL-safe base64.
func NewCredential() string {
	var random [32]byte
	_, _ = rand.Read(random[:]) // never fails
	return base64.RawURLEncoding.EncodeToString(random[:])
}

func (t *tickets) issue(life time.Duration) (string, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.expires == nil {
		t.expires = map[[sha256.Size]byte]time.Time{}
	}
	now := time.Now()
	maps.DeleteFunc(t.expires, func(_ [sha256.Size]byte, expiry time.Time) bool { return now.After(expiry) })
	if len(t.expires) >= maxTickets {
		return "", fmt.Errorf("too many unused tickets; try again in %.0f seconds", life.Seconds())
	}
	ticket := NewCredential()
	t.expires[sha256.Sum256([]byte(ticket))] = now.Add(life)
	return ticket, nil
}

func (t *tickets) redeem(ticket string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	hash := sha256.Sum256([]byte(ticket))
	expiry := t.expires[hash]
	delete(t.expires, hash)
	return time.Now().Before(expiry)
}
