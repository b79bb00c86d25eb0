package console

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"
)

// Editor is a line with history that is fed one key at a time, so that its
// caller can wait for keys and for other things at once.
type Editor struct {
	screen *Screen
	prompt string
	line   *term.Terminal
	keys   bytes.Buffer // all that line can read; it returns once this is empty
	shown  bool
	hidden string   // the text while the line is not shown
	pastes []string // pairs of a label and the text that it stands for
}

const (
	// takeKey makes the line hand over its text.
	takeKey        = "\x00"
	maxInlinePaste = 500
)

// NewEditor returns an editor that is not shown yet.
func NewEditor(screen *Screen, prompt string) *Editor {
	e := &Editor{screen: screen, prompt: screen.styled(Bold, prompt)}
	e.line = term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{&e.keys, screen.out}, "")
	return e
}

// SetPrompt takes effect when the line is next shown.
func (e *Editor) SetPrompt(prompt string) { e.prompt = e.screen.styled(Bold, prompt) }

// Show draws the prompt and what had been typed.
func (e *Editor) Show() {
	if !e.shown {
		e.shown = true
		e.screen.EndLine()
		e.line.SetPrompt(e.prompt)
		e.insert(e.hidden)
		e.hidden = ""
	}
}

// Hide erases the line to make room for output, and keeps its text.
func (e *Editor) Hide() {
	if e.shown {
		e.shown = false
		e.hidden = e.take()
		e.line.SetPrompt("")
		_, _ = e.line.Write(nil) // Redraws.
	}
}

// Clear drops the text, and says whether there was any.
func (e *Editor) Clear() bool {
	e.Hide()
	had := e.hidden != ""
	e.hidden = ""
	return had
}

// Empty says whether nothing has been typed.
func (e *Editor) Empty() bool {
	e.Hide()
	return e.hidden == ""
}

// Press handles a key. After Enter it returns the line, and is no longer shown.
func (e *Editor) Press(key Key) (line string, entered bool) {
	e.Show()
	switch {
	case key == enter:
		e.shown = false
		return strings.NewReplacer(e.pastes...).Replace(e.feed(key.Text)), true
	case isTypable(key.Text) && len(key.Text) <= maxInlinePaste:
		e.insert(key.Text)
	case key.Pasted:
		lines := strings.Count(strings.TrimSuffix(key.Text, "\n"), "\n") + 1
		label := fmt.Sprintf("[paste %d: %d line(s)]", len(e.pastes)/2+1, lines)
		e.pastes = append(e.pastes, label, key.Text)
		e.insert(label)
	default:
		e.feed(key.Text)
	}
	return "", false
}

func isTypable(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r == utf8.RuneError || isControl(r) })
}

// insert marks text as pasted, because the line drops typed text beyond 4096 characters.
func (e *Editor) insert(text string) { e.feed(pasteStart + text + pasteEnd) }

func (e *Editor) take() (text string) {
	e.line.AutoCompleteCallback = func(line string, _ int, _ rune) (string, int, bool) {
		text = line
		return "", 0, true
	}
	e.feed(takeKey)
	e.line.AutoCompleteCallback = nil
	return text
}

func (e *Editor) feed(keys string) string {
	if f, ok := e.screen.out.(*os.File); ok {
		if width, height, err := term.GetSize(int(f.Fd())); err == nil && width > 0 {
			_ = e.line.SetSize(width, height)
		}
	}
	e.keys.WriteString(keys)
	line, _ := e.line.ReadLine() // Without Enter it ends with io.EOF, and keeps its state.
	return line
}
