package files

import (
	"bufio"
	"context"
	"crypto/rand"
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strconv"
	"strings"

	"github.com/sidecar/sidecar/plugins/internal/proctree"
	"github.com/sidecar/sidecar/plugins/internal/remote"
	"github.com/sidecar/sidecar/sdk"
)

//go:embed remote.bash
var remoteScript string

// machines reaches the disks of remote sessions.
type machines struct {
	pool  proctree.Pool
	links remote.Links
}

// answer is the output of one operation of remote.bash.
type answer struct {
	*bufio.Reader
	script *remote.Script
}

func (m *machines) ask(ctx context.Context, call *sdk.Call, operation, name string, args ...string) (answer, error) {
	text := strings.ReplaceAll(remoteScript, "\r\n", "\n") // from a checkout on Windows
	script, err := m.links.Run(ctx, &m.pool, call.Remote, text, append([]string{operation, name}, args...)...)
	if err != nil {
		return answer{}, err
	}
	return answer{bufio.NewReaderSize(script, 64<<10), script}, nil
}

func (a answer) Close() error { return a.script.Close() }

func (a answer) record() (kind byte, text string, err error) {
	if kind, err = a.ReadByte(); err == nil {
		text, err = a.ReadString(0)
	}
	return kind, strings.TrimSuffix(text, "\x00"), err
}

// readsRemotely is false for the output that the terminal has kept on this machine.
func readsRemotely(call *sdk.Call, name string) bool {
	_, kept := within(call.ScratchDir, name)
	return call.Remote != nil && (!kept || call.Tool == "write_file" || call.Tool == "patch")
}

// remoteInfo has only a size.
type remoteInfo struct {
	fs.FileInfo
	size int64
}

func (i remoteInfo) Size() int64 { return i.size }

// open is openJudged on the call's machine.
func (m *machines) open(ctx context.Context, call *sdk.Call, name string) (io.ReadCloser, fs.FileInfo, error) {
	if !readsRemotely(call, name) {
		return openJudged(name)
	}
	a, err := m.ask(ctx, call, "read_file", name)
	if err != nil {
		return nil, nil, err
	}
	var info remoteInfo
	line, err := a.ReadString('\n')
	if line == "missing\n" {
		err = fs.ErrNotExist
	} else if err == nil {
		info.size, err = strconv.ParseInt(strings.TrimSpace(line), 10, 64)
	}
	if err != nil {
		_ = a.Close()
		return nil, nil, err
	}
	return a, info, nil
}

func (m *machines) save(ctx context.Context, call *sdk.Call, o *original, data []byte) (foldersCreated bool, err error) {
	if call.Remote == nil {
		return save(o.path, data, o.info)
	}
	old := ""
	if o.info != nil {
		old = fmt.Sprintf("%x", sha256.Sum256(o.data))
	}
	a, err := m.ask(ctx, call, "save", o.path, strconv.Itoa(len(data)), old, ".sidecar-"+rand.Text()[:12]+".tmp")
	if err != nil {
		return false, err
	}
	defer func() { _ = a.Close() }()
	a.script.Send(data)
	created, err := a.ReadString('\n')
	if err != nil {
		return false, fmt.Errorf("writing %s: %w", o.path, err)
	}
	return created == "1\n", nil
}

// similar is similarFiles on the call's machine.
func (m *machines) similar(ctx context.Context, call *sdk.Call, name string) []string {
	if !readsRemotely(call, name) {
		return similarFiles(call, name)
	}
	a, err := m.ask(ctx, call, "similar", name, call.Credentials...)
	if err != nil {
		return nil // suggestions are optional
	}
	defer func() { _ = a.Close() }()
	_, parent, err := a.record()
	var names []string
	for err == nil {
		var entry string
		if _, entry, err = a.record(); err == nil {
			names = append(names, entry)
		}
	}
	for path.Dir(name) != parent && name != "/" {
		name = path.Dir(name)
	}
	names = mostAlike(path.Base(name), names)
	for i, entry := range names {
		names[i] = shownPath(call, path.Join(parent, entry))
	}
	return names
}

// retrying lets the host try again if a machine could not be reached. A tool
// changes nothing before its last operation, so none has changed anything then.
func retrying[A any](run func(context.Context, *sdk.Call, A) (any, error)) func(context.Context, *sdk.Call, A) (any, error) {
	return func(ctx context.Context, call *sdk.Call, args A) (any, error) {
		value, err := run(ctx, call, args)
		if errors.Is(err, proctree.ErrTryAgain) {
			return &sdk.Result{Text: err.Error(), Failed: true, NotStarted: true}, nil
		}
		return value, err
	}
}
