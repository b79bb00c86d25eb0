package codeexec

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestRequestsAreToldFromTextHoweverTheStreamIsSplit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		var got, want strings.Builder
		c := newChannel(func(text []byte) { got.Write(text) })
		var stream []byte
		addText := func() {
			text := []string{"", "plain\n", "\x00", string(c.mark[:random.IntN(len(c.mark))]) + "!"}[random.IntN(4)]
			want.WriteString(text)
			stream = append(stream, text...)
		}
		lines := "\n" + `{"id":1,"tool":"abandon` + "\n" + `{"id":2,"tool":"a","args":{}}` + "\n\n" + `{"id":3,"tool":"b","args":{"c":"é"}}` + "\n"
		for piece := range slices.Chunk([]byte(lines), 1+random.IntN(60)) {
			addText()
			stream = fmt.Appendf(stream, "%s%03d%s", c.mark, len(piece), piece)
		}
		addText()
		for chunk := range slices.Chunk(stream, 1+random.IntN(100)) {
			_, _ = c.Write(chunk)
		}
		c.flush()
		close(c.requests)

		requests := ""
		for r := range c.requests {
			requests += fmt.Sprintf("%d %s %s;", r.ID, r.Tool, r.Args)
		}
		if got.String() != want.String() || requests != `2 a {};3 b {"c":"é"};` {
			t.Fatalf("from %q: text %q, requests %s", stream, got.String(), requests)
		}
	}
}
