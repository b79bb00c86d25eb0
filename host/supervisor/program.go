package supervisor

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// interpreters run a script that is named among their arguments.
var interpreters = []string{
	"python", "pypy", "py", "uv", "node", "tsx", "deno", "bun", "ruby", "perl", "php", "java", "dotnet", "sh", "bash", "zsh", "pwsh", "env",
}

// findProgram returns name itself if there is no such program.
func findProgram(name string) string {
	if path, err := exec.LookPath(name); err == nil {
		return path
	}
	return name
}

// dir is the folder that an external plugin starts in.
func (p *Plugin) dir() string { return filepath.Join(p.supervisor.options.DataDir, p.Name) }

// within reads a word of a command as the path that it is for a program in dir.
func within(dir, word string) string {
	if filepath.IsAbs(word) {
		return word
	}
	return filepath.Join(dir, word)
}

// Pin returns the file that holds a command's code, and its SHA-256: the
// program or, for an interpreter, the first file among the arguments. The command starts in dir.
func Pin(command []string, dir string) (file, sum string, err error) {
	file = findProgram(command[0])
	if base := strings.TrimSuffix(strings.ToLower(filepath.Base(file)), ".exe"); slices.Contains(interpreters, strings.TrimRight(base, "0123456789.")) {
		script := slices.IndexFunc(command[1:], func(word string) bool {
			info, err := os.Stat(within(dir, word))
			return err == nil && info.Mode().IsRegular()
		})
		if script < 0 {
			return file, "", fmt.Errorf("%s is an interpreter, and its arguments name no file", base)
		}
		file = within(dir, command[1+script])
	}
	opened, err := os.Open(file)
	if err != nil {
		return file, "", err
	}
	defer func() { _ = opened.Close() }()
	hash := sha256.New()
	_, err = io.Copy(hash, opened)
	return file, fmt.Sprintf("%x", hash.Sum(nil)), err
}

// checkProgram says why an external plugin must not be launched.
func (p *Plugin) checkProgram() *fault {
	spec := p.spec
	switch {
	case !ValidName(p.Name):
		return faultf("rename its table in sidecar.toml", "its name must be %s", NameRule)
	case len(spec.Command) == 0:
		return faultf("give it one in sidecar.toml, or correct the name", "it has no command, and no built-in plugin has this name")
	case !filepath.IsAbs(spec.Command[0]) && filepath.Base(spec.Command[0]) != spec.Command[0]:
		return faultf("write the whole path in sidecar.toml", "its program %s is a relative path", spec.Command[0])
	}
	if _, err := exec.LookPath(spec.Command[0]); err != nil {
		return faultf("install it, or correct the command in sidecar.toml, and run `sidecar plugin reload`", "its program cannot be run: %v", err)
	}
	if spec.SHA256 == "" {
		return nil
	}
	file, sum, err := Pin(spec.Command, p.dir())
	if err != nil {
		return faultf("correct the command in sidecar.toml", "its pin cannot be checked: %v", err)
	}
	if !strings.EqualFold(sum, spec.SHA256) {
		return faultf("if you changed it yourself, put the new value in sidecar.toml and run `sidecar plugin reload`",
			"%s has the SHA-256 %s, not the pinned one", file, sum)
	}
	return nil
}
