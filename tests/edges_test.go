package tests

import (
	"testing"

	"github.com/sidecar/sidecar/sdk/wire"
	. "github.com/sidecar/sidecar/tests/harness"
)

func TestAnEmptyValueDoesNotSwitchYoloOn(t *testing.T) {
	t.Parallel()
	s := Start(t).Session()
	Equal(t, "field", s.Refused(wire.InvalidParams, "config.set", Args{"session_id": s.SessionID, "key": "yolo", "value": ""}).Field, "value")
	Equal(t, "toggled from off", Do(s.Client, wire.ConfigSet, wire.ConfigSetParams{SessionRef: s.SessionRef, Key: "yolo"}).Value, "1")
}

func TestAFrameThatIsNotUTF8IsAParseError(t *testing.T) {
	t.Parallel()
	socket := dialRaw(t, Start(t))
	socket.send("{\"id\":\"caf\xe9\",\"method\":\"ping\"}")
	reply := socket.reply()
	Equal(t, "id", string(reply.ID), "null")
	Equal(t, "code", reply.Error.Code, wire.CodeParse)
}
