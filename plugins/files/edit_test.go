package files_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/sidecar/sidecar/sdk/launch"
	"github.com/sidecar/sidecar/sdk/pluginpb"
)

func TestPatchKeepsWhatItDoesNotChange(t *testing.T) {
	p := start(t)
	for name, c := range map[string]struct{ file, from, to, want string }{
		"crlf":          {"a\r\nb\r\nc\r\n", "a\nb", "a\nx\nb", "a\r\nx\r\nb\r\nc\r\n"},
		"crlf given":    {"a\r\nb\r\n", "a\r\nb", "x\r\ny", "x\r\ny\r\n"},
		"crlf for lf":   {"a\nb\n", "a\r\nb", "x\r\ny", "x\ny\n"},
		"split a line":  {"a\nb\r\nc\n", "b", "b1\nb2", "a\nb1\r\nb2\r\nc\n"},
		"mixed":         {"a\r\nb\nc\r\nd\n", "a\nb\nc\nd\n", "a\nB\nc\nd\n", "a\r\nB\nc\r\nd\n"},
		"mixed removal": {"a\r\nb\nc\r\nd\n", "a\nb\nc\nd", "b\nc\nd", "b\nc\r\nd\n"},
		"no last end":   {"a\r\nb", "b", "b\nc", "a\r\nb\r\nc"},
		"join lines":    {"a\r\nb\r\n", "\nb", "b", "ab\r\n"},
		"lone cr":       {"a\rb\n", "b", "c", "a\rc\n"},
		"bom":           {"\xef\xbb\xbfa\n", "a", "é", "\xef\xbb\xbfé\n"},
		"utf-16le":      {"\xff\xfea\x00\r\x00\n\x00", "a\n", "é\n😀", "\xff\xfe\xe9\x00\r\x00\n\x00\x3d\xd8\x00\xde"},
		"utf-16be":      {"\xfe\xff\x00a\x00b", "b", "c", "\xfe\xff\x00a\x00c"},
		"latin-1":       {"caf\xe9 = 1\n", "1", "2", "caf\xe9 = 2\n"},
		"stray byte":    {"\xff é é\n", "é é", "ü", "\xff ü\n"},
		"everything":    {"a\n", "a\n", "", ""},
	} {
		p.put(name, c.file)
		p.ok("patch", edit(name, c.from, c.to))
		p.holds(name, c.want)
	}
}

func TestRandomPatchesAgreeWithPlainReplacement(t *testing.T) {
	p := start(t)
	random := rand.New(rand.NewPCG(1, 2))
	text := func(most int) (s string) {
		for range 1 + random.IntN(most) {
			s += []string{"a", "b", "é", "\n", "\n"}[random.IntN(5)]
		}
		return s
	}
	for i := range 300 {
		file, from, to := text(40)+"\n", text(3), text(5)
		if from == to || !strings.Contains(file, from) {
			continue
		}
		name, end := fmt.Sprint(i), []string{"\n", "\r\n"}[i%2]
		p.put(name, strings.ReplaceAll(file, "\n", end))
		p.ok("patch", args{"path": name, "old_string": from, "new_string": to, "replace_all": true})
		p.holds(name, strings.ReplaceAll(strings.ReplaceAll(file, from, to), "\n", end))
	}
}

func TestRefusedPatchSaysWhyAndChangesNothing(t *testing.T) {
	p := start(t)
	const code = "package a\n\nfunc one() {\n\treturn\n}\n\nfunc two(n int) {\n\tprintln(n)\n\treturn\n}\n"
	for i, c := range []struct{ file, from, to, why string }{
		{code, "func two(m int) {\n    println(m)", "x", "7|func two(n int) {\n8|\tprintln(n)"},
		{code, "zzz qqq", "x", "nor is anything like it"},
		{code, "return", "x", "at lines 4, 9;"},
		{"aaa", "aa", "x", "2 times"},
		{code, "", "x", "old_string is empty"},
		{code, "one", "one", "the same"},
		{"a\x00b", "a", "x", "binary"},
		{"caf\xe9 a1", "a1", "é", "not UTF-8"},
		{"\xff\xfea\x00\x00\xd8", "a", "b", "malformed UTF-16"},
	} {
		name := fmt.Sprint(i)
		p.put(name, c.file)
		p.refused("patch", edit(name, c.from, c.to), c.why)
		p.holds(name, c.file)
	}
	p.refused("patch", edit("missing", "a", "b"), "does not exist")
	p.refused("patch", args{"path": "0", "old_string": "one", "new_string": "x", "mode": "patch"}, "only mode")
	p.put("grows", strings.Repeat("a", 50_000))
	p.refused("patch", args{"path": "grows", "old_string": "a", "new_string": strings.Repeat("b", 1000), "replace_all": true}, "32 MiB")
}

