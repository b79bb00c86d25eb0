//go:build unix

package keeper

import (
	"os"
	"slices"
	"syscall"
)

// wrap runs one program with this process's stdio and environment, and leaves nothing of it behind.
func wrap(args []string) int {
	told := stopSignals()
	t, stdinEnded, err := startWrapped(args)
	if err != nil {
		return fail(exitCannotStart, "cannot start "+args[0]+": "+err.Error())
	}
	exited := make(chan int, 1)
	go t.reap(func(message Message) {
		if message.Kind == Exited {
			exited <- message.A
		}
	})
	go func() {
		select {
		case <-told:
			t.signal(syscall.SIGTERM)
		case <-stdinEnded:
		}
		if !t.goneWithin(wrapGrace) {
			t.kill()
			if !t.goneWithin(0) && len(exited) == 0 {
				os.Exit(128 + int(syscall.SIGKILL))
			}
		}
	}()
	code := <-exited
	t.kill()
	return code
}

func startWrapped(args []string) (*tree, <-chan struct{}, error) {
	if err := Adopt(); err != nil {
		return nil, nil, err
	}
	path, err := lookPath(args[0])
	if err != nil {
		return nil, nil, err
	}
	stdin, ended, err := watchStdin()
	if err != nil {
		return nil, nil, err
	}
	if stdin != os.Stdin {
		defer func() { _ = stdin.Close() }()
	}
	t, err := startTree(&Program{Path: path, Args: args, Env: os.Environ()}, []uintptr{stdin.Fd(), 1, 2})
	return t, ended, err
}

// lookPath stands in for os/exec's, which this package cannot import. It skips relative folders.
func lookPath(name string) (string, error) {
	if slices.Contains([]byte(name), '/') {
		return name, nil
	}
	for _, dir := range split(os.Getenv("PATH"), ':') {
		path := dir + "/" + name
		if info, err := os.Stat(path); dir[0] == '/' && err == nil && !info.IsDir() && info.Mode()&0o111 != 0 {
			return path, nil
		}
	}
	return "", syscall.ENOENT
}

// split returns the non-empty fields of text.
func split(text string, separator byte) (fields []string) {
	start := 0
	for i := 0; i <= len(text); i++ {
		if i == len(text) || text[i] == separator {
			if i > start {
				fields = append(fields, text[start:i])
			}
			start = i + 1
		}
	}
	return fields
}
