//go:build llama

package model

import (
	"os"
	"strings"
	"testing"

	"github.com/sidecar/sidecar/host/config"
	"github.com/sidecar/sidecar/host/transcript"
)

// llama.cpp serves all three APIs. Nothing here depends on what its model says.
func TestARealLlamaServer(t *testing.T) {
	address := os.Getenv("SIDECAR_TEST_LLAMA_URL")
	if address == "" {
		t.Fatal("set SIDECAR_TEST_LLAMA_URL to a llama-server that runs with --jinja, such as http://127.0.0.1:8080/v1")
	}
	for _, provider := range Providers {
		t.Run(provider, func(t *testing.T) {
			client, err := Resolve(&config.Config{Model: config.Model{Provider: provider, BaseURL: address, MaxOutput: 16}}, environment(t, ""), Choice{})
			if err != nil {
				t.Fatal(err)
			}
			request := Request{System: "Be brief.", Tools: []Tool{{Name: "look"}}, Messages: []transcript.Message{
				{Role: transcript.User, Content: "Look."},
				{Role: transcript.Assistant, Calls: []transcript.Call{{ID: "functions.look:0", Name: "look", Arguments: `{"half`}}},
				{Role: transcript.Tool, CallID: "functions.look:0", Content: "a cat"},
				{Role: transcript.User, Content: "Say hello.", Images: []transcript.Image{{MIME: "image/png", Data: []byte("no picture")}}},
			}}
			shown := ""
			reply, err := client.Complete(t.Context(), request, Sink{Text: func(s string) { shown += s }, Retrying: func(s string) { t.Log(s) }})
			if err != nil || shown != reply.Message.Content || shown+reply.Message.Reasoning == "" && reply.Message.Calls == nil || reply.Usage.Input == 0 || reply.Usage.Output == 0 {
				t.Fatalf("got %+v, %v; showed %q", reply, err, shown)
			}
			request.Messages = []transcript.Message{{Role: transcript.User, Content: strings.Repeat("word ", 300_000)}}
			_, err = client.Complete(t.Context(), request, Sink{Retrying: func(s string) { t.Error(s) }})
			limit, ok := Overflow(err)
			if window := client.ContextWindow(); !ok || limit == 0 || window != 0 && window != limit {
				t.Errorf("the limit is %d and the listed window %d, after %v", limit, window, err)
			}
			t.Logf("%s said %q (%+v); window %d, limit %d", client.Name(), shown, reply.Usage, client.ContextWindow(), limit)
		})
	}
}
