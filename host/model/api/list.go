package api

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
)

// Listed is an entry of a server's list of models.
type Listed struct {
	Name   string
	Window int // 0 if the server does not say
}

// Models lists the server's models in its own order.
func (e Endpoint) Models(ctx context.Context, header http.Header) (models []Listed, err error) {
	err = e.Do(ctx, "models", header, nil, func(body *Body) error {
		return Events(body, func(data []byte) (bool, error) {
			var list struct{ Data []map[string]any }
			if json.Unmarshal(data, &list) != nil && json.Unmarshal(data, &list.Data) != nil {
				return true, Unreadable(data)
			}
			for _, entry := range list.Data {
				if name, _ := entry["id"].(string); name != "" {
					models = append(models, Listed{name, windowOf(entry)})
				}
			}
			return true, nil
		})
	})
	return models, err
}

// windowOf ignores llama.cpp's n_ctx_train, which is not the size that the server runs with.
func windowOf(entry map[string]any) int {
	meta, _ := entry["meta"].(map[string]any)
	window, _ := meta["n_ctx"].(float64)
	for _, name := range []string{"max_input_tokens", "max_model_len", "context_length", "context_window", "max_context_length"} {
		size, _ := entry[name].(float64)
		window = cmp.Or(window, size)
	}
	return int(min(max(window, 0), 1e9))
}
