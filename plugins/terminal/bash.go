package terminal

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync/atomic"

	"github.com/sidecar/sidecar/sdk"
)

func bashFor(call *sdk.Call) (string, error) {
	if call.Remote != nil {
		return "bash", nil
	}
	return findBash()
}

var foundBash atomic.Pointer[string]

// findBash ignores the session's PATH, which a command can change. It never
// settles for sh: the host judged the command by bash's grammar.
func findBash() (string, error) {
	if path := foundBash.Load(); path != nil {
		return *path, nil
	}
	candidates, mend := []string{"bash", "/bin/bash", "/usr/bin/bash", "/usr/local/bin/bash", "/run/current-system/sw/bin/bash"}, "bash"
	if runtime.GOOS == "windows" {
		candidates, mend = gitBashPaths(), "Git for Windows"
	}
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil {
			foundBash.Store(&path)
			return path, nil
		}
	}
	return "", fmt.Errorf("bash was not found on PATH or in the usual places; install %s to run commands", mend)
}

// gitBashPaths leaves out the bash on PATH, which usually enters WSL.
func gitBashPaths() (paths []string) {
	if git, err := exec.LookPath("git"); err == nil {
		paths = append(paths, filepath.Join(git, `..\..\bin\bash.exe`))
	}
	if programs := os.Getenv("LocalAppData"); programs != "" {
		paths = append(paths, filepath.Join(programs, `Programs\Git\bin\bash.exe`))
	}
	return append(paths, `C:\Program Files\Git\bin\bash.exe`)
}
