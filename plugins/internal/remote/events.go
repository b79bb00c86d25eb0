package remote

import (
	"bytes"
	"io"
	"strings"
)

const maxEventBytes = 100

// splitEvents reads a stream to its end, and hands over output and events in their order.
func splitEvents(stream io.Reader, tag string, output func([]byte), event func(words []string)) {
	marker := []byte("\x01" + tag + " ")
	buffer := make([]byte, 64<<10)
	for held := 0; ; {
		n, err := stream.Read(buffer[held:])
		data := buffer[:held+n]
		for {
			before, after, found := bytes.Cut(data, marker)
			line, rest, whole := bytes.Cut(after, []byte("\n"))
			if !found || !whole {
				break
			}
			output(before)
			if words := strings.Fields(string(line)); len(words) > 0 {
				event(words)
			}
			data = rest
		}
		end := len(data)
		if start := bytes.LastIndexByte(data, marker[0]); start >= 0 && end-start < maxEventBytes {
			if tail := data[start:]; bytes.HasPrefix(marker, tail) || bytes.HasPrefix(tail, marker) {
				end = start
			}
		}
		output(data[:end])
		held = copy(buffer, data[end:])
		if err != nil {
			return
		}
	}
}
