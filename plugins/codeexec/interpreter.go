package codeexec

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

const windows = runtime.GOOS == "windows"

var errNoPython = errors.New("neither python3 nor python is on PATH, and the project has no .venv; install Python 3.8 or newer")

type interpreter struct {
	path string
	venv string // empty for one from PATH
}

func unavailable(project, searchPath, _ string) string {
	if _, err := findPython(project, project, searchPath); err != nil {
		return err.Error()
	}
	return ""
}

// findPython prefers the nearest virtualenv from dir up to the project. It starts no process.
func findPython(project, dir, searchPath string) (interpreter, error) {
	if below, err := filepath.Rel(project, dir); err != nil || !filepath.IsLocal(below) {
		dir = project
	}
	for ; filepath.IsAbs(dir); dir = filepath.Dir(dir) {
		if python, found := virtualenvIn(dir); found {
			return python, nil
		}
		if len(dir) <= len(project) {
			break
		}
	}
	for _, name := range []string{"python3", "python"} {
		for _, folder := range filepath.SplitList(searchPath) {
			// The python.exe in WindowsApps usually just opens the store.
			if filepath.IsAbs(folder) && filepath.Base(folder) != "WindowsApps" {
				if path := program(folder, name); path != "" {
					return interpreter{path: path}, nil
				}
			}
		}
	}
	return interpreter{}, errNoPython
}

func virtualenvIn(dir string) (python interpreter, found bool) {
	programs := "bin"
	if windows {
		programs = "Scripts"
	}
	for _, name := range []string{".venv", "venv"} {
		venv := filepath.Join(dir, name)
		if path := program(filepath.Join(venv, programs), "python"); path != "" {
			return interpreter{path: path, venv: venv}, true
		}
	}
	return interpreter{}, false
}

// program returns the path of an executable file, or "".
func program(folder, name string) string {
	path := filepath.Join(folder, name)
	if windows {
		path += ".exe"
	}
	if info, err := os.Stat(path); err != nil || info.IsDir() || !windows && info.Mode()&0o111 == 0 {
		return ""
	}
	return path
}

func searchPath(env []string) string {
	for _, entry := range env {
		if path, found := strings.CutPrefix(entry, "PATH="); found {
			return path
		}
	}
	return ""
}

// environment is the session's without its secrets, as if the virtualenv had been activated.
func (python interpreter) environment(session []string, dir string) []string {
	set := []string{"PWD=" + dir, "PYTHONUNBUFFERED=1"}
	dropped := []string{"PWD", "PYTHONUNBUFFERED", "PYTHONINSPECT"}
	if python.venv != "" {
		set = append(set, "VIRTUAL_ENV="+python.venv, "PATH="+filepath.Dir(python.path)+string(os.PathListSeparator)+searchPath(session))
		dropped = append(dropped, "VIRTUAL_ENV", "PATH", "PYTHONHOME")
	}
	return append(slices.DeleteFunc(slices.Clone(session), func(entry string) bool {
		name, value, _ := strings.Cut(entry, "=")
		return slices.Contains(dropped, name) || looksSecret(name, value)
	}), set...)
}

func looksSecret(name, value string) bool {
	if strings.HasPrefix(name, "GIT_CONFIG_KEY_") {
		return false // it names a setting, and git does not start without it
	}
	name = strings.ToUpper(name)
	for _, word := range []string{"KEY", "TOKEN", "SECRET", "PASS", "CREDENTIAL", "COOKIE", "_DSN", "_PWD"} {
		if strings.Contains(name, word) {
			return true
		}
	}
	_, address, _ := strings.Cut(value, "://")
	authority, _, _ := strings.Cut(address, "/")
	return strings.Contains(authority, "@")
}
