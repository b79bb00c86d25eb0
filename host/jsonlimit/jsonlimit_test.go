package jsonlimit

import (
	"bytes"
	"encoding/json"
	"testing"
)

// shape measures valid JSON by the standard library's tokens.
func shape(decoder *json.Decoder) (depth, values int) {
	if token, _ := decoder.Token(); token == json.Delim('[') || token == json.Delim('{') {
		for decoder.More() {
			if token == json.Delim('{') {
				_, _ = decoder.Token()
			}
			innerDepth, innerValues := shape(decoder)
			depth, values = max(depth, innerDepth), values+1+innerValues
		}
		_, _ = decoder.Token()
		return depth + 1, max(values, 1)
	}
	return 0, 0
}

func FuzzCheckCountsWhatADecoderFinds(f *testing.F) {
	for _, seed := range []string{`1`, `[[],{}]`, `{"a,[":"\"]","b\\":[1,{"c":"\\\""}]}`, `["\`, `]]"`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if _ = check(data, 3, 9); !json.Valid(data) {
			return
		}
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.UseNumber()
		depth, values := shape(decoder)
		if check(data, depth, values) != nil || depth > 0 && (check(data, depth-1, values) != errDeep || check(data, depth, values-1) != errWide) {
			t.Errorf("%s does not count as %d deep with %d values", data, depth, values)
		}
	})
}
