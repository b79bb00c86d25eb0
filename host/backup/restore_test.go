package backup

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func FuzzAnArchiveYieldsOnlyAHomesFiles(f *testing.F) {
	f.Add("state.db", "sessions/a b/é.json", "text", uint16(0), []byte{})
	f.Add("sessions/../../out", "sidecar.toml/inner", "text", uint16(0), []byte{})
	f.Add("checkpoints", "/state.db", "text", uint16(0), []byte{})
	f.Add(".env", "checkpoints/pack", "text", uint16(36), []byte("damage"))
	allowed := regexp.MustCompile(`^home/(state\.db$|sidecar\.toml$|AGENTS\.md$|\.env$|sessions/|checkpoints/)`)
	f.Fuzz(func(t *testing.T, first, second, content string, at uint16, damage []byte) {
		var file bytes.Buffer
		writer := zip.NewWriter(&file)
		if put(writer, first, strings.NewReader(content)) != nil || put(writer, second, strings.NewReader(content)) != nil || writer.Close() != nil {
			return
		}
		copy(file.Bytes()[int(at)%file.Len():], damage)
		archive, err := zip.NewReader(bytes.NewReader(file.Bytes()), int64(file.Len()))
		if err != nil {
			return
		}
		root := t.TempDir()
		failure := extractAll(archive, uint64(file.Len()), filepath.Join(root, "home"))
		_ = fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && (!entry.Type().IsRegular() || !allowed.MatchString(path)) {
				t.Errorf("wrote %q", path)
			}
			return nil
		})
		if got, _ := os.ReadFile(filepath.Join(root, "home", first)); failure == nil && len(damage) == 0 && belongs(first) && string(got) != content {
			t.Errorf("%q holds %q", first, got)
		}
	})
}

func TestEntriesThatShareTheirBytesAreRefused(t *testing.T) {
	entry := &zip.File{FileHeader: zip.FileHeader{Name: "sessions/a", CompressedSize64: 600}}
	if err := extractAll(&zip.Reader{File: []*zip.File{entry, entry}}, 1000, t.TempDir()); err == nil || !strings.Contains(err.Error(), "overlap") {
		t.Errorf("got %v", err)
	}
}
