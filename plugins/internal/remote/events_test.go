package remote

import (
	"io"
	"slices"
	"strings"
	"testing"
)

func TestEventsAreFoundWhereverTheStreamIsSplit(t *testing.T) {
	const stream = "a\x01\x0142 ready 7\nb\x0143 not ours\n\x014\x0142 gone 0\n"
	const want = "a\x01<ready,7>b\x0143 not ours\n\x014<gone,0>"
	for size := 1; size <= len(stream); size++ {
		var pieces []io.Reader
		for piece := range slices.Chunk([]byte(stream), size) {
			pieces = append(pieces, strings.NewReader(string(piece)))
		}
		got := ""
		splitEvents(io.MultiReader(pieces...), "42",
			func(data []byte) { got += string(data) },
			func(words []string) { got += "<" + strings.Join(words, ",") + ">" })
		if got != want {
			t.Errorf("in pieces of %d: got %q, want %q", size, got, want)
		}
	}
}
