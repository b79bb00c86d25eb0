package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/sidecar/sidecar/plugins/internal/proctree"
	"github.com/sidecar/sidecar/sdk"
)

const (
	heartbeat = 3 * time.Second
	// maxSilence is when either side takes the link for cut.
	maxSilence = 15 * time.Second
	// stopPatience is how long past its grace a stop waits for the other side's word.
	stopPatience = 1800 * time.Millisecond
	graceStep    = 50 * time.Millisecond
	inputChunk   = 64 << 10

	// exitLost is the code that ssh gives, too.
	exitLost = 255
)

// ErrNoDir marks a program that did not start because its directory cannot be entered.
var ErrNoDir = errors.New("does not exist or cannot be entered")

// channel is one run of watch.bash.
type channel struct {
	*client
	remote *sdk.Remote
	files  [3]*os.File   // the program's streams on this side
	events chan []string // each once it has come on both streams; closed at their end
	taken  chan struct{}
	over   chan struct{}
	heard  atomic.Int64 // when, in Unix nanoseconds
	orders sync.Mutex
}

// Start is [proctree.Pool.Start] on another machine, where spec.Path is looked
// up on the login's PATH and a nil spec.Env is the login's environment. An error
// means that the program certainly did not start: it waits for a word that is
// sent only when Start succeeds.
func (l *Links) Start(ctx context.Context, pool *proctree.Pool, r *sdk.Remote, spec proctree.Spec) (*proctree.Tree, error) {
	if spec.Terminal {
		return nil, fmt.Errorf("there is no pty on %s; leave it out, or wrap the command in `script -qec COMMAND /dev/null`", r.Name)
	}
	args, err := l.shellCommand(ctx, pool, r)
	if err != nil {
		return nil, err
	}
	c := &channel{remote: r, events: make(chan []string, 8), taken: make(chan struct{}, 1), over: make(chan struct{})}
	for i := 0; i < len(c.files) && err == nil; i++ {
		c.files[i], err = duplicate(spec.Files[i])
	}
	if err == nil {
		c.client, err = startClient(ctx, pool, r, args)
	}
	if err != nil {
		closeFiles(c.files[:]...)
		return nil, err
	}
	tag := strconv.FormatInt(1e17+rand.Int64N(8e18), 10)
	go c.read(tag)
	go c.send(script(tag, spec))
	pid, err := c.awaitReady(ctx, spec)
	if err != nil {
		return nil, err
	}
	c.send("g" + strconv.Itoa(pid) + "\n")
	var tree *proctree.Tree
	tree = proctree.Elsewhere(pid, func(signal syscall.Signal, grace time.Duration) { c.stop(tree, signal, grace) })
	go c.feed()
	go c.beat()
	go c.follow(tree)
	return tree, nil
}

// send drops errors: a dead link shows as the end of the events.
func (c *channel) send(order string) {
	c.orders.Lock()
	defer c.orders.Unlock()
	_, _ = c.stdin.WriteString(order)
}

func (c *channel) read(tag string) {
	var mu sync.Mutex
	halves := map[string]int{}
	var readers sync.WaitGroup
	for i, stream := range []*os.File{c.stdout, c.stderr} {
		readers.Go(func() {
			sink := io.Writer(&c.said) // until the program starts: a banner, or why there is no shell
			ready := false
			splitEvents(stream, tag, func(data []byte) {
				if c.heard.Store(time.Now().UnixNano()); len(data) > 0 {
					_, _ = sink.Write(data) // the caller may have stopped reading
				}
			}, func(words []string) {
				switch words[0] {
				case "taken":
					select {
					case c.taken <- struct{}{}:
					default:
					}
				case "ready", "refused", "exited", "gone":
					sink = c.files[1+i]
					mu.Lock()
					defer mu.Unlock()
					if words[0] == "ready" && ready { // both halves on one stream
						c.events <- []string{"refused", "streams", ""}
					} else if halves[words[0]]++; halves[words[0]] == 2 {
						c.events <- append(words, "", "")
					}
					ready = true
				}
			})
		})
	}
	readers.Wait()
	close(c.saidAll)
	close(c.events)
}

func (c *channel) awaitReady(ctx context.Context, spec proctree.Spec) (pid int, err error) {
	var event []string
	select {
	case event = <-c.events:
	case <-ctx.Done():
	case <-time.After(startTimeout):
	}
	if event != nil && event[0] == "ready" && ctx.Err() == nil {
		if pid, _ = strconv.Atoi(event[1]); pid > 1 {
			return pid, nil
		}
	}
	if event == nil && ctx.Err() == nil {
		c.tree.GoneWithin(drainTime) // for its own exit code
	}
	c.close()
	closeFiles(c.files[:]...)
	switch {
	case ctx.Err() != nil:
		return 0, ctx.Err()
	case event == nil:
		return 0, c.explain(c.remote)
	case event[1] == "streams":
		return 0, fmt.Errorf("cannot use %s: it mixes stdout and stderr, as a terminal does; take -t or 2>&1 out of [remotes.%[1]s] in sidecar.toml", c.remote.Name)
	case event[1] == "dir":
		return 0, fmt.Errorf("the directory %s on %s %w", spec.Dir, c.remote.Name, ErrNoDir)
	}
	return 0, fmt.Errorf("%s was not found on %s; install it there", spec.Path, c.remote.Name)
}

// feed has one piece of input on its way at a time, so that orders never queue behind input.
func (c *channel) feed() {
	buffer := make([]byte, inputChunk)
	for {
		n, err := c.files[0].Read(buffer)
		if err != nil {
			c.send("e\n")
			return
		}
		data := escapeInput(string(buffer[:n]))
		c.send(fmt.Sprintf("d%d\n%s", len(data), data))
		select {
		case <-c.taken:
		case <-c.over:
			return
		}
	}
}

func (c *channel) beat() {
	ticker := time.NewTicker(heartbeat)
	defer ticker.Stop()
	for {
		select {
		case <-c.over:
			return
		case <-ticker.C:
		}
		if time.Since(time.Unix(0, c.heard.Load())) > maxSilence {
			c.close()
			return
		}
		go c.send("h\n")
	}
}

func (c *channel) stop(tree *proctree.Tree, signal syscall.Signal, grace time.Duration) {
	go c.send(fmt.Sprintf("s%d %d\n", signal, grace/graceStep))
	if !tree.GoneWithin(grace + stopPatience) {
		c.close()
	}
}

func (c *channel) follow(tree *proctree.Tree) {
	gone := false
	for event := range c.events {
		if !closed(tree.Exited) {
			tree.Code, _ = strconv.Atoi(event[1])
			tree.Survivor, _ = strconv.Atoi(event[2])
			close(tree.Exited)
		}
		if gone = event[0] == "gone"; gone {
			break
		}
	}
	if tree.LastCode = tree.Code; !gone {
		tree.LastCode = exitLost
		tree.Lost = fmt.Errorf("the connection to %s was lost, which stops the command there; it may have had effects and was not repeated", c.remote.Name)
	}
	if !closed(tree.Exited) {
		tree.Code = exitLost
		close(tree.Exited)
	}
	close(c.over)
	closeFiles(c.files[1:]...)
	close(tree.Gone)
	closeFiles(c.files[0], c.stdin)
	c.tree.GoneWithin(stopPatience)
	c.close()
}
