package console

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"
)

// Key is one key press as the terminal spells it, or one whole paste.
type Key struct {
	Text   string
	Pasted bool
}

var (
	CtrlC = Key{Text: "\x03"}
	CtrlD = Key{Text: "\x04"}
	enter = Key{Text: "\r"}
)

const (
	pasteStart, pasteEnd = "\x1b[200~", "\x1b[201~"
	pasteOn, pasteOff    = "\x1b[?2004h", "\x1b[?2004l"
)

// Keyboard reads stdin key by key.
type Keyboard struct {
	// Keys is nil until the first Grab, and closed when the terminal goes away.
	Keys chan Key

	screen *Screen
	cooked *term.State // nil while released
}

// NewKeyboard leaves the terminal alone until Grab.
func NewKeyboard(screen *Screen) *Keyboard { return &Keyboard{screen: screen} }

// Grabbed says whether the terminal is in raw mode.
func (k *Keyboard) Grabbed() bool { return k.cooked != nil }

// Grab puts the terminal in raw mode, where Ctrl-C is a key and not a signal.
func (k *Keyboard) Grab() (err error) {
	if k.cooked, err = term.MakeRaw(int(os.Stdin.Fd())); err != nil {
		return fmt.Errorf("cannot read keys from the terminal: %w", err)
	}
	_, _ = io.WriteString(k.screen.out, pasteOn)
	if k.Keys == nil {
		k.Keys = make(chan Key, 1024)
		go readKeys(bufio.NewReader(os.Stdin), k.Keys)
	}
	return nil
}

// Release undoes Grab, if it was done.
func (k *Keyboard) Release() {
	if k.Grabbed() {
		_, _ = io.WriteString(k.screen.out, pasteOff)
		_ = term.Restore(int(os.Stdin.Fd()), k.cooked) // It fails only if the terminal is gone.
		k.cooked = nil
	}
}

func readKeys(in *bufio.Reader, keys chan<- Key) {
	defer close(keys)
	for previous := rune(0); ; {
		r, _, err := in.ReadRune()
		switch {
		case err != nil:
			return
		case r == escape:
			if sequence := readSequence(in); sequence == pasteStart {
				keys <- Key{Text: readPaste(in), Pasted: true}
			} else if sequence != "" {
				keys <- Key{Text: sequence}
			}
		case r == '\r', r == '\n' && previous != '\r':
			keys <- enter
		case r != '\n' && r != utf8.RuneError:
			keys <- Key{Text: string(r)}
		}
		previous = r
	}
}

// readSequence returns the key that began with ESC, or "" for the Esc key itself.
func readSequence(in *bufio.Reader) string {
	if in.Buffered() == 0 {
		return ""
	}
	if next, _ := in.ReadByte(); next != '[' && next != 'O' {
		_ = in.UnreadByte()
		return ""
	}
	sequence := []byte{escape, '['}
	for {
		b, err := in.ReadByte()
		sequence = append(sequence, b)
		switch {
		case err == nil && b >= ' ' && b < '@':
		case b == '~', b < utf8.RuneSelf && unicode.IsLetter(rune(b)):
			return editorSpelling.Replace(string(sequence))
		default:
			return ""
		}
	}
}

// Home, End and Ctrl-arrows, as the editor knows them.
var editorSpelling = strings.NewReplacer("[1~", "[H", "[4~", "[F", "[1;5", "[1;3")

func readPaste(in *bufio.Reader) string {
	var pasted strings.Builder
	for !strings.HasSuffix(pasted.String(), pasteEnd) {
		chunk, err := in.ReadString('~')
		pasted.WriteString(chunk)
		if err != nil {
			break
		}
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimSuffix(pasted.String(), pasteEnd))
}
