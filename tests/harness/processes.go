package harness

import (
	"os"
	"strconv"
	"strings"
)

// Process is a live process that belongs to a world.
type Process struct {
	PID     int
	Command string
}

// Processes finds everything that was started in this world, by its HOME, its working
// directory or its program, however it has detached itself. It needs Linux's /proc.
func (w *World) Processes() (found []Process) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		dir := "/proc/" + entry.Name()
		environ, _ := os.ReadFile(dir + "/environ")
		cwd, _ := os.Readlink(dir + "/cwd")
		program, _ := os.Readlink(dir + "/exe")
		if strings.Contains("\x00"+string(environ), "\x00HOME="+w.UserHome+"\x00") || strings.HasPrefix(cwd, w.root+"/") || strings.HasPrefix(program, w.root+"/") {
			command, _ := os.ReadFile(dir + "/cmdline")
			found = append(found, Process{pid, strings.TrimSpace(strings.ReplaceAll(string(command), "\x00", " "))})
		}
	}
	return found
}

// PIDs lists the world's processes whose command line starts with prefix.
func (w *World) PIDs(prefix string) (pids []int) {
	for _, process := range w.Processes() {
		if strings.HasPrefix(process.Command, prefix) {
			pids = append(pids, process.PID)
		}
	}
	return pids
}

// AwaitProcesses waits until exactly count such processes are running.
func (w *World) AwaitProcesses(prefix string, count int) (pids []int) {
	w.T.Helper()
	Eventually(w.T, strconv.Itoa(count)+" × "+prefix+" are running", func() bool {
		pids = w.PIDs(prefix)
		return len(pids) == count
	})
	return pids
}
