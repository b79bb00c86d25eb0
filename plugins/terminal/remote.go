package terminal

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sidecar/sidecar/plugins/internal/remote"
	"github.com/sidecar/sidecar/sdk"
	"github.com/sidecar/sidecar/sdk/pluginpb"
)

// notStarted also leads a session out of a remote directory that is gone, which
// the host cannot see. The command was judged for that one, so it is not run.
func notStarted(call *sdk.Call, args commandArgs, err error) *sdk.Result {
	if !errors.Is(err, remote.ErrNoDir) || args.Workdir != "" || call.Dir == call.Project {
		return notRun(err)
	}
	failed := notRun(fmt.Errorf("%w, so nothing was run; the working directory is now %s", err, call.Project))
	failed.Shell = &pluginpb.ShellState{Dir: call.Project}
	return failed
}

// dropConnection keeps from the session what is only true of one connection.
func dropConnection(changes *pluginpb.ShellState) {
	changes.Set = slices.DeleteFunc(changes.Set, func(entry []byte) bool {
		return strings.HasPrefix(string(entry), remote.AgentVariable+"=")
	})
}
