// Release builds the archives and their checksums into dist/. Run it in the
// repository's root: go run ./internal/release [OS/ARCH ...]
package main

import (
	"bytes"
	"crypto/sha256"
	"debug/buildinfo"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

var platforms = []string{"darwin/amd64", "darwin/arm64", "linux/amd64", "linux/arm64", "windows/amd64", "windows/arm64"}

func main() {
	wanted := os.Args[1:]
	if len(wanted) == 0 {
		wanted = platforms
	}
	if err := release(".", wanted); err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

func release(root string, wanted []string) error {
	for _, platform := range wanted {
		if !slices.Contains(platforms, platform) {
			return fmt.Errorf("%q is not one of %s", platform, strings.Join(platforms, ", "))
		}
	}
	source, _ := os.ReadFile(filepath.Join(root, "main.go"))
	version := regexp.MustCompile(`(?m)^var version = "(.+)"`).FindSubmatch(source)
	if version == nil {
		return errors.New("main.go names no version; run this in the repository's root")
	}
	dist := filepath.Join(root, "dist")
	if err := os.MkdirAll(dist, 0o755); err != nil {
		return err
	}
	var sums bytes.Buffer
	for _, platform := range wanted {
		system, arch, _ := strings.Cut(platform, "/")
		name, archive, err := target{root, system, arch}.archive(string(version[1]))
		if err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
		if err := os.WriteFile(filepath.Join(dist, name), archive, 0o644); err != nil {
			return err
		}
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(archive), name)
		fmt.Println(filepath.Join(dist, name))
	}
	return os.WriteFile(filepath.Join(dist, "SHA256SUMS"), sums.Bytes(), 0o644)
}

type target struct{ root, system, arch string }

// goTool overrides the builder's own settings, which would change the bytes.
func (t target) goTool(args ...string) ([]byte, error) {
	cmd := exec.Command("go", args...)
	cmd.Dir, cmd.Stderr = t.root, os.Stderr
	cmd.Env = append(os.Environ(), "GOOS="+t.system, "GOARCH="+t.arch, "CGO_ENABLED=0",
		"GOFLAGS=-mod=readonly", "GOWORK=off", "GOAMD64=v1", "GOARM64=v8.0")
	output, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("go %s: %w", args[0], err)
	}
	return output, nil
}

func (t target) build() ([]byte, error) {
	scratch, err := os.MkdirTemp("", "sidecar-release-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	path := filepath.Join(scratch, "program")
	if _, err := t.goTool("build", "-trimpath", "-ldflags=-s -w", "-o", path, "."); err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

func (t target) archive(version string) (name string, archive []byte, err error) {
	notices, err := t.notices()
	if err != nil {
		return "", nil, err
	}
	manual, err := t.manual()
	if err != nil {
		return "", nil, err
	}
	program, err := t.build()
	if err != nil {
		return "", nil, err
	}
	programName, suffix, pack := "sidecar", ".tar.gz", packTar
	if t.system == "windows" {
		programName, suffix, pack = "sidecar.exe", ".zip", packZip
	}
	files := append([]file{{programName, 0o755, program}, {"THIRD-PARTY-NOTICES.txt", 0o644, notices}}, manual...)
	folder := fmt.Sprintf("sidecar-%s-%s-%s", version, t.system, t.arch)
	archive, err = pack(folder, commitTime(program), files)
	return folder + suffix, archive, err
}

func (t target) manual() (files []file, err error) {
	for _, pattern := range []string{"README.md", "sidecar.toml", "docs/*.md", "docs/images/*.png"} {
		paths, _ := filepath.Glob(filepath.Join(t.root, pattern))
		for _, path := range paths {
			data, err := os.ReadFile(path)
			if err != nil {
				return nil, err
			}
			name, _ := filepath.Rel(t.root, path)
			files = append(files, file{filepath.ToSlash(name), 0o644, data})
		}
	}
	return files, nil
}

// commitTime dates the files. Without a commit it is the earliest that a zip file can hold.
func commitTime(program []byte) time.Time {
	if info, err := buildinfo.Read(bytes.NewReader(program)); err == nil {
		for _, setting := range info.Settings {
			if when, err := time.Parse(time.RFC3339, setting.Value); setting.Key == "vcs.time" && err == nil {
				return when
			}
		}
	}
	return time.Date(1980, 1, 1, 0, 0, 0, 0, time.UTC)
}
