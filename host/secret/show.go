package secret

import (
	"fmt"
	"strings"
	"unicode"
)

// Show makes text safe to put before the user: secrets are masked, and nothing
// can hide or reorder what is around it.
func (s *Set) Show(text string) string {
	text = s.Mask(text)
	if !strings.ContainsFunc(text, deceives) {
		return text
	}
	var shown strings.Builder
	for _, r := range text {
		switch {
		case !deceives(r):
			shown.WriteRune(r)
		case r < 0x80:
			fmt.Fprintf(&shown, `\x%02x`, r)
		default:
			fmt.Fprintf(&shown, `\u%04x`, r)
		}
	}
	return shown.String()
}

func deceives(r rune) bool {
	return r != '\n' && r != '\t' && (unicode.IsControl(r) || r > unicode.MaxASCII && unicode.In(r, unicode.Cf, unicode.Zl, unicode.Zp))
}
