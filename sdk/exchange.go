package sdk

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/sidecar/sidecar/sdk/pluginpb"
)

const outputChunkBytes = 64 << 10

var (
	errCallOver    = errors.New("the call is over")
	errInterrupted = errors.New("interrupted before it finished; it may have had effects")
)

// exchange is the plugin's end of one Invoke or Wrap stream.
type exchange struct {
	stream pluginpb.Plugin_InvokeServer
	over   chan struct{} // closed when the host can no longer reply

	sendMu   sync.Mutex
	finished bool // guarded by sendMu; gRPC forbids sending after the handler returns

	mu      sync.Mutex
	lastID  uint64
	waiting map[uint64]chan *pluginpb.Reply
}

// serveExchange reads the call, runs handle and sends its result.
func serveExchange(stream pluginpb.Plugin_InvokeServer, handle func(context.Context, *Call) (any, error)) error {
	first, err := stream.Recv()
	if err != nil {
		return err
	}
	if first.GetStart() == nil {
		return errors.New("the first message must be start")
	}
	e := &exchange{stream: stream, over: make(chan struct{}), waiting: map[uint64]chan *pluginpb.Reply{}}
	ctx, cancel := context.WithCancel(stream.Context())
	defer cancel()
	go e.receive(cancel)

	value, err := guarded(func() (any, error) { return handle(ctx, newCall(first.GetStart(), e)) })
	if errors.Is(err, context.Canceled) && ctx.Err() != nil {
		err = errInterrupted
	}
	result := toResult(value, err)
	if err != nil && ctx.Err() != nil {
		result.Interrupted = true
	}
	return e.send(&pluginpb.PluginMessage{Message: &pluginpb.PluginMessage_Result{Result: result}})
}

// receive ends when the stream does.
func (e *exchange) receive(cancel func()) {
	defer close(e.over)
	defer cancel()
	for {
		message, err := e.stream.Recv()
		if err != nil {
			return
		}
		if message.GetCancel() != nil {
			cancel()
		}
		if reply := message.GetReply(); reply != nil {
			e.mu.Lock()
			if waiter, ok := e.waiting[reply.Id]; ok {
				delete(e.waiting, reply.Id)
				waiter <- reply
			}
			e.mu.Unlock()
		}
	}
}

func (e *exchange) send(message *pluginpb.PluginMessage) error {
	e.sendMu.Lock()
	defer e.sendMu.Unlock()
	if e.finished {
		return errCallOver
	}
	e.finished = message.GetResult() != nil
	return e.stream.Send(message)
}

func (e *exchange) output(data []byte) error {
	for chunk := range slices.Chunk(data, outputChunkBytes) {
		message := &pluginpb.PluginMessage_Output{Output: bytes.Clone(chunk)}
		if err := e.send(&pluginpb.PluginMessage{Message: message}); err != nil {
			return err
		}
	}
	return nil
}

func (e *exchange) callback(tool, args string) (*Result, error) {
	return e.ask(func(id uint64) *pluginpb.PluginMessage {
		callback := &pluginpb.Callback{Id: id, Tool: tool, ArgsJson: args}
		return &pluginpb.PluginMessage{Message: &pluginpb.PluginMessage_Callback{Callback: callback}}
	})
}

func (e *exchange) proceed() (*Result, error) {
	return e.ask(func(id uint64) *pluginpb.PluginMessage {
		return &pluginpb.PluginMessage{Message: &pluginpb.PluginMessage_Proceed{Proceed: &pluginpb.Proceed{Id: id}}}
	})
}

// ask outlasts a cancel: the host still replies, with an interrupted result.
func (e *exchange) ask(build func(id uint64) *pluginpb.PluginMessage) (*Result, error) {
	replies := make(chan *pluginpb.Reply, 1)
	e.mu.Lock()
	e.lastID++
	id := e.lastID
	e.waiting[id] = replies
	e.mu.Unlock()

	if err := e.send(build(id)); err != nil {
		return nil, err
	}
	select {
	case reply := <-replies:
		if reply.Error != "" {
			return nil, errors.New(reply.Error)
		}
		return reply.Result, nil
	case <-e.over:
		return nil, errCallOver
	}
}
