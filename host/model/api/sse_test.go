package api

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func collect(body io.Reader) (all []string, err error) {
	err = Events(body, func(data []byte) (bool, error) {
		all = append(all, string(data))
		return false, nil
	})
	return all, err
}

func FuzzEvents(f *testing.F) {
	for _, seed := range []string{"\ufeffevent: a\r\ndata: {}\r\n\r\n: hi\ndata:[DONE]", "data: {\ndata\ndata: }\ndata: {}", `{"a":1} [2] {`, "error: no", "<html>"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, body string) {
		whole, err := collect(strings.NewReader(body))
		if cut, errCut := collect(iotest.OneByteReader(strings.NewReader(body))); !slices.Equal(whole, cut) || fmt.Sprint(err) != fmt.Sprint(errCut) {
			t.Errorf("whole: %q, %v\nbyte by byte: %q, %v", whole, err, cut, errCut)
		}
		if slices.Contains(whole, "") || len(strings.Join(whole, "")) > len(body) {
			t.Errorf("events: %q", whole)
		}
		event, _ := json.Marshal(map[string]string{"text": body})
		for _, gap := range []string{"\n", "\n\n", "\r\n: ping\r\n\r\n", "\n\nid: 1\n"} {
			if got, err := collect(strings.NewReader(strings.Repeat("data: "+string(event)+gap, 2))); err != nil || !slices.Equal(got, []string{string(event), string(event)}) {
				t.Errorf("with %q between: %q, %v", gap, got, err)
			}
		}
	})
}

// If each line made the event be parsed again, this would take a quarter of an hour.
func TestAnEventOfManyLinesIsReadOnce(t *testing.T) {
	got, err := collect(strings.NewReader("data: [\n" + strings.Repeat("data: {},\n", 200_000) + "data: {}]\n\n"))
	if err != nil || len(got) != 1 || !json.Valid([]byte(got[0])) {
		t.Errorf("%d events, %v", len(got), err)
	}
}
