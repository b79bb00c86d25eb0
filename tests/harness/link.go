package harness

import (
	"io"
	"net"
	"strings"
	"sync"
	"testing"
)

// Link is a TCP proxy on loopback that can be cut, and led to another server.
type Link struct {
	URL string

	mu     sync.Mutex
	target string // empty while it is cut
	open   []net.Conn
}

// NewLink leads to the server at url until the test ends.
func NewLink(t testing.TB, url string) *Link {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Must(t, err)
	l := &Link{URL: "http://" + listener.Addr().String()}
	l.Lead(url)
	t.Cleanup(func() { _ = listener.Close(); l.Cut() })
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			l.join(near)
		}
	}()
	return l
}

func (l *Link) join(near net.Conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	far, err := net.Dial("tcp", l.target) // an empty address is an error
	if err != nil {
		_ = near.Close()
		return
	}
	l.open = append(l.open, near, far)
	pump := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		_ = to.Close()
	}
	go pump(near, far)
	go pump(far, near)
}

// Cut ends every connection, and each new one at once.
func (l *Link) Cut() { l.Lead("") }

// Lead ends every connection, and takes new ones to url.
func (l *Link) Lead(url string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, connection := range l.open {
		_ = connection.Close()
	}
	l.target, l.open = strings.TrimPrefix(url, "http://"), nil
}
