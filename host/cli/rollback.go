package cli

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/sidecar/sidecar/host/cli/console"
	"github.com/sidecar/sidecar/host/home"
	"github.com/sidecar/sidecar/sdk/client"
	"github.com/sidecar/sidecar/sdk/wire"
)

type rollbackCommand struct {
	Diff       bool   `xor:"diff" help:"Show what has changed since the checkpoint, and restore nothing."`
	DryRun     bool   `short:"n" xor:"diff" help:"Say what would be restored, deleted and kept."`
	All        bool   `help:"Also take back your own edits."`
	Checkpoint string `arg:"" optional:"" help:"Its number or hash. Without one, the checkpoints are listed."`
	File       string `arg:"" optional:"" help:"Restore only this file."`
}

// line is the slash command that does the same.
func (cmd rollbackCommand) line() string {
	if cmd.Diff {
		return "diff " + cmd.Checkpoint
	}
	line := "rollback " + cmd.Checkpoint
	if cmd.DryRun {
		line += " --dry-run"
	}
	if cmd.All {
		line += " --all"
	}
	if cmd.File != "" && !filepath.IsAbs(cmd.File) {
		cmd.File = "./" + cmd.File // whatever its name, it is no flag
	}
	return line + " " + cmd.File
}

func (cmd rollbackCommand) Run(p *Program) error {
	cwd, err := os.Getwd()
	if err != nil {
		return err
	}
	return p.withHost(func(_ home.Home, c *client.Client) error {
		session, done, err := sessionWithCheckpoints(c, cwd)
		if err != nil {
			return err
		}
		defer done()
		result, err := client.Call(context.Background(), c, wire.SlashExec, wire.SlashParams{SessionRef: session, Command: cmd.line()})
		if err == nil {
			fmt.Println(console.Escape(result.Output))
		}
		return err
	})
}

// sessionWithCheckpoints is the folder's latest chat, whose last turn a restore
// takes back too, or else a passing session: checkpoints belong to the folder.
func sessionWithCheckpoints(c *client.Client, folder string) (ref wire.SessionRef, done func(), err error) {
	ctx := context.Background()
	latest, err := client.Call(ctx, c, wire.SessionResume, wire.ResumeParams{Latest: "cli", Workspace: folder, OmitMessages: true})
	if ref.SessionID = latest.SessionID; err == nil {
		if list, err := client.Call(ctx, c, wire.RollbackList, ref); err != nil || list.Enabled {
			return ref, func() {}, err
		}
	} else if !errors.Is(err, wire.NotFound) {
		return ref, nil, err
	}
	passing, err := client.Call(ctx, c, wire.SessionCreate, wire.CreateParams{Cwd: folder, Local: true, Checkpoints: true, Hidden: true})
	ref.SessionID = passing.SessionID
	return ref, func() {
		// If this fails, an empty hidden session stays.
		_, _ = client.Call(ctx, c, wire.SessionMutate, wire.MutateParams{
			SessionRef: ref, RequestID: rand.Text(), Operation: "delete", Payload: []byte("{}"), ExpectedGeneration: new(int64(0)),
		})
	}, err
}
