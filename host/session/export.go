package session

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/sidecar/sidecar/host/export"
	"github.com/sidecar/sidecar/sdk/wire"
)

const maxExportBytes = 256 << 20

func (s *Session) document(redact bool) (*export.Document, error) {
	messages, err := s.manager.store.AllMessages(s.ID)
	if err != nil {
		return nil, err
	}
	row := s.current()
	d := &export.Document{
		ID: s.ID, Source: row.Source, Title: row.Title, Model: s.Info().Model, Cwd: row.Project, SystemPrompt: s.options.SystemPrompt,
		StartedAt: row.StartedAt, InputTokens: row.State.Usage.Input, OutputTokens: row.State.Usage.Output,
		Archived: export.Flag(row.State.Archived), Toolsets: s.options.Toolsets,
	}
	if s.options.BranchedFrom != "" {
		d.ParentSessionID = &s.options.BranchedFrom
	}
	filter := func(text string) string { return text }
	if redact {
		filter = s.manager.Secrets.Redact
	}
	d.Fill(messages, filter)
	return d, nil
}

// Export returns the session as a document, and writes nothing.
func (s *Session) Export(p wire.ExportParams) (result wire.Export, err error) {
	formats := map[string]string{"": "json", "json": "json", "snapshot": "json", "md": "md", "markdown": "md", "html": "html"}
	if result.Format = formats[strings.ToLower(p.Format)]; result.Format == "" {
		return result, wire.Invalid("format", "must be json, md or html")
	}
	d, err := s.document(p.Redact)
	if err != nil {
		return result, err
	}
	switch result.Format {
	case "md":
		result.Content = d.Markdown()
	case "html":
		result.Content = d.HTML()
	default:
		result.Content, err = d.JSON()
	}
	if len(result.Content) > maxExportBytes {
		return result, wire.Refuse(wire.ExportTooLarge, "it is larger than %d MiB; use session.save or `sidecar backup`", maxExportBytes>>20)
	}
	result.Filename = "hermes_session_" + strings.Map(keepForFileName, s.ID) + "." + result.Format
	return result, err
}

func keepForFileName(r rune) rune {
	if r == '-' || r == '_' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
		return r
	}
	return -1
}

// Save writes the JSON export to a new file in the home.
func (s *Session) Save(wire.SessionRef) (saved wire.Saved, err error) {
	d, err := s.document(false)
	if err != nil {
		return saved, err
	}
	content, err := d.JSON()
	if err == nil {
		saved.File, err = writeNew(s.manager.Home.Join("sessions", "saved", "hermes_conversation_"+time.Now().Format("20060102_150405")), content)
	}
	if err != nil {
		return saved, wire.Refuse(wire.StorageUnavailable, "%v", s.manager.Home.WithSpaceHint(err))
	}
	return saved, nil
}

// writeNew writes stem.json, or stem_2.json and so on, never over an earlier file.
func writeNew(stem, content string) (path string, err error) {
	if err := os.MkdirAll(filepath.Dir(stem), 0o700); err != nil {
		return "", err
	}
	path = stem + ".json"
	for n := 2; ; n++ {
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if errors.Is(err, fs.ErrExist) {
			path = fmt.Sprintf("%s_%d.json", stem, n)
			continue
		} else if err != nil {
			return "", err
		}
		_, err = file.WriteString(content)
		if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
			_ = os.Remove(path)
		}
		return path, err
	}
}