func TestWriteKeepsBOMAndLineEnds(t *testing.T) {
	p := start(t)
	p.put("windows", "\xef\xbb\xbfa\r\n")
	p.ok("write_file", args{"path": "windows", "content": "b\nc\n"})
	p.holds("windows", "\xef\xbb\xbfb\r\nc\r\n")
	p.put("wide", "\xff\xfea\x00")
	p.ok("write_file", args{"path": "wide", "content": "b"})
	p.holds("wide", "\xff\xfeb\x00")
	p.put("latin", "caf\xe9")
	p.refused("write_file", args{"path": "latin", "content": "caf\uFFFD!"}, "use patch")
	p.holds("latin", "caf\xe9")
}

func TestChangedFileIsRefusedByContent(t *testing.T) {
	p := start(t)
	write := args{"path": "f", "content": "mine\n"}
	tail := strings.Repeat("x\n", 100_000)
	p.put("f", tail+"old")
	p.ok("read_file", args{"path": "f", "limit": 1})
	before, err := os.Stat(p.path("f"))
	p.must(err)
	p.put("f", tail+"new")
	p.must(os.Chtimes(p.path("f"), before.ModTime(), before.ModTime()))
	p.refused("write_file", write, "changed since")
	p.refused("patch", edit("f", "new", "x"), "changed since")
	p.holds("f", tail+"new")

	p.ok("read_file", args{"path": "f", "limit": 1})
	p.put("f", tail+"new") // saved again, unchanged
	p.ok("write_file", write)
	p.ok("patch", edit("f", "mine", "ours"))

	p.Context.SessionId = "other"
	p.ok("write_file", write)
	p.Context.SessionId = "session"
	p.refused("write_file", write, "changed since")
	_, err = p.EndSession(t.Context(), &pluginpb.SessionRef{SessionId: "session"})
	p.must(err)
	p.ok("write_file", write)
}

func TestConcurrentPatchesLoseNothing(t *testing.T) {
	p := start(t)
	p.put("f", "end")
	var group sync.WaitGroup
	for i := range 16 {
		call := p.Request("patch", edit("f", "end", "+end"))
		call.SessionId = fmt.Sprint(i)
		group.Go(func() {
			if result, err := p.Run(t.Context(), call, launch.Handler{}); err != nil || result.Failed {
				t.Error(result, err)
			}
		})
	}
	group.Wait()
	p.holds("f", strings.Repeat("+", 16)+"end")
}

func TestPreviewShowsTheDiffAndWritesNothing(t *testing.T) {
	p := start(t)
	preview := func(tool string, a args) string {
		diff, err := p.Preview(t.Context(), p.Request(tool, a))
		p.must(err)
		return diff.Unified
	}
	if got := preview("write_file", args{"path": "d/new", "content": "a\n"}); got != "--- /dev/null\n+++ b/d/new\n@@ -0,0 +1 @@\n+a\n" {
		t.Errorf("new file: %q", got)
	}
	if _, err := os.Stat(p.path("d")); err == nil {
		t.Error("the preview made a folder")
	}
	if got := preview("write_file", args{"path": "big", "content": strings.Repeat("line\n", 100_000)}); len(got) > 60_000 || !strings.Contains(got, "[diff truncated") {
		t.Errorf("a large diff has %d bytes", len(got))
	}
	file := strings.Repeat("old\n"+strings.Repeat("kept\n", 10), 200)
	p.put("f", file)
	all := args{"path": "f", "old_string": "old", "new_string": "new", "replace_all": true}
	got := preview("patch", all)
	p.holds("f", file)
	if strings.Count(got, "-old\n+new\n") != 200 || strings.Contains(got, "-kept") || got != p.ok("patch", all).Diff {
		t.Errorf("many replacements: %.300s", got)
	}
}
