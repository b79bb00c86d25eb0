package main

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// smallProject links one module everywhere, and one without a licence on Windows.
func smallProject(t *testing.T) string {
	files := fstest.MapFS{}
	for name, text := range map[string]string{
		"go.mod":                      "module small\ngo 1.26\nrequire (\na.test/lib v1.0.0\na.test/bare v1.0.0\n)\nreplace a.test/lib => ./lib\nreplace a.test/bare => ./bare\n",
		"main.go":                     "package main\nimport _ \"a.test/lib/used\"\nimport _ \"embed\"\n//go:embed page.js\nvar page string\nvar version = \"1.2.3\"\nfunc main() { println(version) }\n",
		"main_windows.go":             "package main\nimport _ \"a.test/bare\"\n",
		"page.js":                     "// ../../node_modules/@a/pad/index.js\n",
		"node_modules/@a/pad/license": "terms of pad",
		"docs/install.md":             "how to",
		"lib/go.mod":                  "module a.test/lib\n",
		"lib/LICENSE.txt":             "terms of lib",
		"lib/NOTICE":                  "notice of lib",
		"lib/used/used.go":            "package used\n",
		"lib/used/COPYING":            "terms of used",
		"lib/unused/LICENSE":          "terms of unused",
		"bare/go.mod":                 "module a.test/bare\n",
		"bare/license.go":             "package bare\n",
	} {
		files[name] = &fstest.MapFile{Data: []byte(text)}
	}
	root := t.TempDir()
	must(t, os.CopyFS(root, files))
	return root
}

func TestAnArchiveIsReproducibleAndCarriesItsNotices(t *testing.T) {
	t.Parallel()
	var outputs []string
	for range 2 {
		root := smallProject(t)
		must(t, release(root, []string{runtime.GOOS + "/" + runtime.GOARCH}))
		unpack := exec.Command("sh", "-ec", "cat SHA256SUMS; sha256sum -c SHA256SUMS; tar xzf *.tar.gz; cd sidecar-1.2.3-*/; ./sidecar; cat docs/* THIRD*")
		unpack.Dir = filepath.Join(root, "dist")
		output, err := unpack.CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %s", err, output)
		}
		outputs = append(outputs, string(output))
	}
	if outputs[0] != outputs[1] {
		t.Errorf("two folders gave different archives:\n%.100s\n%.100s", outputs[0], outputs[1])
	}
	for part, wanted := range map[string]bool{
		"\n1.2.3\nhow to": true, "The Go Authors": true, "a.test/lib v1.0.0: LICENSE.txt\n\nterms of lib": true, "notice of lib": true,
		"terms of used": true, "terms of pad": true, "terms of unused": false, "a.test/bare": false,
	} {
		if strings.Contains(outputs[0], part) != wanted {
			t.Errorf("%q: present should be %v", part, wanted)
		}
	}
}

func TestWhatCannotBeShippedIsRefused(t *testing.T) {
	t.Parallel()
	for platform, want := range map[string]string{"windows/amd64": "a.test/bare v1.0.0 has no licence file", "plan9/386": "is not one of"} {
		if err := release(smallProject(t), []string{platform}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", platform, err, want)
		}
	}
}

func TestEveryModuleThatSidecarLinksHasALicence(t *testing.T) {
	t.Parallel()
	notices, err := target{"../..", runtime.GOOS, runtime.GOARCH}.notices()
	must(t, err)
	if !bytes.Contains(notices, []byte("github.com/hashicorp/go-plugin")) || bytes.Contains(notices, []byte("pgregory.net/rapid")) {
		t.Error("the notices should name what is linked, and not what only tests use")
	}
}

func TestAZipHoldsItsFiles(t *testing.T) {
	packed, err := packZip("top", time.Unix(1e9, 0).UTC(), []file{{"sidecar.exe", 0o755, []byte("program")}})
	must(t, err)
	archive, err := zip.NewReader(bytes.NewReader(packed), int64(len(packed)))
	must(t, err)
	if data, err := fs.ReadFile(archive, "top/sidecar.exe"); string(data) != "program" || archive.File[0].Modified.Unix() != 1e9 {
		t.Errorf("got %q of %v, %v", data, archive.File[0].Modified, err)
	}
}
