package responses

import (
	"strings"
	"testing"

	"github.com/sidecar/sidecar/host/model/api"
	"github.com/sidecar/sidecar/host/model/internal/streamtest"
)

var provider = streamtest.Provider{
	Read:   readReply,
	Encode: func(request api.Request) ([]byte, error) { return encode(api.Model{}, request, quirks{}) },
}

func FuzzReply(f *testing.F) {
	f.Add(streamtest.Stream(
		`{"type":"output_item.done","output_index":0,"item":{"type":"reasoning","encrypted_content":"e","summary":[{"text":"hm"}]}}`,
		`{"type":"output_text.delta","item_id":"m","output_index":1,"delta":"é"}`,
		`{"type":"output_item.added","item":{"type":"function_call","call_id":"a","name":"n"}}`,
		`{"type":"function_call_arguments.delta","item_id":"a","delta":"{}"}`, `{"type":"response.incomplete","response":{}}`,
	))
	f.Add(`{"object":"response","status":"completed","output":[{"type":"message","phase":"p","content":[{"text":"a"}]},{"type":"function_call"},{"type":"function_call"}]}`)
	f.Add(streamtest.Stream(`{"type":"output_text.delta","delta":"a"}`, `{"type":"response.failed","response":{"error":{"message":"m"}}}`))
	f.Fuzz(provider.Check)
}

// Matching each to those before it would take minutes.
func TestTooManyItemsAreRefusedBeforeTheyAreMatched(t *testing.T) {
	provider.Refuses(t, `{"object":"response","status":"completed","output":[{}`+strings.Repeat(",{}", 200_000)+`]}`)
}
