package console

import (
	"io"
	"os"
	"strings"

	"golang.org/x/term"
)

// Style is a colour or weight, as its SGR code.
type Style string

const (
	Plain  Style = ""
	Bold   Style = "1"
	Dim    Style = "2"
	Red    Style = "31"
	Green  Style = "32"
	Yellow Style = "33"
)

// Screen writes untrusted text to a terminal, a pipe or a file.
type Screen struct {
	out      io.Writer
	terminal bool
	colour   bool
	midLine  bool
	stream   stripper
}

// IsTerminal says whether a person is at the other end of a file.
func IsTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// NewScreen uses colour on a terminal, unless NO_COLOR is set.
func NewScreen(f *os.File) *Screen {
	terminal := IsTerminal(f)
	colour := terminal && enableSequences(f) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	return &Screen{out: f, terminal: terminal, colour: colour}
}

// Discard returns a screen that shows nothing.
func Discard() *Screen { return &Screen{out: io.Discard} }

// Stream adds a chunk to the text before it.
func (s *Screen) Stream(style Style, chunk string) { s.write(style, s.stream.strip(chunk)) }

// EndLine ends a stream.
func (s *Screen) EndLine() {
	s.stream = stripper{}
	if s.midLine {
		s.write(Plain, "\n")
	}
}

// Line writes text on lines of its own, with control characters spelled out.
func (s *Screen) Line(style Style, text string) {
	s.EndLine()
	s.write(style, Escape(strings.ReplaceAll(text, "\r\n", "\n")))
	s.write(Plain, "\n")
}

func (s *Screen) write(style Style, text string) {
	if text == "" {
		return
	}
	s.midLine = !strings.HasSuffix(text, "\n")
	if s.terminal { // It may be in raw mode.
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	_, _ = io.WriteString(s.out, s.styled(style, text)) // A closed pipe ends the process by itself.
}

func (s *Screen) styled(style Style, text string) string {
	if !s.colour || style == Plain {
		return text
	}
	return "\x1b[" + string(style) + "m" + text + "\x1b[0m"
}
