// Package sandbox decides what a confined call may touch, and notices what it
// leaves for a later, unconfined one. The plugin that runs the call enforces it.
package sandbox

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sidecar/sidecar/host/config"
)

// Sandbox is what the sessions of one host share.
type Sandbox struct {
	// Status says what is in force, or why nothing is.
	Status string

	on       bool
	offline  bool
	home     string   // the host's
	private  []string // hidden whatever is granted
	writable []string
	tempStem string

	git         gitWatch
	credentials credentials
}

// New looks at what the kernel offers. private names the host's files outside its home.
func New(settings config.Sandbox, hostHome, userHome string, private ...string) *Sandbox {
	abi, why := probe()
	if !settings.Enabled {
		abi, why = 0, "switched off in sidecar.toml"
	}
	s := &Sandbox{Status: "none: " + why, on: abi > 0, offline: !settings.Network, home: hostHome, tempStem: tempStem(hostHome)}
	if s.on {
		s.Status = describe(abi, s.offline)
	}
	for _, path := range append(private, hostHome) {
		if path != "" {
			s.private = append(s.private, resolve(path))
		}
	}
	for _, root := range settings.Writable {
		if within(root, "~") {
			root = userHome + root[1:]
		}
		s.writable = append(s.writable, filepath.Clean(root))
	}
	return s
}

func describe(abi int, offline bool) string {
	limited, open := []string{"files"}, []string(nil)
	sort := func(what string, since int) {
		if abi >= since {
			limited = append(limited, what)
		} else {
			open = append(open, what)
		}
	}
	if abi < 3 {
		open = append(open, "truncation")
	}
	sort("signals", 6)
	sort("Unix sockets", 9)
	if offline {
		sort("TCP", 4)
		sort("UDP", 10)
	}
	text := fmt.Sprintf("landlock (ABI %d): %s", abi, strings.Join(limited, ", "))
	if open != nil {
		text += "; this kernel cannot limit " + strings.Join(open, ", ")
	}
	return text
}

// On reports whether calls can be confined.
func (s *Sandbox) On() bool { return s.on }

func resolve(path string) string {
	if real, err := filepath.EvalSymlinks(path); err == nil {
		return real
	}
	return path
}

// within reports whether path is root or lies below it.
func within(path, root string) bool {
	rest, ok := strings.CutPrefix(path, root)
	return ok && root != "" && (rest == "" || rest[0] == '/' || root == "/")
}

func withinAny(path string, roots []string) bool {
	return slices.ContainsFunc(roots, func(root string) bool { return within(path, root) })
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}
