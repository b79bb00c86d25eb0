package files_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sidecar/sidecar/sdk/launch"
)

func (p project) finds(a args, want ...string) {
	p.t.Helper()
	a["output_mode"] = "files_only"
	if got := p.ok("search_files", a).Files; !slices.Equal(got, want) {
		p.t.Errorf("%v:\n got %q\nwant %q", a, got, want)
	}
}

func TestSearchIgnoresWhatGitIgnores(t *testing.T) {
	p := start(t)
	git := func(arguments ...string) string {
		cmd := exec.Command("git", arguments...)
		cmd.Dir, cmd.Env = p.Context.Dir, []string{"HOME=" + t.TempDir(), "GIT_CONFIG_NOSYSTEM=1"}
		out, err := cmd.Output()
		p.must(err)
		return string(out)
	}
	if _, err := exec.LookPath("git"); err != nil && os.Getenv("CI") == "" {
		t.Skip("git is not installed")
	}
	git("init", "-q")
	p.put(".git/info/exclude", "private\n")
	p.put(".gitignore", "\xef\xbb\xbf*.log\r\n# note\n!keep.log\n/top\nbuild/\ngen/**\n!gen/kept\n**/deep/*.o\n{a,b}\n\\#hash\ntrail  \n[!x]y\na/**/z\nall/*\n")
	p.put("sub/.gitignore", "!again.log\n/local\n")
	for _, name := range strings.Fields(`a.log keep.log top sub/top build/f sub/build/f lib/build gen/f gen/kept deep/a.o
		sub/deep/a.o sub/deep/er/a.o {a,b} b #hash trail xy zy a/z a/m/n/z sub/again.log sub/x.log sub/local local
		sub/in/local private sub/private all/x/y .hidden`) {
		p.put(name, "x")
	}
	for _, folder := range []string{".", "sub", "sub/deep", "gen"} {
		want := strings.Fields(git("ls-files", "--others", "--exclude-standard", folder))
		p.finds(args{"pattern": "*", "target": "files", "path": folder}, want...)
	}
	p.finds(args{"pattern": "x", "path": "build"}, "build/f")
}

func TestSearchSkipsBinariesAndCredentials(t *testing.T) {
	p := start(t)
	for _, name := range []string{"plain", ".env", "home/key", "home/scratch/output"} {
		p.put(name, "token")
	}
	p.put("binary", "token\x00")
	p.put("wide", "\xff\xfet\x00o\x00k\x00")
	p.Context.Credentials, p.Context.ScratchDir = []string{p.path(".env"), p.path("home")}, p.path("home/scratch")
	p.finds(args{"pattern": "tok"}, "plain", "wide")
	p.finds(args{"pattern": "*", "target": "files"}, "binary", "plain", "wide")
	p.finds(args{"pattern": "tok", "path": "home/scratch"}, "home/scratch/output")
	p.refused("search_files", args{"pattern": "tok", "path": "home/key"}, "credentials")
}

func TestSearchByGlob(t *testing.T) {
	p := start(t)
	for _, name := range []string{"a.go", "a.ts", "src/b.go", "src/x/config.js"} {
		p.put(name, "x")
	}
	p.finds(args{"target": "files", "pattern": "*.go"}, "a.go", "src/b.go")
	p.finds(args{"target": "files", "pattern": "./*.go"}, "a.go")
	p.finds(args{"target": "files", "pattern": "src/**/*.{go,js}"}, "src/b.go", "src/x/config.js")
	p.finds(args{"target": "files", "pattern": "conf"}, "src/x/config.js")
	p.finds(args{"pattern": "x", "file_glob": "!*.go"}, "a.ts", "src/x/config.js")
	p.finds(args{"pattern": "x", "path": "a.go", "file_glob": "*.go"}, "a.go")
	p.refused("search_files", args{"pattern": "*.go"}, "regular expression")
	p.refused("search_files", args{"pattern": "x", "file_glob": "[a"}, "not a glob")
	p.refused("search_files", args{"pattern": "x", "file_glob": strings.Repeat("{*,*}", 40) + "z"}, "groups")
	p.refused("search_files", args{"pattern": "x", "path": "srcs"}, `"src"`)
}

