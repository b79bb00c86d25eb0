package files_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sidecar/sidecar/plugins/files"
	"github.com/sidecar/sidecar/sdk/sdktest"
)

func TestMain(m *testing.M) { sdktest.Main(m, files.New) }

type args = map[string]any

// reply has the fields of every tool's result.
type reply struct {
	Content, Hint, Error, Diff, Dimensions, Warning string
	Success, Truncated                              bool
	TotalLines                                      int      `json:"total_lines"`
	NextOffset                                      int      `json:"next_offset"`
	TruncatedLines                                  bool     `json:"truncated_lines"`
	IsBinary                                        bool     `json:"is_binary"`
	SimilarFiles                                    []string `json:"similar_files"`
	BytesWritten                                    int      `json:"bytes_written"`
	DirsCreated                                     bool     `json:"dirs_created"`
	TotalCount                                      int      `json:"total_count"`
	Files                                           []string
	Counts                                          map[string]int
	Matches                                         []struct {
		Path, Content string
		Line          int
	}
}

type project struct {
	*sdktest.Host
	t testing.TB
}

func start(t testing.TB) project { return project{sdktest.Start(t), t} }

func (p project) path(name string) string { return filepath.Join(p.Context.Dir, name) }

func (p project) must(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

func (p project) put(name, content string) {
	p.t.Helper()
	p.must(os.MkdirAll(filepath.Dir(p.path(name)), 0o755))
	p.must(os.WriteFile(p.path(name), []byte(content), 0o644))
}

func (p project) get(name string) string {
	p.t.Helper()
	data, err := os.ReadFile(p.path(name))
	p.must(err)
	return string(data)
}

func (p project) holds(name, want string) {
	p.t.Helper()
	if got := p.get(name); got != want {
		p.t.Errorf("%s holds %q, want %q", name, got, want)
	}
}

func (p project) call(tool string, a args, wantFailed bool) (r reply) {
	p.t.Helper()
	result := p.Call(tool, a)
	if result.Failed != wantFailed || len(result.Json) > 60_000 {
		p.t.Fatalf("%s %.200v: failed=%v, %d bytes: %.500s", tool, a, result.Failed, len(result.Json), result.Json)
	}
	p.Decode(result, &r)
	return r
}

func (p project) ok(tool string, a args) reply {
	p.t.Helper()
	return p.call(tool, a, false)
}

func (p project) refused(tool string, a args, why string) reply {
	p.t.Helper()
	r := p.call(tool, a, true)
	if !strings.Contains(r.Error, why) {
		p.t.Errorf("%s %.200v: error %q lacks %q", tool, a, r.Error, why)
	}
	return r
}

func edit(path, from, to string) args {
	return args{"path": path, "old_string": from, "new_string": to}
}

func TestResultShapes(t *testing.T) {
	p := start(t)
	for _, step := range []struct {
		tool string
		args args
		want string
	}{
		{"write_file", args{"path": "a b/é.txt", "content": "one\ntwo\n"}, `{"bytes_written":8,"dirs_created":true}`},
		{"patch", args{"path": "a b/é.txt", "old_string": "two", "new_string": "2", "mode": "replace"},
			`{"success":true,"diff":"--- a/a b/é.txt\n+++ b/a b/é.txt\n@@ -1,2 +1,2 @@\n one\n-two\n+2\n","files_modified":["a b/é.txt"]}`},
		{"read_file", args{"path": "a b/é.txt"},
			`{"content":"1|one\n2|2","total_lines":2,"file_size":6,"truncated":false,"is_binary":false,"is_image":false}`},
		{"search_files", args{"pattern": "o.e"}, `{"total_count":1,"matches":[{"path":"a b/é.txt","line":1,"content":"one"}]}`},
		{"search_files", args{"pattern": ".", "output_mode": "count"}, `{"total_count":2,"counts":{"a b/é.txt":2}}`},
		{"search_files", args{"pattern": "*.txt", "target": "files"}, `{"total_count":1,"files":["a b/é.txt"]}`},
	} {
		if got := p.Call(step.tool, step.args).Json; got != step.want {
			t.Errorf("%s:\n got %s\nwant %s", step.tool, got, step.want)
		}
	}
}
