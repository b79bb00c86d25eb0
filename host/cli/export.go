package cli

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sidecar/sidecar/host/cli/console"
	"github.com/sidecar/sidecar/host/config"
	"github.com/sidecar/sidecar/host/home"
	"github.com/sidecar/sidecar/sdk/client"
	"github.com/sidecar/sidecar/sdk/wire"
)

type exportCommand struct {
	Format  string `short:"f" help:"json, md or html. Default: by the output's name, or else json."`
	Output  string `short:"o" placeholder:"FILE" help:"Write this new file, in place of stdout."`
	Redact  bool   `help:"Mask whatever looks like a key."`
	Session string `arg:"" optional:"" help:"An id, its start, or a title. Default: this folder's newest session."`
}

func (cmd exportCommand) Run(p *Program) error {
	if ending := strings.ToLower(filepath.Ext(cmd.Output)); slices.Contains([]string{".md", ".html"}, ending) {
		cmd.Format = cmp.Or(cmd.Format, ending[1:])
	}
	return p.withHost(func(_ home.Home, c *client.Client) error {
		id, err := findSession(c, cmd.Session)
		if err != nil {
			return err
		}
		params := wire.ExportParams{SessionRef: wire.SessionRef{SessionID: id}, Format: cmd.Format, Redact: cmd.Redact}
		export, err := client.Call(context.Background(), c, wire.SessionExport, params)
		if err != nil {
			return err
		}
		return cmd.write(export.Content)
	})
}

func (cmd exportCommand) write(content string) error {
	if cmd.Output == "" {
		if console.IsTerminal(os.Stdout) {
			content = console.Escape(content)
		}
		_, err := fmt.Print(content)
		return err
	}
	file, err := os.OpenFile(cmd.Output, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return fmt.Errorf("%w; give a new name in a folder that exists", err)
	}
	_, err = file.WriteString(content)
	return errors.Join(err, file.Close())
}

type importCommand struct {
	Files []string `arg:"" name:"file" sep:"none" help:"JSON exports of sidecar or Hermes: one session, a list, or one a line. A - stands for stdin."`
}

func (cmd importCommand) Run(p *Program) error {
	var payload wire.ImportPayload
	for _, name := range cmd.Files {
		sessions, err := readExports(name)
		if err != nil {
			return fmt.Errorf("nothing was imported: %w", err)
		}
		payload.Sessions = append(payload.Sessions, sessions...)
	}
	var first struct{ ID string }
	_ = json.Unmarshal(payload.Sessions[0], &first) // the host says what is wrong with it
	encoded, err := json.Marshal(payload)
	if err != nil || len(encoded) > wire.MaxRequestBytes-4096 {
		return fmt.Errorf("nothing was imported: one import may have %d MiB; give fewer files, or move the whole home with `sidecar backup`", wire.MaxRequestBytes>>20)
	}
	return p.withHost(func(_ home.Home, c *client.Client) error {
		result, err := client.Call(context.Background(), c, wire.SessionMutate, wire.MutateParams{
			SessionRef: wire.SessionRef{SessionID: first.ID}, RequestID: rand.Text(), Operation: "import", Payload: encoded,
		})
		for _, id := range result.ImportedIDs {
			fmt.Println("Imported", console.Escape(id))
		}
		for _, id := range result.SkippedIDs {
			fmt.Println("Skipped", console.Escape(id)+", which is here already")
		}
		return err
	})
}

func readExports(name string) (sessions []json.RawMessage, err error) {
	file := os.Stdin
	if name != "-" {
		if file, err = os.Open(name); err != nil {
			return nil, err
		}
		defer func() { _ = file.Close() }()
	}
	text, err := config.DecodeText(name, file, 4*wire.MaxRequestBytes) // before its indentation is dropped
	if err != nil {
		return nil, err
	}
	for decoder := json.NewDecoder(strings.NewReader(text)); ; {
		var value json.RawMessage
		if err := decoder.Decode(&value); errors.Is(err, io.EOF) && len(sessions) > 0 {
			return sessions, nil
		} else if err != nil {
			return nil, describeJSONFault(name, text, err)
		}
		sessions = append(sessions, unwrapSessions(value)...)
	}
}

func describeJSONFault(name, text string, err error) error {
	if fault, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("%s, line %d: %w; give a JSON export", name, 1+strings.Count(text[:min(len(text), int(fault.Offset))], "\n"), err)
	}
	return fmt.Errorf("%s is empty or cut short; export it again", name)
}

// unwrapSessions takes a session, a list of them, or {"sessions": […]}.
func unwrapSessions(value json.RawMessage) []json.RawMessage {
	var list wire.ImportPayload
	if bytes.HasPrefix(value, []byte("[")) && json.Unmarshal(value, &list.Sessions) == nil || json.Unmarshal(value, &list) == nil && list.Sessions != nil {
		return list.Sessions
	}
	return []json.RawMessage{value}
}
