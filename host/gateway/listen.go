package gateway

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/sidecar/sidecar/host/config"
)

const (
	minTokenLength   = 32
	minTokenAlphabet = 10 // 32 random hex digits have fewer once in a million times
)

// Address is where the gateway listens, and the names that it answers to.
type Address struct {
	// Local is for this machine's own clients: on loopback, and without TLS.
	Local string
	// Public is what was asked for, where that is not Local.
	Public string

	listeners   []net.Listener
	hosts       []string
	certificate *x509.Certificate
	exposed     bool // it listens beyond loopback
}

// ReachesOut reports whether the settings invite other machines, directly or through a proxy.
func ReachesOut(server config.Server) bool {
	return !isLoopbackName(server.Listen) || server.BehindProxy || len(server.AllowedHosts) > 0 || server.TLSCert+server.TLSKey != ""
}

// Listen checks the whole set-up before it binds anything. token is the one that the user chose, if any.
func Listen(server config.Server, token string) (*Address, error) {
	wanted, err := net.ResolveTCPAddr("tcp", server.Listen)
	if err != nil {
		return nil, fmt.Errorf("cannot listen on %q: %w; write it like 127.0.0.1:8642", server.Listen, err)
	}
	a := &Address{hosts: server.AllowedHosts, exposed: !wanted.IP.IsLoopback()}
	secure, err := loadCertificate(server)
	if err == nil {
		err = a.check(server, token, secure != nil)
	}
	if err != nil {
		return nil, err
	}
	listener, err := listenOn(wanted)
	if err != nil {
		return nil, err
	}
	bound, scheme := listener.Addr().(*net.TCPAddr), "http://"
	if secure != nil {
		a.certificate, scheme = secure.Leaf, "https://"
		listener = tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{*secure}, MinVersion: tls.VersionTLS12})
	}
	a.listeners = append(a.listeners, listener)
	if secure == nil && !a.exposed {
		a.Local = scheme + bound.String()
		return a, nil
	}
	name, _, _ := net.SplitHostPort(server.Listen)
	if name == "" {
		name = "0.0.0.0"
	}
	a.hosts, a.Public = append(slices.Clip(a.hosts), name), scheme+net.JoinHostPort(name, strconv.Itoa(bound.Port))
	local := &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: bound.Port}
	if secure != nil || !bound.IP.IsUnspecified() {
		local.Port = 0
		if listener, err = listenOn(local); err != nil {
			return nil, err
		}
		a.listeners, local = append(a.listeners, listener), listener.Addr().(*net.TCPAddr)
	}
	a.Local = "http://" + local.String()
	return a, nil
}

func (a *Address) check(server config.Server, token string, secure bool) error {
	for _, host := range server.AllowedHosts {
		if _, err := netip.ParseAddr(host); err != nil && (host == "" || strings.ContainsAny(host, ":/*@ ")) {
			return fmt.Errorf("server.allowed_hosts: %q is not a host's name; write it like agent.example.com, with no scheme, port or wildcard", host)
		}
	}
	var mends []string
	if (a.exposed || server.BehindProxy || len(a.hosts) > 0) && !isStrong(token) {
		mends = append(mends, fmt.Sprintf("set SIDECAR_TOKEN to at least %d random ASCII characters, %d or more of them different and none a space, as `openssl rand -hex 32` makes",
			minTokenLength, minTokenAlphabet))
	}
	if a.exposed && !secure && !server.BehindProxy {
		mends = append(mends, "set server.tls_cert and server.tls_key for TLS, or server.behind_proxy = true if only a TLS proxy or an SSH tunnel can reach the port")
	}
	switch {
	case len(mends) == 0:
		return nil
	case a.exposed:
		return fmt.Errorf("cannot listen on %q: other machines could reach it; use 127.0.0.1:PORT, or %s", server.Listen, strings.Join(mends, ", and "))
	}
	return fmt.Errorf("server.allowed_hosts and server.behind_proxy are for callers on other machines; remove them, or %s", mends[0])
}

func isStrong(token string) bool {
	alphabet := slices.Compact(slices.Sorted(slices.Values([]byte(token))))
	return len(token) >= minTokenLength && len(alphabet) >= minTokenAlphabet && alphabet[0] > ' ' && alphabet[len(alphabet)-1] <= '~'
}

func loadCertificate(server config.Server) (*tls.Certificate, error) {
	if server.TLSCert+server.TLSKey == "" {
		return nil, nil
	} else if server.TLSCert == "" || server.TLSKey == "" {
		return nil, errors.New("server.tls_cert and server.tls_key go together; set both, or neither")
	}
	pair, err := tls.LoadX509KeyPair(server.TLSCert, server.TLSKey)
	if err != nil {
		return nil, fmt.Errorf("cannot use server.tls_cert and server.tls_key: %w; name the PEM files of a certificate and of its own key, without a passphrase", err)
	}
	if end := pair.Leaf.NotAfter; time.Now().After(end) {
		return nil, fmt.Errorf("server.tls_cert: the certificate expired on %s; renew it", end.Format(time.DateOnly))
	}
	return &pair, nil
}

func listenOn(address *net.TCPAddr) (net.Listener, error) {
	network := "tcp"
	if address.IP.To4() != nil { // or 0.0.0.0 would mean every IPv6 address too
		network = "tcp4"
	}
	listener, err := net.ListenTCP(network, address)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("cannot listen on %s: the port is already in use; stop what uses it, or pick a free one with --listen 127.0.0.1:0", address)
	} else if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --listen", err)
	}
	return listener, nil
}

// answersTo refuses a name that a web page could have pointed here. A bare address cannot be rebound.
func (a *Address) answersTo(hostPort string) bool {
	name := (&url.URL{Host: hostPort}).Hostname()
	_, notAddress := netip.ParseAddr(name)
	return isLoopbackName(hostPort) || a.exposed && notAddress == nil ||
		slices.ContainsFunc(a.hosts, func(host string) bool { return strings.EqualFold(host, name) }) ||
		a.certificate != nil && a.certificate.VerifyHostname(name) == nil
}
