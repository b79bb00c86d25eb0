package console

import (
	"bufio"
	"io"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func streamed(chunks ...string) string {
	var out strings.Builder
	screen := &Screen{out: &out}
	for _, chunk := range chunks {
		screen.Stream(Plain, chunk)
	}
	return out.String()
}

func TestStreamsLoseTheirSequencesAndKeepTheirText(t *testing.T) {
	for text, want := range map[string]string{
		"\x1b[1;31mred\x1b[0m":   "red",
		"a\x1b]0;title\ab":       "ab",
		"a\x1b]52;c;AAAA\x1b\\b": "ab",
		"a\x1b(Bb\x1bcc":         "abc",
		"a\x1b]never ends\nb":    "a\nb",
		"one\r\ntwo\r\n":         "one\ntwo\n",
		"10%\r20%\r":             "10%\n20%",
		"a\b\x00\x7f\u009b\u202eb\t日本語 שלום": "ab\t日本語 שלום",
	} {
		if got := streamed(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestNoControlSurvivesHoweverAStreamIsCut(t *testing.T) {
	piece := rapid.SampledFrom([]string{"\x1b", "[", "]", "\\", "1", "m", "\a", "\r", "\n", "\u009b", "\u2066", "é", " "})
	rapid.Check(t, func(t *rapid.T) {
		pieces := rapid.SliceOf(piece).Draw(t, "pieces")
		whole := strings.Join(pieces, "")
		if cut := streamed(pieces...); cut != streamed(whole) {
			t.Fatalf("cut %q, whole %q", cut, streamed(whole))
		}
		if shown := streamed(whole) + Escape(whole); strings.ContainsAny(shown, "\x1b\a\r\u009b\u2066") {
			t.Fatalf("a control is left in %q", shown)
		}
	})
}

func TestEditorTurnsKeysIntoLines(t *testing.T) {
	long := strings.Repeat("x", 5000)
	for name, c := range map[string]struct{ typed, want string }{
		"editing":         {"helo\x1b[Dl\x1bOFé\x7f!\r", "hello!"},
		"history":         {"first\r\x1b[A again\r", "first|first again"},
		"CRLF":            {"a\r\nb\n", "a|b"},
		"paste":           {"see " + pasteStart + "a~\r\n\tb\rc" + pasteEnd + " ok\r", "see a~\n\tb\nc ok"},
		"control paste":   {pasteStart + "\x03" + pasteEnd + "\r", "\x03"},
		"a lone Esc":      {"a\x1bb\r", "ab"},
		"unknown keys":    {"a\x1b[15~\x1b[1@\xffb\r", "ab"},
		"a very long one": {long + "\r", long},
	} {
		keys := make(chan Key)
		go readKeys(bufio.NewReader(strings.NewReader(c.typed)), keys)
		editor := NewEditor(&Screen{out: io.Discard}, "> ")
		var lines []string
		for key := range keys {
			if line, entered := editor.Press(key); entered {
				lines = append(lines, line)
			}
		}
		if got := strings.Join(lines, "|"); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
