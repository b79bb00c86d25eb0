package invoke

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/sidecar/sidecar/host/jsonlimit"
	"github.com/sidecar/sidecar/host/tool"
	"github.com/sidecar/sidecar/sdk/pluginpb"
)

const (
	maxResultBytes = 64 << 10
	maxImages      = 8
	maxImageBytes  = 5 << 20
)

// limit masks and caps a result. JSON stays JSON.
func limit(result *pluginpb.Result, mask func(string) string) {
	result.Images = slices.DeleteFunc(result.Images, func(image *pluginpb.Image) bool { return len(image.Data) > maxImageBytes })
	result.Images = result.Images[:min(len(result.Images), maxImages)]
	result.Diff = cut(mask(result.Diff), maxResultBytes)
	if data := []byte(result.Json); len(data) > 0 && (jsonlimit.Check(data) != nil || !json.Valid(data)) {
		result.Text, result.Json = result.Json, ""
	}
	if result.Json == "" {
		result.Text = cut(mask(result.Text), maxResultBytes)
		return
	}
	result.Text = ""
	if len(result.Json) <= maxResultBytes && !strings.Contains(result.Json, `\`) && mask(result.Json) == result.Json {
		return
	}
	value := decode(result.Json)
	masked := false
	value = tool.MapStrings(value, func(text string) string {
		hidden := mask(text)
		masked = masked || hidden != text
		return hidden
	})
	if masked {
		result.Json = tool.Encode(value)
	}
	// Shorten the long strings until it fits; escapes make the size hard to predict.
	for size := maxResultBytes * 7 / 8; len(result.Json) > maxResultBytes && size > 200; size = size * 2 / 3 {
		result.Json = tool.Encode(tool.MapStrings(value, func(text string) string { return cut(text, size) }))
	}
	if len(result.Json) > maxResultBytes { // its bulk is structure, which cannot be cut and stay valid
		result.Text, result.Json = cut(tool.Encode(value), maxResultBytes), ""
	}
}

// decode reads valid JSON, keeping numbers exact.
func decode(valid string) (value any) {
	decoder := json.NewDecoder(strings.NewReader(valid))
	decoder.UseNumber()
	_ = decoder.Decode(&value)
	return value
}

// cut keeps the first 40% and the last 60% of what fits in size bytes.
func cut(text string, size int) string {
	if len(text) <= size {
		return text
	}
	const markBytes = 48
	head := (size - markBytes) * 2 / 5
	tail := size - markBytes - head
	return fmt.Sprintf("%s\n[... %d bytes cut ...]\n%s",
		strings.ToValidUTF8(text[:head], ""), len(text)-head-tail, strings.ToValidUTF8(text[len(text)-tail:], ""))
}
