package anthropic

import (
	"io"
	"strings"
	"testing"

	"github.com/sidecar/sidecar/host/model/api"
	"github.com/sidecar/sidecar/host/model/internal/streamtest"
)

var provider = streamtest.Provider{
	Read:   func(body io.Reader, out *api.Output) (api.Reply, error) { return readReply(body, out, func() {}) },
	Encode: func(request api.Request) ([]byte, error) { return encode(api.Model{}, request, quirks{}) },
}

func FuzzReply(f *testing.F) {
	f.Add(streamtest.Stream(
		`{"type":"message_start","message":{"usage":{"input_tokens":1}}}`,
		`{"type":"content_block_start","content_block":{"type":"thinking","thinking":"hm","signature":"s"}}`,
		`{"type":"content_block_start","index":1,"content_block":{"type":"tool_use","id":"a","name":"n","input":{}}}`,
		`{"type":"content_block_delta","index":1,"delta":{"partial_json":"{\"a\":1}"}}`,
		`{"type":"message_delta","delta":{"stop_reason":"max_tokens"}}`, `{"type":"message_stop"}`,
	))
	f.Add(`{"type":"message","content":[{"type":"redacted_thinking","data":"d"},{"type":"text","text":"é"},{"type":"tool_use"},{"type":"tool_use","input":[]}]}`)
	f.Add(streamtest.Stream(`{"type":"content_block_start","content_block":{"type":"text","text":"a"}}`, `{"type":"error","error":{"message":"m"}}`))
	f.Fuzz(provider.Check)
}

func TestTooManyBlocksAreRefused(t *testing.T) {
	provider.Refuses(t, `{"type":"message","content":[{}`+strings.Repeat(",{}", api.MaxCalls)+`]}`)
}
