package cli

import (
	"cmp"
	"fmt"
	"time"

	"github.com/sidecar/sidecar/host/backup"
	"github.com/sidecar/sidecar/host/home"
)

type backupCommand struct {
	Keys bool   `help:"Include the home's .env, which holds your keys."`
	File string `arg:"" optional:"" help:"The zip file to write. Default: sidecar-backup-TIME.zip in this folder."`
}

func (cmd backupCommand) Run(*Program) error {
	h, err := home.Locate()
	if err != nil {
		return err
	}
	file := cmp.Or(cmd.File, time.Now().Format("sidecar-backup-20060102-150405.zip"))
	if err := backup.Write(h, file, cmd.Keys); err != nil {
		return err
	}
	_, err = fmt.Printf("Wrote %s. `sidecar restore` puts it back.\n", file)
	return err
}

type restoreCommand struct {
	File string `arg:"" help:"What sidecar backup wrote."`
}

func (cmd restoreCommand) Run(*Program) error {
	h, err := home.Open()
	if err != nil {
		return err
	}
	aside, err := backup.Restore(h, cmd.File)
	if err == nil {
		fmt.Println("Restored", h)
	}
	if aside != "" {
		fmt.Println("What was there before is now in", aside)
	}
	return err
}
