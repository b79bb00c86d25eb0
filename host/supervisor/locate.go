package supervisor

import (
	"context"
	"errors"
	"fmt"

	"google.golang.org/grpc/status"

	"github.com/sidecar/sidecar/sdk/launch"
	"github.com/sidecar/sidecar/sdk/pluginpb"
)

// unreachable is a reason that may pass.
type unreachable string

func (u unreachable) Error() string        { return string(u) }
func (u unreachable) Is(target error) bool { return target == launch.ErrNotSent }

// Locate asks a remote machine about itself, over the connection that commands
// will use. An error that wraps launch.ErrNotSent may pass.
func (s *Supervisor) Locate(ctx context.Context, remote *pluginpb.Remote) (*pluginpb.Place, error) {
	terminal := s.builtinNamed("terminal")
	if terminal == nil {
		return nil, errors.New("remote sessions need the terminal plugin; enable it in sidecar.toml")
	}
	current, err := terminal.start(ctx)
	if err != nil {
		return nil, err
	}
	place, err := current.process.Locate(ctx, remote)
	switch {
	case err != nil:
		return nil, unreachable(fmt.Sprintf("the terminal plugin: %s", status.Convert(err).Message()))
	case place.TryAgain:
		return nil, unreachable(place.Error)
	case place.Error != "":
		return nil, errors.New(place.Error)
	}
	return place, nil
}
