package relay

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
)

// A stream that is cut after any event and then replayed is handed on as if it had been whole.
func FuzzAReplayedStreamIsHandedOnOnce(f *testing.F) {
	f.Add(`{"event":"message.delta","delta":"a"}`+"\n"+`{"event":"approval.request","id":7}`+"\n"+`{"event":"run.failed","error":{"message":"m"}}`, uint8(1), true)
	f.Add(`{"event":"tool.started","args":[]}`+"\n"+`{"event":"tool.started","args":[]}`+"\n{", uint8(1), false)
	f.Fuzz(func(t *testing.T, stream string, cut uint8, numbered bool) {
		events := strings.Split(stream, "\n")
		for i, event := range events {
			var fields map[string]any
			var own Event
			if _ = json.Unmarshal([]byte(event), &own); own.Seq != 0 {
				return
			} else if numbered && json.Unmarshal([]byte(event), &fields) == nil && fields != nil {
				fields["seq"] = i + 1
				text, _ := json.Marshal(fields)
				events[i] = string(text)
			}
		}
		follow := func(streams ...[]string) (handed []string) {
			f := &follower{handle: func(e Event) error { handed = append(handed, string(e.Raw)+e.Request()+e.Failure()); return nil }}
			for _, stream := range streams {
				for i := 0; i < len(stream) && f.final == nil && f.fatal == nil; i++ {
					if f.take([]byte(stream[i]), i < f.count); !json.Valid([]byte(stream[i])) && f.fatal == nil {
						t.Errorf("%q was passed over", stream[i])
					}
				}
			}
			return append(handed, fmt.Sprint(f.final, f.fatal))
		}
		if whole, resumed := follow(events), follow(events[:int(cut)%len(events)], events); !slices.Equal(whole, resumed) {
			t.Errorf("whole: %q\nresumed: %q", whole, resumed)
		}
	})
}
