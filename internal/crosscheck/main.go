// Crosscheck type-checks the product for other platforms: go run ./internal/crosscheck darwin/arm64 windows/amd64
//
// go vet would first compile every dependency for each of them, which takes minutes. This reads only their declarations.
package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

func main() {
	for _, platform := range os.Args[1:] {
		if err := check(platform); err != nil {
			fmt.Fprintf(os.Stderr, "%s: %v\n", platform, err)
			os.Exit(1)
		}
	}
}

// listed is a package as `go list` describes it.
type listed struct {
	ImportPath, Dir string
	GoFiles         []string
	ImportMap       map[string]string
	Module          struct{ Main bool }

	checked map[string]*types.Package
}

func (p listed) Import(path string) (*types.Package, error) {
	if vendored, ok := p.ImportMap[path]; ok {
		path = vendored
	}
	return p.checked[path], nil
}

func check(platform string) error {
	system, processor, _ := strings.Cut(platform, "/")
	list := exec.Command("go", "list", "-deps", "-json=ImportPath,Dir,GoFiles,ImportMap,Module", ".", "./sdk/...")
	list.Env, list.Stderr = append(os.Environ(), "GOOS="+system, "GOARCH="+processor, "CGO_ENABLED=0", "GOFLAGS=-buildvcs=false"), os.Stderr
	output, err := list.Output()
	if err != nil {
		return err
	}
	positions, checked := token.NewFileSet(), map[string]*types.Package{"unsafe": types.Unsafe}
	var faults []error
	for packages := json.NewDecoder(bytes.NewReader(output)); packages.More() && faults == nil; { // dependencies come first
		p := listed{checked: checked}
		if err := packages.Decode(&p); err != nil {
			return err
		} else if checked[p.ImportPath] != nil {
			continue
		}
		files := make([]*ast.File, len(p.GoFiles))
		for i, name := range p.GoFiles {
			if files[i], err = parser.ParseFile(positions, filepath.Join(p.Dir, name), nil, parser.SkipObjectResolution); err != nil {
				return err
			}
		}
		config := types.Config{
			Importer: p, IgnoreFuncBodies: !p.Module.Main, Sizes: types.SizesFor("gc", processor),
			Error: func(err error) { faults = append(faults, err) },
		}
		checked[p.ImportPath], _ = config.Check(p.ImportPath, positions, files, nil) // Error has them all
	}
	return errors.Join(faults...)
}
