package runs

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"

	"github.com/sidecar/sidecar/host/session"
	"github.com/sidecar/sidecar/host/transcript"
)

func readRun(t *testing.T, body string) (session.Run, bool) {
	var asked request
	answer, req := httptest.NewRecorder(), &http.Request{Body: httptest.NewRequestWithContext(t.Context(), "POST", "/", strings.NewReader(body)).Body}
	if readBody(answer, req, 1<<20, &asked) == nil {
		if answer.Code/100 != 4 || !json.Valid(answer.Body.Bytes()) {
			t.Errorf("refused with %d %s", answer.Code, answer.Body)
		}
		return session.Run{}, false
	}
	run, err := asked.prompt(req)
	return run, err == nil
}

func spell(m transcript.Message) []fields {
	parts := []fields{{"type": "text", "text": m.Content}}
	for _, image := range m.Images {
		parts = append(parts, fields{"type": "image_url", "image_url": "data:;base64," + base64.StdEncoding.EncodeToString(image.Data)})
	}
	return parts
}

func FuzzARunsBodyRoundTrips(f *testing.F) {
	for _, seed := range []string{
		"\ufeff" + `{"input":"hi","model":"m"}`, `{"input":[{"role":"system","content":"s"},{"role":"user","content":[{"type":"text","text":"hi"}]}]}`,
		`{"input":[{"type":"image_url","image_url":{"url":"data:image/gif;base64,R0lGODlh"}}]}`, `{"input":7}`, ``,
		`{"input":"a","conversation_history":[{"role":"tool","content":1},{"role":"assistant","content":"b"},{"role":"user"}]}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, body string) {
		run, accepted := readRun(t, body)
		if !accepted {
			return
		} else if strings.TrimSpace(run.Input.Content) == "" && run.Input.Images == nil {
			t.Error("an empty input was accepted")
		}
		plain := fields{"input": spell(run.Input), "model": run.Model, "session_id": run.SessionID, "instructions": run.Instructions}
		history := []fields{}
		for _, m := range run.History {
			if m.Role != transcript.User && (m.Role != transcript.Assistant || m.Images != nil) {
				t.Errorf("no model takes %+v", m)
			}
			history = append(history, fields{"role": m.Role, "content": spell(m)})
		}
		if run.History != nil {
			plain["conversation_history"] = history
		}
		text, _ := json.Marshal(plain)
		if again, _ := readRun(t, string(text)); !reflect.DeepEqual(run, again) {
			t.Errorf("%+v came back as %+v", run, again)
		}
	})
}
