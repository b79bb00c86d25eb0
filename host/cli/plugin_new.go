package cli

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
)

//go:embed plugin_new/*.tmpl
var scaffoldTemplates embed.FS

const (
	sdkModule = "github.com/sidecar/sidecar"
	sdkCopy   = "third_party/sidecar"
)

type pluginNew struct {
	Name string `arg:"" help:"The plugin's name, and the folder to make."`
}

func (c pluginNew) Run(p *Program) error {
	if !regexp.MustCompile(`^[a-z][a-z0-9_-]{0,39}$`).MatchString(c.Name) {
		return exitError{exitUsage, fmt.Errorf("%q cannot name a plugin: use up to 40 lower-case letters, digits, - and _, starting with a letter", c.Name)}
	}
	files, err := scaffold(c.Name, p.SDK)
	if err != nil {
		return err
	}
	if err := os.Mkdir(c.Name, 0o755); errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s already exists here; choose another name or folder", c.Name)
	} else if err != nil {
		return err
	}
	for name, content := range files {
		target := filepath.Join(c.Name, filepath.FromSlash(name))
		if err := errors.Join(os.MkdirAll(filepath.Dir(target), 0o755), os.WriteFile(target, []byte(content), 0o644)); err != nil {
			return errors.Join(err, os.RemoveAll(c.Name))
		}
	}
	_, err = fmt.Printf(`Wrote %[1]s/main.go, its test and a copy of the SDK. Next:

  cd %[1]s
  go test .
  go build -o %[1]s .
  sidecar plugin add %[1]s ./%[1]s
`, c.Name)
	return err
}

// scaffold returns the files of a new plugin, by their paths in its folder.
func scaffold(name string, sdk fs.FS) (map[string]string, error) {
	files := map[string]string{}
	err := eachFile(sdk, func(file, content string) {
		if !strings.HasSuffix(file, "_test.go") {
			files[path.Join(sdkCopy, file)] = content
		}
	})
	if err != nil {
		return nil, err
	}
	// The SDK's own requirements and sums make the module complete without a look-up.
	_, requirements, _ := strings.Cut(files[sdkCopy+"/go.mod"], "\n")
	files["go.mod"] = fmt.Sprintf("module sidecar-plugin/%s\n%s\nrequire %[3]s v0.0.0\n\nreplace %[3]s => ./%s\n", name, requirements, sdkModule, sdkCopy)
	files["go.sum"] = files[sdkCopy+"/go.sum"]
	files[".gitignore"] = "/" + name + "\n"

	names := strings.NewReplacer("PLUGIN", name, "TOOL", strings.ReplaceAll(name, "-", "_")+"_greet")
	return files, eachFile(scaffoldTemplates, func(file, content string) {
		files[strings.TrimSuffix(path.Base(file), ".tmpl")] = names.Replace(content)
	})
}

func eachFile(tree fs.FS, use func(file, content string)) error {
	return fs.WalkDir(tree, ".", func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(tree, file)
		use(file, string(content))
		return err
	})
}
