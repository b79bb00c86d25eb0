package files_test

import (
	"os"
	"runtime"
	"testing"

	"golang.org/x/sys/unix"
)

func TestWriteObeysPermissions(t *testing.T) {
	if os.Getuid() == 0 {
		// The plugin is forked from this thread, which ends with the test.
		runtime.LockOSThread()
		if err := unix.Prctl(unix.PR_CAPBSET_DROP, unix.CAP_DAC_OVERRIDE, 0, 0, 0); err != nil {
			t.Fatal(err)
		}
	}
	p := start(t)
	p.put("locked", "old")
	p.put("d/f", "old")
	p.must(os.Chmod(p.path("locked"), 0o444))
	p.must(os.Chmod(p.path("d"), 0o555))
	defer func() { p.must(os.Chmod(p.path("d"), 0o755)) }()
	p.refused("patch", edit("locked", "old", "new"), "permission denied")
	p.ok("patch", edit("d/f", "old", "new"))
	p.holds("d/f", "new")
}
