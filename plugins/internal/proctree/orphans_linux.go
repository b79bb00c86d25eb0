package proctree

import (
	"os"
	"syscall"
	"time"

	"github.com/sidecar/sidecar/plugins/internal/keeper"
)

// orphanPatience bounds the wait for a process that cannot be killed.
const orphanPatience = time.Second

// executable still works after the binary was removed or replaced.
func executable() (string, error) { return "/proc/self/exe", nil }

// killOrphans kills each child that is not a keeper, which makes its children
// ours in turn. Only this function reaps them, so their ids cannot be reused.
func (f *family) killOrphans(*Tree) {
	for deadline := time.Now().Add(orphanPatience); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		found := false
		for _, pid := range keeper.Children(os.Getpid()) {
			if f.keepers[pid] != nil {
				continue
			}
			found = true
			_ = syscall.Kill(pid, syscall.SIGKILL)
			if reaped, _ := syscall.Wait4(pid, nil, syscall.WNOHANG, nil); reaped == pid {
				deadline = time.Now().Add(orphanPatience)
			}
		}
		if !found {
			return
		}
	}
}
