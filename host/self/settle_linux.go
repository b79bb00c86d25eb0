package self

import (
	"fmt"
	"os"
	"runtime/debug"
	"strings"
	"syscall"
)

// Settle gives back what an idle process has no use for: free heap, and its hold on the program's own
// pages, most of which the kernel mapped on a guess. Those stay in the page cache until memory is short.
func Settle() {
	debug.FreeOSMemory()
	program, _ := os.Readlink("/proc/self/exe")
	mappings, _ := os.ReadFile("/proc/self/smaps") // without these two, only the heap shrinks
	var unchanged [][2]uintptr
	var header string
	for line := range strings.Lines(string(mappings)) {
		if program != "" && strings.HasSuffix(line, " "+program+"\n") {
			header = line
		} else if changed, ok := strings.CutPrefix(line, "Anonymous:"); ok && header != "" {
			var start, end uintptr
			var rights string
			_, _ = fmt.Sscanf(header, "%x-%x %s", &start, &end, &rights)
			if header = ""; strings.HasPrefix(rights, "r-") && strings.TrimSpace(changed) == "0 kB" { // relocations would be lost
				unchanged = append(unchanged, [2]uintptr{start, end})
			}
		}
	}
	for _, span := range unchanged {
		_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, span[0], span[1]-span[0], syscall.MADV_DONTNEED)
	}
}
