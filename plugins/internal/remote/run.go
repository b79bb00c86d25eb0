package remote

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/sidecar/sidecar/plugins/internal/proctree"
	"github.com/sidecar/sidecar/sdk"
	"github.com/sidecar/sidecar/sdk/pluginpb"
)

const (
	scriptGrace   = 250 * time.Millisecond
	maxPlaceBytes = 1 << 20
)

// Script is a running bash script of a plugin's own.
type Script struct {
	tree          *proctree.Tree
	ctx           context.Context
	stdin, stdout *os.File
	sent          chan struct{} // closed when the latest Send is done
	said          diagnostics
	saidAll       chan struct{}
	release       func() bool
}

// Run starts a script with the login's environment. Ending ctx stops it.
func (l *Links) Run(ctx context.Context, pool *proctree.Pool, r *sdk.Remote, text string, args ...string) (*Script, error) {
	s := &Script{ctx: ctx, saidAll: make(chan struct{})}
	var stderr *os.File
	var theirs [3]*os.File
	var errs [3]error
	theirs[0], s.stdin, errs[0] = proctree.Pipe()
	s.stdout, theirs[1], errs[1] = proctree.Pipe()
	stderr, theirs[2], errs[2] = proctree.Pipe()
	defer closeFiles(theirs[:]...)
	err := errors.Join(errs[:]...)
	if err == nil {
		args = append([]string{"bash", "--norc", "-p", "-c", text, "sidecar"}, args...)
		s.tree, err = l.Start(ctx, pool, r, proctree.Spec{Path: "bash", Args: args, Dir: "/", Files: theirs})
	}
	if err != nil {
		closeFiles(s.stdin, s.stdout, stderr)
		return nil, err
	}
	go func() {
		_, _ = io.Copy(&s.said, stderr)
		_ = stderr.Close()
		close(s.saidAll)
	}()
	s.release = context.AfterFunc(ctx, s.stop)
	return s, nil
}

// Send queues data for the script's stdin.
func (s *Script) Send(data []byte) {
	before, done := s.sent, make(chan struct{})
	s.sent = done
	go func() {
		defer close(done)
		if before != nil {
			<-before
		}
		_, _ = s.stdin.Write(data) // if the script has ended, Read says why
	}()
}

// Read gives the script's stdout, which ends in io.EOF only if the script succeeded.
func (s *Script) Read(data []byte) (int, error) {
	n, err := s.stdout.Read(data)
	if err == nil {
		return n, nil
	}
	<-s.tree.Gone
	<-s.saidAll
	switch {
	case s.tree.Code == 0 && err == io.EOF:
		return n, io.EOF
	case s.ctx.Err() != nil || s.tree.Lost != nil:
		return n, cmp.Or(s.ctx.Err(), s.tree.Lost)
	}
	return n, errors.New(cmp.Or(s.said.String(), fmt.Sprintf("a remote script ended with code %d", s.tree.Code)))
}

// Close stops the script if it still runs, without waiting for the other side.
func (s *Script) Close() error {
	s.release()
	go s.stop()
	return nil
}

func (s *Script) stop() {
	closeFiles(s.stdin, s.stdout)
	if !closed(s.tree.Gone) {
		s.tree.Stop(syscall.SIGTERM, scriptGrace)
	}
}

const locateScript = `[[ $HOME ]] || { echo "HOME is not set there" >&2; exit 1; }
home=$(cd && pwd -P) || home=$HOME
case $1 in '~' | '~/'*) dir=$home${1#'~'} ;; /*) dir=$1 ;; *) dir=$home/$1 ;; esac
cd -P -- "$dir" 2>/dev/null || { echo "the folder $dir does not exist there or cannot be entered; create it, or change dir in sidecar.toml" >&2; exit 1; }
printf '%s\0' "$PWD" "$home"
for name in $(compgen -e); do printf '%s\0' "$name=${!name}"; done`

// Locate learns what the host needs to judge calls: the real paths of a folder
// and of the home, and the login's environment.
func (l *Links) Locate(ctx context.Context, pool *proctree.Pool, r *sdk.Remote) *pluginpb.Place {
	s, err := l.Run(ctx, pool, r, locateScript, r.Dir)
	if err != nil {
		return &pluginpb.Place{Error: err.Error(), TryAgain: errors.Is(err, proctree.ErrTryAgain)}
	}
	defer func() { _ = s.Close() }()
	data, err := io.ReadAll(io.LimitReader(s, maxPlaceBytes))
	fields := bytes.Split(data, []byte{0})
	if err == nil && (len(fields) < 3 || !bytes.HasPrefix(fields[1], []byte("/"))) {
		err = errors.New("HOME is not set to a folder there")
	}
	if err != nil {
		return &pluginpb.Place{Error: fmt.Sprintf("cannot use %s: %v", r.Name, err)}
	}
	place := &pluginpb.Place{Project: string(fields[0]), Home: string(fields[1])}
	for _, entry := range fields[2 : len(fields)-1] {
		if name, _, _ := strings.Cut(string(entry), "="); name != AgentVariable && name != "OLDPWD" {
			place.Env = append(place.Env, entry)
		}
	}
	return place
}