func TestSearchAgreesWithTheRegexpPackage(t *testing.T) {
	p := start(t)
	lines := []string{"Foo bar", "FOO", "foobar", "ÉTÉ", "été", "\u212Aelvin", "ba", "", "caf\xe9", "x1y", "TODO: a"}
	p.put("f", strings.Join(lines, "\r\n"))
	for _, pattern := range []string{
		"foo", "(?i)foo", "(?i)été", "(?i)kelvin", "(?i:foo) bar", "TODO|(?i:BAR)", "bar$", "^$", "(foo)?ba", "(foo)*ba", `x\d+y|^.a$`, "caf\uFFFD", "[Ff]oo", "o{2}",
	} {
		var got, want []int
		for i, line := range lines {
			if regexp.MustCompile(pattern).MatchString(line) {
				want = append(want, i+1)
			}
		}
		for _, m := range p.ok("search_files", args{"pattern": pattern}).Matches {
			got = append(got, m.Line)
		}
		if len(want) == 0 || !slices.Equal(got, want) {
			t.Errorf("%s: lines %v, want %v", pattern, got, want)
		}
	}
}

func TestSearchShowsContextAndTheMatchInALongLine(t *testing.T) {
	p := start(t)
	p.put("f", "1\n2\nhit\n4\nhit\n6\n7\n8\n"+strings.Repeat("é", 100_000)+"hit"+strings.Repeat("é", 1000))
	var lines []int
	matches := p.ok("search_files", args{"pattern": "hit", "context": 1}).Matches
	for _, m := range matches {
		lines = append(lines, m.Line)
	}
	if !slices.Equal(lines, []int{2, 3, 4, 5, 6, 8, 9}) || !strings.Contains(matches[6].Content, "éhité") {
		t.Errorf("got %v", matches)
	}
}

func TestSearchPagesCoverEveryMatchOnce(t *testing.T) {
	p := start(t)
	var want []string
	for i := range 60 {
		name := fmt.Sprintf("%02d/f", i)
		p.put(name, strings.Repeat(strings.Repeat(`"`, 400)+"\n", 3))
		want = append(want, name+":1", name+":2", name+":3")
	}
	for _, limit := range []int{7, 1000} {
		var got []string
		for more := true; more; {
			r := p.ok("search_files", args{"pattern": `"`, "offset": len(got), "limit": limit})
			for _, m := range r.Matches {
				got = append(got, fmt.Sprint(m.Path, ":", m.Line))
			}
			if more = r.Truncated; more && !strings.Contains(r.Hint, fmt.Sprint("offset=", len(got))) {
				t.Fatalf("after %d matches the hint is %q", len(got), r.Hint)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("limit %d: %v", limit, got)
		}
	}
}

func TestSearchCanBeInterrupted(t *testing.T) {
	p := start(t)
	p.put("f", strings.Repeat("x", 10_000))
	p.must(os.Truncate(p.path("f"), 1<<40)) // sparse; minutes to read
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	call := p.Request("search_files", args{"pattern": "absent"})
	time.AfterFunc(100*time.Millisecond, cancel)
	if result, err := p.Run(ctx, call, launch.Handler{}); err != nil || !result.Interrupted {
		t.Error(result, err)
	}
}

func BenchmarkSearchGoSource(b *testing.B) {
	p := start(b)
	out, err := exec.Command("go", "env", "GOROOT").Output()
	p.must(err)
	root, err := filepath.EvalSymlinks(filepath.Join(strings.TrimSpace(string(out)), "src"))
	p.must(err)
	for name, a := range map[string]args{
		"regexp": {"pattern": `func \w+Zzyzx\(`},
		"folded": {"pattern": "(?i)zzyzx"},
		"names":  {"pattern": "*.zzyzx", "target": "files"},
	} {
		a["path"] = root
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				p.ok("search_files", a)
			}
		})
	}
}
