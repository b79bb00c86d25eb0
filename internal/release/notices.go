package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var (
	licenceName = regexp.MustCompile(`(?i)^([a-z0-9]+-)?(licen[cs]e|copying)\b`)
	noticeName  = regexp.MustCompile(`(?i)^(notice|patents|copyright)\b`)
	// esbuild puts each source file's path above its code.
	bundledPackage = regexp.MustCompile(`(?m)^\s*// \S*node_modules/((?:@[^/]+/)?[^/]+)/`)
)

// component is a third party's work in the program.
type component struct {
	root string
	// folders are the linked packages and those above them. Any may have a licence of its own.
	folders map[string]bool
}

func (t target) notices() ([]byte, error) {
	components, err := t.components()
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	fmt.Fprintf(&out, "sidecar for %s/%s includes the following software, under these terms.\n", t.system, t.arch)
	// The Mozilla Public License asks that recipients are told where the source is.
	out.WriteString("`go mod download MODULE@VERSION` fetches the source of any Go module named here.\n")
	for _, name := range slices.Sorted(maps.Keys(components)) {
		if err := components[name].write(&out, name); err != nil {
			return nil, err
		}
	}
	return out.Bytes(), nil
}

func (t target) components() (map[string]component, error) {
	components := map[string]component{}
	add := func(name, root, folder string) {
		if _, known := components[name]; !known {
			components[name] = component{root, map[string]bool{root: true}}
		}
		for ; len(folder) > len(root); folder = filepath.Dir(folder) {
			components[name].folders[folder] = true
		}
	}
	goVersion, err := t.goTool("env", "GOVERSION")
	if err != nil {
		return nil, err
	}
	listing, err := t.goTool("list", "-deps", "-json=Dir,Root,Module,EmbedFiles", ".")
	if err != nil {
		return nil, err
	}
	for decoder := json.NewDecoder(bytes.NewReader(listing)); decoder.More(); {
		var linked struct {
			Dir, Root  string
			EmbedFiles []string
			Module     *struct {
				Path, Version, Dir string
				Main               bool
			}
		}
		if err := decoder.Decode(&linked); err != nil {
			return nil, err
		}
		switch module := linked.Module; {
		case module == nil:
			add("Go "+strings.TrimPrefix(strings.TrimSpace(string(goVersion)), "go"), linked.Root, linked.Dir)
		case !module.Main:
			add(module.Path+" "+module.Version, module.Dir, linked.Dir)
		default:
			for _, name := range linked.EmbedFiles {
				data, err := os.ReadFile(filepath.Join(linked.Dir, name))
				if err != nil {
					return nil, err
				}
				for _, match := range bundledPackage.FindAllSubmatch(data, -1) {
					root := filepath.Join(module.Dir, "node_modules", string(match[1]))
					add(string(match[1])+" (npm)", root, root)
				}
			}
		}
	}
	return components, nil
}

func (c component) write(out *bytes.Buffer, name string) error {
	licensed := false
	for _, folder := range slices.Sorted(maps.Keys(c.folders)) {
		entries, err := os.ReadDir(folder)
		if err != nil {
			return fmt.Errorf("the licence of %s: %w", name, err)
		}
		for _, entry := range entries {
			isLicence := licenceName.MatchString(entry.Name())
			if entry.IsDir() || filepath.Ext(entry.Name()) == ".go" || !isLicence && !noticeName.MatchString(entry.Name()) {
				continue
			}
			path := filepath.Join(folder, entry.Name())
			text, err := os.ReadFile(path)
			if err != nil {
				return err
			}
			licensed = licensed || isLicence && folder == c.root
			relative, _ := filepath.Rel(c.root, path)
			fmt.Fprintf(out, "\n======== %s: %s\n\n%s\n", name, filepath.ToSlash(relative), bytes.TrimRight(text, "\r\n"))
		}
	}
	if !licensed {
		return fmt.Errorf("%s has no licence file in %s, so it cannot be shipped", name, c.root)
	}
	return nil
}
