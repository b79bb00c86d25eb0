package codeexec

import (
	"context"
	"os"

	"github.com/sidecar/sidecar/plugins/internal/proctree"
	"github.com/sidecar/sidecar/sdk"
)

// remoteLauncher chooses as findPython does, and takes the project and then Python's arguments.
const remoteLauncher = `project=$1 dir=$PWD
shift
[[ $dir/ = "${project%/}"/* ]] || dir=$project
while :; do
  for venv in "$dir/.venv" "$dir/venv"; do
    if [[ -f $venv/bin/python && -x $venv/bin/python ]]; then
      unset PYTHONHOME
      VIRTUAL_ENV=$venv PATH=$venv/bin:$PATH exec "$venv/bin/python" "$@"
    fi
  done
  ((${#dir} > ${#project})) || break
  dir=${dir%/*}
done
for name in python3 python; do
  python=$(type -P "$name") && [[ $python = /* ]] && exec "$python" "$@"
done
echo "the remote machine has neither python3 nor python on PATH, and the project has no .venv; install Python 3.8 or newer there" >&2
exit 127`

func (c *codeexec) launchRemotely(ctx context.Context, call *sdk.Call, streams [3]*os.File) (*proctree.Tree, error) {
	return c.links.Start(ctx, &c.pool, call.Remote, proctree.Spec{
		// With -p, bash takes no start-up file, functions or options from the environment.
		Path: "bash", Args: []string{"bash", "--norc", "-p", "-c", remoteLauncher, "sidecar", call.Project, "-u", "-c", bootstrap},
		Dir: call.Dir, Env: interpreter{}.environment(call.Env, call.Dir), Files: streams,
	})
}
