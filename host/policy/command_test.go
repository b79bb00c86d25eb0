package policy

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// dev is a machine that does not exist, so no verdict depends on this one.
var dev = Scope{Project: "/home/dev/project", Dir: "/home/dev/project", Home: "/home/dev", HostHome: "/home/dev/.sidecar", Remote: true}

func decide(script string, s Scope, r Rules) Judgement {
	return Judge("terminal", Command(script, s), s, r)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func labelled(t testing.TB, v Verdict) (scripts []string) {
	data, err := os.ReadFile("testdata/" + v.String() + ".txt")
	must(t, err)
	for line := range strings.Lines(strings.ReplaceAll(string(data), "\r", "")) {
		if rest, continued := strings.CutPrefix(line, "\t"); continued {
			scripts[len(scripts)-1] += rest
		} else if !strings.HasPrefix(line, "##") {
			scripts = append(scripts, line)
		}
	}
	return scripts
}

// onDisk returns a scope whose project and home are real, empty folders.
func onDisk(t testing.TB) Scope {
	home, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	project := filepath.Join(home, "my project")
	must(t, os.MkdirAll(filepath.Join(project, "nested"), 0o700))
	return Scope{Project: project, Dir: project, Home: home, HostHome: filepath.Join(home, ".sidecar")}
}

func TestLabelledCommands(t *testing.T) {
	for _, want := range []Verdict{Allow, Ask, Block} {
		for _, script := range labelled(t, want) {
			if j := decide(script, dev, Rules{}); j.Verdict != want {
				t.Errorf("%q: got %v, want %v: %+v", script, j.Verdict, want, j.Flagged)
			}
		}
	}
}

func TestTheNextScopeFollowsCdAndExports(t *testing.T) {
	s := onDisk(t)
	next := Command("rm -rf absent; cd nested; export A=b; C=d", s).After
	if next.Dir != filepath.Join(s.Project, "nested") || len(next.Env) != 1 || next.Env["A"] != "b" {
		t.Fatalf("got %+v", next)
	}
	flagged := decide("cd nested; rm -rf x", s, Rules{}).Flagged
	if len(flagged) != 1 || flagged[0].Describe(s) != "Deletes nested/x and everything in it." {
		t.Errorf("got %+v", flagged)
	}
}

func TestAChangedLinkChangesTheMeaning(t *testing.T) {
	s := onDisk(t)
	before := Command("echo x > note", s)
	must(t, os.WriteFile(filepath.Join(s.Project, "note"), nil, 0o600))
	if !before.Same(Command("echo x > note", s)) {
		t.Error("creating the target changed the analysis")
	}
	must(t, os.Remove(filepath.Join(s.Project, "note")))
	must(t, os.Symlink("../.bashrc", filepath.Join(s.Project, "note")))
	if before.Same(Command("echo x > note", s)) {
		t.Error("a dangling link went unnoticed")
	}
	if e := Path("write_file", Write, "note", s).Effects[0]; e.Reason != ReasonStartupFile || e.Target != filepath.Join(s.Home, ".bashrc") {
		t.Errorf("got %+v", e)
	}
	if j := decide("rm note", s, Rules{}); j.Verdict != Allow {
		t.Errorf("removing the link itself: %+v", j)
	}
}

func TestAProgramFoundInTheProjectIsProjectCode(t *testing.T) {
	s := onDisk(t)
	s.Env = map[string]string{"PATH": filepath.Join(s.Project, "nested")}
	before := Command("ls", s)
	must(t, os.WriteFile(filepath.Join(s.Project, "nested", "ls"), nil, 0o700))
	if now := Command("ls", s); !before.ReadOnly() || now.ReadOnly() || now.Same(before) {
		t.Errorf("before %+v, now %+v", before, now)
	}
}

func TestFileTools(t *testing.T) {
	for _, c := range []struct {
		kind Kind
		path string
		want Reason
	}{
		{Read, "/etc/hosts", ""}, {Read, "~", ""}, {Read, "~/.ssh", ReasonCredentials}, {Write, "a/b.go", ""},
		{Write, "/tmp/x", ""}, {Write, "../x", ReasonWriteOutside}, {Write, ".git/config", ReasonGitSettings},
		{Write, "~/.sidecar/sidecar.toml", ReasonCredentials}, {Write, "/dev/sda", ReasonOverwriteDisk},
	} {
		if got := Path("tool", c.kind, c.path, dev).Effects[0].Reason; got != c.want {
			t.Errorf("%s %s: got %q, want %q", c.kind, c.path, got, c.want)
		}
	}
	if got := Credentials(dev); !slices.Contains(got, dev.HostHome) || !slices.Contains(got, "/home/dev/.ssh") {
		t.Errorf("credentials: %v", got)
	}
}

func TestCommandsBeyondTheLimitsAsk(t *testing.T) {
	for name, script := range map[string]string{
		"size":      "echo " + strings.Repeat("a", maxScriptBytes),
		"parser":    strings.Repeat("( ", 100_000),
		"depth":     strings.Repeat("echo $(", 100) + strings.Repeat(")", 100),
		"wrappers":  strings.Repeat("nice ", 1000) + "ls",
		"chain":     strings.Repeat("ls&&", 50_000) + "ls",
		"braces":    "echo " + strings.Repeat("{a,b}", 40),
		"doubling":  "a=x;" + strings.Repeat("a=$a$a;", 60),
		"loops":     strings.Repeat("for a in 1 2 3 4;do ", 20) + "ls" + strings.Repeat(";done", 20),
		"arguments": "cat" + strings.Repeat(" a", 100_000),
	} {
		j := decide(script, dev, Rules{Allow: []Rule{{Tool: "terminal"}}})
		if j.Verdict != Ask || j.Flagged[0].Reason != ReasonTooComplex {
			t.Errorf("%s: got %v", name, j.Verdict)
		}
	}
}

func TestNoNameIsDescribedTwice(t *testing.T) {
	once := func(seen map[string]bool, names string) {
		for name := range strings.FieldsSeq(names) {
			if seen[name] {
				t.Errorf("%q is described twice", name)
			}
			seen[name] = true
		}
	}
	var check func(behaviour)
	check = func(b behaviour) {
		switch b := b.(type) {
		case nil:
			t.Error("a behaviour is missing")
		case program:
			check(b.does)
		case when:
			check(both{b.then, b.otherwise})
		case both:
			for _, each := range b {
				check(each)
			}
		case verbs:
			seen := map[string]bool{}
			for names, each := range b {
				once(seen, names)
				check(each)
			}
		}
	}
	seen := map[string]bool{}
	for _, f := range append(families(), shellBuiltins()) {
		for names, b := range f {
			once(seen, names)
			check(b)
		}
	}
}

func TestEveryProgramSurvivesOddArguments(t *testing.T) {
	for _, f := range append(families(), shellBuiltins()) {
		for names := range f {
			for name := range strings.FieldsSeq(names) {
				for _, args := range []string{"", "''", "-", "--", "-- a", "$x", "-c", "-m", "-e", "a -c", "-exec", "run", "a b c"} {
					checkJudgement(t, name+" "+args)
				}
			}
		}
	}
}

func checkJudgement(t *testing.T, script string) {
	a := Command(script, dev)
	j := Judge("terminal", a, dev, Rules{Deny: []Rule{{Command: "git push"}, {Target: "secret"}}})
	if len(a.Effects) == 0 || (j.Verdict == Allow) != (len(j.Flagged) == 0) || !a.Same(Command(script, dev)) {
		t.Errorf("%q: %+v", script, j)
	}
	for _, e := range a.Effects {
		if hasHole(e.Describe(dev)) {
			t.Errorf("%q: NUL in %q", script, e.Describe(dev))
		}
	}
}

func FuzzCommand(f *testing.F) {
	for _, script := range slices.Concat(labelled(f, Allow), labelled(f, Ask), labelled(f, Block)) {
		f.Add(script)
	}
	f.Fuzz(checkJudgement)
}

func BenchmarkVerdict(b *testing.B) {
	scripts := slices.Concat(labelled(b, Allow), labelled(b, Ask), labelled(b, Block))
	s := onDisk(b)
	s.Env = map[string]string{"PATH": os.Getenv("PATH")}
	for i := 0; b.Loop(); i++ {
		decide(scripts[i%len(scripts)], s, Rules{})
	}
}

func TestACdThatTheDiskSaysWillFailIsFollowed(t *testing.T) {
	s := onDisk(t)
	for script, want := range map[string]Verdict{
		"cd absent; cd ..; touch x":                     Ask,
		"cd nested; cd ..; touch x":                     Allow,
		"mkdir b; cd b; cd ..; touch x":                 Allow,
		"rm -rf out; mkdir out; cd out; cd ..; touch x": Allow,
		"mkdir b; rmdir b; cd b; cd ..; touch x":        Ask,
		"mkdir a/b; cd a/b; cd ..; touch x":             Ask,
		"test -f y && mkdir b; cd b; cd ..; touch x":    Ask,
	} {
		if got := decide(script, s, Rules{}).Verdict; got != want {
			t.Errorf("%s: got %v, want %v", script, got, want)
		}
	}
}
