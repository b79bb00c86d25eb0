package runs

import (
	"bytes"
	"strconv"
	"strings"
	"testing"
)

func TestFinishedRunsAreBoundedInCountBytesAndTime(t *testing.T) {
	for name, c := range map[string]struct {
		runs, bytes, kept int
		age               float64
	}{
		"count": {runs: maxFinished + 5, kept: maxFinished},
		"bytes": {runs: 5, bytes: maxFinishedBytes / 2, kept: 2},
		"time":  {runs: 5, age: finishedLife.Seconds()},
	} {
		s := New(nil)
		for i := range c.runs {
			r := &run{id: strconv.Itoa(i), key: strconv.Itoa(i), done: make(chan struct{})}
			if _, err := s.register(r); err != nil {
				t.Fatal(err)
			}
			r.end(completed, fields{})
			r.bytes, r.updated = c.bytes, r.updated-c.age
			s.retire(r, true)
		}
		if len(s.byID) != c.kept || len(s.byKey) != c.kept || s.find("0") != nil {
			t.Errorf("%s: %d runs and %d keys are kept, want the latest %d", name, len(s.byID), len(s.byKey), c.kept)
		}
	}
}

func TestARunDropsItsOldestEventsAndSaysSo(t *testing.T) {
	r := &run{done: make(chan struct{})}
	for range 5 {
		r.emit("message.delta", fields{"delta": strings.Repeat("x", maxEventBytes/4)})
	}
	r.end(completed, fields{})
	events, last, more := r.after(0)
	if len(events) != 5 || last != 6 || more != nil || r.bytes > maxEventBytes {
		t.Fatalf("%d events of %d bytes, up to %d", len(events), r.bytes, last)
	}
	if !bytes.Contains(events[0], []byte(`"event":"replay.truncated","run_id":"","seq":2`)) {
		t.Errorf("the first event is %.200s", events[0])
	}
	for seq, want := range map[int]int{2: 4, 5: 1, 6: 0, 99: 0} {
		if events, _, _ := r.after(seq); len(events) != want {
			t.Errorf("%d events after %d, want %d", len(events), seq, want)
		}
	}
}
