package codeexec

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/sidecar/sidecar/sdk"
)

var errBackground = errors.New("a script cannot start a background job; call terminal directly for that")

// admit counts a request, or says why it does not go to the host.
func (s *script) admit(r request) error {
	var args struct{ Background bool }
	if r.Tool == "terminal" && json.Unmarshal(r.Args, &args) == nil && args.Background {
		return errBackground
	}
	if s.callsMade >= s.limits.MaxToolCalls {
		s.callsRefused++
		return fmt.Errorf("not run: a script may make %d tool calls; split the work", s.limits.MaxToolCalls)
	}
	s.callsMade++
	return nil
}

// reply is the line that answers a request, always with an object. It is nil
// for an interrupted call, after which the script must not go on.
func reply(r request, result *sdk.Result, err error) []byte {
	type object = map[string]any
	var value any
	switch {
	case err != nil:
		value = object{"error": err.Error()}
	case result.GetInterrupted():
		return nil
	case strings.HasPrefix(strings.TrimSpace(result.GetJson()), "{"):
		value = json.RawMessage(result.Json)
	case result.GetJson() != "":
		value = object{"result": json.RawMessage(result.Json)}
	case result.GetFailed():
		value = object{"error": result.Text}
	default:
		value = object{"output": result.GetText()}
	}
	encoded, err := json.Marshal(value)
	if err != nil {
		return reply(r, nil, err)
	}
	return fmt.Appendf(nil, "%d %s\n", r.ID, encoded)
}
