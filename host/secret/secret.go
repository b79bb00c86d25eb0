// Package secret keeps keys out of logs, cards, results and the database.
package secret

import (
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// minLength spares ordinary words: local servers take keys such as "none".
const minLength = 8

// Set is the secrets that the host knows by value. Its zero value is empty and ready.
type Set struct {
	mu     sync.Mutex
	values atomic.Pointer[[]string] // longest first, so that a prefix cannot uncover a rest
}

// Add makes the values secret from now on.
func (s *Set) Add(values ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	known := slices.Clone(s.all())
	for _, value := range values {
		if len(value) >= minLength && !slices.Contains(known, value) {
			known = append(known, value)
		}
	}
	slices.SortFunc(known, func(a, b string) int { return len(b) - len(a) })
	s.values.Store(&known)
}

func (s *Set) all() []string {
	if values := s.values.Load(); values != nil {
		return *values
	}
	return nil
}

// Has reports whether value is a known secret.
func (s *Set) Has(value string) bool { return slices.Contains(s.all(), value) }

// Hide replaces the known secrets in text.
func (s *Set) Hide(text string) string {
	for _, value := range s.all() {
		text = strings.ReplaceAll(text, value, "***")
	}
	return text
}

// Mask is Hide, and also shortens whatever has the shape of a key. Those shapes
// hold no space, slash or shell syntax, so masking a command hides nothing else.
func (s *Set) Mask(text string) string {
	text = s.Hide(text)
	if !slices.ContainsFunc(markers, func(marker string) bool { return strings.Contains(text, marker) }) {
		return text
	}
	return keyShape().ReplaceAllStringFunc(text, func(key string) string {
		if !strings.ContainsAny(key, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ") && strings.Count(key, "-") > 3 {
			return key // words, such as a branch called sk-fix-the-login-page
		}
		start := 6
		if key[0] == '\\' { // at the start of a line inside JSON
			start += 2
		}
		return key[:start] + "..." + key[len(key)-4:]
	})
}

// markers begin the keys of well-known services. Looking for them is far
// cheaper than running keyShape.
var markers = []string{"sk-", "sk_live_", "sk_test_", "ghp_", "gho_", "ghs_", "ghu_", "github_pat_", "glpat-", "xox", "AIza", "AKIA", "hf_", "npm_", "pypi-", "gsk_", "xai-", "eyJ"}

var keyShape = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:\b|\\[nrt])(?:(?:sk-|sk_live_|sk_test_|github_pat_|glpat-|xox[a-z]-|AIza|pypi-Ag|xai-)[\w-]{16,}` +
		`|(?:gh[posu]|hf|npm|gsk)_[A-Za-z0-9]{20,}|AKIA[A-Z0-9]{16}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,})`)
})

// Writer hides secrets in whole lines, such as a logger's.
func (s *Set) Writer(to io.Writer) io.Writer { return maskingWriter{s, to} }

type maskingWriter struct {
	secrets *Set
	to      io.Writer
}

func (w maskingWriter) Write(line []byte) (int, error) {
	_, err := io.WriteString(w.to, w.secrets.Mask(string(line)))
	return len(line), err
}

// Variable reports whether an environment variable looks as if it held a secret.
func Variable(name, value string) bool {
	upper := strings.ToUpper(name)
	for _, word := range []string{"KEY", "TOKEN", "SECRET", "PASS", "CREDENTIAL", "COOKIE", "_DSN"} {
		if strings.Contains(upper, word) {
			return true
		}
	}
	_, rest, isURL := strings.Cut(value, "://")
	return isURL && strings.Contains(rest, "@")
}

// Redact is Mask for a document that leaves the machine. It also removes what
// is only probably secret, and so must not be used where the user has to see everything.
func (s *Set) Redact(text string) string {
	text = s.Mask(text)
	for _, shape := range looseShapes() {
		text = shape.ReplaceAllString(text, "${1}***${2}")
	}
	return text
}

var looseShapes = sync.OnceValue(func() []*regexp.Regexp {
	return []*regexp.Regexp{
		regexp.MustCompile(`(-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----)(?:[A-Za-z0-9+/=\s]|\\+[nr])+`),
		regexp.MustCompile(`(\b[A-Z0-9_]*(?:KEY|TOKEN|SECRET|PASSWORD|PASSWD)[A-Z0-9_]*=\\*["']?)[\w+/=@!%~-]{6,}`),
		regexp.MustCompile(`(\bBearer )[\w.+/=~-]{16,}`),
		regexp.MustCompile(`(://[^\s:/@"]+:)[^\s/@"\\]+(@)`),
	}
})
