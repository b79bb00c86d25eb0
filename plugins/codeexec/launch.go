package codeexec

import (
	"context"
	"fmt"
	"os"

	"github.com/sidecar/sidecar/plugins/internal/proctree"
	"github.com/sidecar/sidecar/plugins/internal/sandbox"
	"github.com/sidecar/sidecar/sdk"
)

// launch starts Python on the given stdin, stdout and stderr.
func (c *codeexec) launch(ctx context.Context, call *sdk.Call, streams [3]*os.File) (*proctree.Tree, error) {
	if call.Remote != nil {
		return c.launchRemotely(ctx, call, streams)
	}
	python, err := findPython(call.Project, call.Dir, searchPath(call.Env))
	if err != nil {
		return nil, err
	}
	ruleset, err := sandbox.Ruleset(call.Sandbox)
	if err != nil {
		return nil, err
	}
	defer func() { _ = ruleset.Close() }() // harmless for nil
	tree, err := c.pool.Start(ctx, proctree.Spec{
		Path: python.path, Args: []string{python.path, "-u", "-c", bootstrap},
		Dir: call.Dir, Env: python.environment(call.Env, call.Dir), Files: streams, Ruleset: ruleset,
	})
	if err != nil {
		return nil, fmt.Errorf("cannot start %s in %s: %w", python.path, call.Dir, err)
	}
	return tree, nil
}

// start returns the running Python and our ends of its stdin, stdout and stderr.
func (c *codeexec) start(ctx context.Context, call *sdk.Call) (tree *proctree.Tree, ours [3]*os.File, err error) {
	var theirs [3]*os.File
	theirs[0], ours[0], err = proctree.Pipe()
	for i := 1; i < len(ours) && err == nil; i++ {
		ours[i], theirs[i], err = proctree.Pipe()
	}
	if err == nil {
		tree, err = c.launch(ctx, call, theirs)
	}
	closeAll(theirs)
	if err != nil {
		closeAll(ours)
	}
	return tree, ours, err
}

func closeAll(files [3]*os.File) {
	for _, file := range files {
		_ = file.Close() // harmless for nil
	}
}
