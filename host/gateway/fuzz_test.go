package gateway

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"github.com/sidecar/sidecar/host/session"
	"github.com/sidecar/sidecar/sdk/wire"
)

// The connection's queue is full, so no method that acts is ever run.
func FuzzAFrameGetsAtMostOneWellFormedReply(f *testing.F) {
	for _, seed := range []string{
		`{"id":1,"method":"gateway.ping"}`, `{"id":"<é>","method":"gateway.ping","params":{"profile":"x"}}`, `{"method":"ping"}`, `{"id":[1],"method":"ping"}`,
		`{"id":"1","result":{}}`, `{"id":2,"method":3}`, `{"id":null,"method":"?"}`, "{\"id\":\"\xff\"}", `[]`, " \n", strings.Repeat("[", 300),
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		c := &connection{Gateway: &Gateway{Sessions: &session.Manager{}}, out: newOutbox()}
		c.callbacks = newCallbacks(c.out)
		c.pendingBytes.Store(4 * maxPendingBytes)
		c.receive(data)

		var sent, reply wire.Frame
		wellFormed := json.Unmarshal(data, &sent) == nil && utf8.Valid(data)
		owed := wellFormed && sent.Method != "" && sent.ID != nil || !json.Valid(data) && len(bytes.TrimSpace(data)) > 0
		if replies := len(c.out.frames); replies > 1 || owed && replies == 0 {
			t.Fatalf("%d replies", replies)
		} else if replies == 0 {
			return
		}
		text := c.out.frames[0].data
		if json.Unmarshal(text, &reply) != nil || !utf8.Valid(text) || reply.JSONRPC != "2.0" || (reply.Result == nil) == (reply.Error == nil) {
			t.Fatalf("the reply is %s", text)
		}
		if id, _ := json.Marshal(sent.ID); wellFormed && !bytes.Equal(reply.ID, id) && reply.Error.Message != string(wire.FrameTooLarge) {
			t.Errorf("%s was answered as %s", id, reply.ID)
		}
		if len(text) > len(reply.ID)+2048 {
			t.Errorf("the reply has %d bytes", len(text))
		}
	})
}

func FuzzAControlRequestIsItsFirstLine(f *testing.F) {
	for _, seed := range []string{`{"protocol":1,"id":1,"verb":"identify"}`, "{\"verb\":\"x\",\"params\":{}}\r\nmore", `{"protocol":2}`, "{\n}", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		request, err := readControlRequest(iotest.OneByteReader(strings.NewReader(text)))
		line, _, _ := strings.Cut(text, "\n")
		alone, errAlone := readControlRequest(strings.NewReader(line + "\n{"))
		if len(line) < maxControlLineBytes && (!reflect.DeepEqual(request, alone) || (err == nil) != (errAlone == nil)) {
			t.Errorf("%+v, %v; but its first line gives %+v, %v", request, err, alone, errAlone)
		}
		if err == nil && (!json.Valid([]byte(line)) || request.Protocol != 0 && request.Protocol != wire.ControlProtocol) {
			t.Errorf("accepted as %+v", request)
		}
		if _, err := json.Marshal(wire.ControlReply[any]{ID: request.ID}); err != nil {
			t.Errorf("it cannot be answered: %v", err)
		}
	})
}
