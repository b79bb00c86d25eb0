//go:build linux

package tests

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/sidecar/sidecar/sdk/wire"
	. "github.com/sidecar/sidecar/tests/harness"
)

func decodeResult[R any](s *Session, call Call) (result R) {
	s.T.Helper()
	Must(s.T, json.Unmarshal(s.Run(call).Result, &result))
	return result
}

func TestRemoteEditsKeepWhatLocalOnesKeep(t *testing.T) {
	onEachKindOfRemote(t, func(t *testing.T, h *Host, box *Box) {
		s := h.Create(onBox)
		name := "-a b'$x/é\n.txt"
		Contains(t, s.Run(Tool("write_file", Args{"path": name, "content": "\\0\x01%s"})).ResultText, `"dirs_created":true`)
		Equal(t, "a new file", h.Read(box.Path(name)), "\\0\x01%s")
		s.Run(Tool("write_file", Args{"path": name, "content": ""}))
		Equal(t, "an emptied file", h.Read(box.Path(name)), "")

		script := box.Path("run.sh")
		h.Write(script, "#!/bin/sh\r\necho one\r\n")
		before, err := os.Stat(script)
		Must(t, err)
		Contains(t, s.Run(Tool("read_file", Args{"path": "run.sh"})).ResultText, "2|echo one")
		s.Run(Tool("patch", Args{"path": "run.sh", "old_string": "one", "new_string": "two\nexit"}))
		Equal(t, "patched", h.Read(script), "#!/bin/sh\r\necho two\r\nexit\r\n")
		after, err := os.Stat(script)
		Must(t, err)
		Equal(t, "the mode", after.Mode(), before.Mode())
		Equal(t, "written in place", os.SameFile(before, after), false)

		Must(t, os.Link(script, box.Path("twin")))
		s.Run(Tool("patch", Args{"path": "run.sh", "old_string": "two", "new_string": "three"}))
		Contains(t, h.Read(box.Path("twin")), "three")

		h.Write(script, "the user's")
		Contains(t, s.Run(Tool("write_file", Args{"path": "run.sh", "content": "x"})).Error, "changed since")
		Equal(t, "after a stale write", h.Read(script), "the user's")
		Contains(t, s.Run(Tool("read_file", Args{"path": "run.zsh"})).ResultText, "File not found", `["run.sh"]`)
		Contains(t, s.Run(Tool("read_file", Args{"path": "."})).Error, "is a folder")
		Lacks(t, s.Run(Shell("ls -A")).Output, ".tmp")

		card, _ := s.RunAnswering(Tool("write_file", Args{"path": "~/outside", "content": "new\n"}), wire.Deny)
		Contains(t, card.Diff, "+new")
	})
}

func TestRemoteFileToolsRefuseLinksAndSkipCredentials(t *testing.T) {
	onEachKindOfRemote(t, func(t *testing.T, h *Host, box *Box) {
		key := box.Home + "/.aws/config"
		h.Write(key, "needle hidden")
		h.Write(box.Path("plain"), "needle shown")
		Must(t, os.Symlink(key, box.Path("file")))
		Must(t, os.Symlink("../.aws", box.Path("folder")))
		h.Write(box.Home+"/.netrc", "needle hidden")
		Must(t, os.Link(box.Home+"/.netrc", box.Path("hard")))
		s := h.Create(onBox)
		for _, path := range []string{"file", "folder/config"} {
			Contains(t, s.Run(Tool("read_file", Args{"path": path})).Error, "is a symlink", key)
			Contains(t, s.Run(Tool("write_file", Args{"path": path, "content": "x"})).Error, "is a symlink")
			Contains(t, s.Run(Tool("search_files", Args{"path": path, "pattern": "needle"})).Error, "is a symlink")
		}
		Contains(t, s.Run(Tool("write_file", Args{"path": "folder/new/file", "content": "x"})).Error, "is a symlink")
		Equal(t, "touched", h.Read(key) != "needle hidden" || h.Exists(box.Home+"/.aws/new"), false)

		s = h.Create(yoloOnBox)
		found := s.Run(Tool("search_files", Args{"path": "~", "pattern": "needle"})).ResultText
		Contains(t, found, "needle shown")
		Lacks(t, found, "needle hidden")
		Contains(t, s.Run(Tool("search_files", Args{"path": key, "pattern": "needle"})).Error, "holds credentials")
	})
}

func TestARemoteSearchFindsWhatALocalOneFinds(t *testing.T) {
	onEachKindOfRemote(t, func(t *testing.T, h *Host, box *Box) {
		for name, content := range map[string]string{
			".git/info/exclude": "private\n", ".gitignore": "build/\n*.log\n!keep.log\n", "src/.gitignore": "/made.go\n",
			"private": "Needle", "build/x": "Needle", "src/a.log": "Needle", "src/keep.log": "Needle", "src/made.go": "Needle",
			"src/a.go": "1\n2\nNeedle 12\n4\n5\n6\n7\n--\nneedle 9\r\n\n11", "src.txt": "\uFEFFNeedle é", "odd\nname": "Needle",
			"binary": "\x00Needle", "empty": "", "long": strings.Repeat("x", 100_000) + "Needle\n",
		} {
			h.Write(box.Path(name), content)
		}
		for i := range 250 {
			h.Write(box.Path(fmt.Sprintf("many/%d", i)), fmt.Sprintf("value %d\n", i))
		}
		local, remote := h.Create(wire.CreateParams{Cwd: box.Project}), h.Create(onBox)
		for _, args := range []Args{
			{"pattern": "Needle"}, {"pattern": `(?i)NEEDLE \d+$`, "context": 1}, {"pattern": `^\d*$`, "path": "src"}, {"pattern": "^Needle é|value 7$"},
			{"pattern": "eedle", "output_mode": "count", "file_glob": "*.go"}, {"pattern": "value", "offset": 210, "limit": 5},
			{"pattern": "*", "target": "files", "path": "src"}, {"pattern": "Needle", "path": "build"}, {"pattern": "Needle", "path": "src/made.go"},
		} {
			want := local.Run(Tool("search_files", args))
			Lacks(t, want.ResultText, `"total_count":0`, `"error"`)
			Equal(t, fmt.Sprint(args), remote.Run(Tool("search_files", args)).ResultText, want.ResultText)
		}
		Contains(t, remote.Run(Tool("search_files", Args{"pattern": "x", "path": "srcs"})).Error, "does not exist", `"src"`)
	})
}

func TestCutRemoteOutputStaysReadable(t *testing.T) {
	t.Parallel()
	h, _ := serveWithBox(t)
	s := h.Create(yoloOnBox)
	file := decodeResult[struct {
		File string `json:"output_file"`
	}](s, Shell("seq 100000")).File
	Contains(t, s.Run(Tool("read_file", Args{"path": file, "offset": 50000, "limit": 1})).ResultText, "50000|50000")
}
