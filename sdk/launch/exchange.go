package launch

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"

	"github.com/sidecar/sidecar/sdk/pluginpb"
)

const (
	// CancelGrace is how long a cancelled call has to send its result.
	CancelGrace = 3 * time.Second
	// maxOpenRequests bounds a call's unanswered callbacks; further ones wait.
	maxOpenRequests = 64
)

var (
	// ErrNotSent means that the plugin never got the call, so it may be retried.
	ErrNotSent = errors.New("the plugin could not be reached")
	// ErrCancelIgnored means that no result came within [CancelGrace], so the process was stopped.
	ErrCancelIgnored = errors.New("the plugin did not stop when it was told to")
)

// Handler receives what a plugin sends during a call. Any field may be nil.
// Callback and Proceed run on goroutines of their own; their context ends with
// the call, which waits for them.
type Handler struct {
	Output   func([]byte)
	Callback func(ctx context.Context, tool, args string) (*pluginpb.Result, error)
	Proceed  func(ctx context.Context) (*pluginpb.Result, error)
}

// Run invokes a tool. Ending ctx cancels the call, and Run still waits for the
// result, so that the output so far is kept.
func (p *Process) Run(ctx context.Context, call *pluginpb.Call, h Handler) (*pluginpb.Result, error) {
	return p.drive(ctx, p.Invoke, call, h)
}

// RunMiddleware passes a call through the plugin's middleware, like [Process.Run].
func (p *Process) RunMiddleware(ctx context.Context, call *pluginpb.Call, h Handler) (*pluginpb.Result, error) {
	return p.drive(ctx, p.Wrap, call, h)
}

type opener func(context.Context, ...grpc.CallOption) (pluginpb.Plugin_InvokeClient, error)

func (p *Process) drive(ctx context.Context, open opener, call *pluginpb.Call, h Handler) (*pluginpb.Result, error) {
	streamCtx, abandon := context.WithCancel(context.WithoutCancel(ctx))
	requestCtx, endRequests := context.WithCancel(ctx)
	var requests sync.WaitGroup
	defer func() {
		endRequests()
		abandon()
		requests.Wait()
	}()
	var ignored atomic.Bool
	defer context.AfterFunc(ctx, func() {
		if !outlasts(streamCtx, CancelGrace) {
			return
		}
		// The process ends first and the stream after it, so a result on its way is still read.
		ignored.Store(true)
		p.child.stop()
		if outlasts(streamCtx, drainGrace) {
			abandon()
		}
	})()

	stream, err := open(streamCtx, grpc.MaxCallRecvMsgSize(pluginpb.MaxMessageBytes))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNotSent, err)
	}
	var sendMu sync.Mutex
	send := func(message *pluginpb.HostMessage) {
		sendMu.Lock()
		defer sendMu.Unlock()
		_ = stream.Send(message) // a broken stream is reported by Recv
	}
	send(&pluginpb.HostMessage{Message: &pluginpb.HostMessage_Start{Start: call}})
	defer context.AfterFunc(ctx, func() {
		send(&pluginpb.HostMessage{Message: &pluginpb.HostMessage_Cancel{Cancel: &pluginpb.Empty{}}})
	})()

	slots := make(chan struct{}, maxOpenRequests)
	for {
		message, err := stream.Recv()
		switch {
		case err != nil && ignored.Load():
			<-p.child.exited
			return nil, ErrCancelIgnored
		case err != nil:
			return nil, err
		case message.GetResult() != nil:
			return message.GetResult(), nil
		case message.GetCallback() != nil || message.GetProceed() != nil:
			slots <- struct{}{}
			requests.Go(func() {
				send(&pluginpb.HostMessage{Message: &pluginpb.HostMessage_Reply{Reply: h.answer(requestCtx, message)}})
				<-slots
			})
		case h.Output != nil:
			h.Output(message.GetOutput())
		}
	}
}

// outlasts waits, and reports whether ctx is still alive then.
func outlasts(ctx context.Context, wait time.Duration) bool {
	select {
	case <-time.After(wait):
		return true
	case <-ctx.Done():
		return false
	}
}

func (h Handler) answer(ctx context.Context, message *pluginpb.PluginMessage) *pluginpb.Reply {
	callback, proceed := message.GetCallback(), message.GetProceed()
	reply := &pluginpb.Reply{Id: max(callback.GetId(), proceed.GetId())}
	err := errors.New("this request is not available here")
	if callback != nil && h.Callback != nil {
		reply.Result, err = h.Callback(ctx, callback.Tool, callback.ArgsJson)
	} else if proceed != nil && h.Proceed != nil {
		reply.Result, err = h.Proceed(ctx)
	}
	if err != nil {
		reply.Error = err.Error()
	}
	return reply
}
