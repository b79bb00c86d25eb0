package self

import (
	"fmt"
	"os"
	"reflect"
	"runtime/debug"
	"strings"
	"syscall"
)

// Settle gives back what an idle process has no use for: free heap, and its hold on the program's
// code, most of which the kernel mapped on a guess. That stays in the page cache until memory is short.
func Settle() {
	debug.FreeOSMemory()
	here := reflect.ValueOf(Settle).Pointer()
	mappings, _ := os.ReadFile("/proc/self/maps") // without it, only the heap shrinks
	for line := range strings.Lines(string(mappings)) {
		var start, end, offset uintptr
		var rights, device string
		var inode uint64
		_, _ = fmt.Sscanf(line, "%x-%x %s %x %s %d", &start, &end, &rights, &offset, &device, &inode)
		if start <= here && here < end && rights == "r-xp" && inode != 0 { // a packer's unpacked copy has no file to come back from
			_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, start, end-start, syscall.MADV_DONTNEED)
		}
	}
}
