package keeper

import (
	"os"
	"strconv"
	"sync"
	"syscall"
	"unsafe"
)

// Adopt makes this process the parent of its descendants' orphans.
func Adopt() error {
	const setChildSubreaper = 36
	if _, _, errno := syscall.RawSyscall(syscall.SYS_PRCTL, setChildSubreaper, 1, 0); errno != 0 {
		return errno
	}
	return nil
}

// hasUnadopted is false here: a subreaper with no children has no descendants.
func hasUnadopted(int) bool { return false }

// survivor names a process that outlived root, or root itself if it has just ended too.
func survivor(root int) int {
	if children := Children(os.Getpid()); len(children) > 0 {
		return children[0]
	}
	return root
}

// signalTree signals every descendant of this process, parents first. It lists
// them beforehand, so that what a signal handler starts is left to finish.
func signalTree(_ int, signal syscall.Signal) {
	type target struct {
		process *os.Process
		signal  syscall.Signal
	}
	var targets []target
	self, children := os.Getpid(), childLister()
	for parents := []int{self}; len(parents) > 0; parents = parents[1:] {
		for _, pid := range children(parents[0]) {
			// The handle is a pidfd, so the process that is checked is the one that is signalled.
			process, err := os.FindProcess(pid)
			if err != nil {
				continue
			}
			parent, ignored := readStat(pid)
			if parent != parents[0] && parent != self {
				_ = process.Release()
				continue
			}
			next := target{process, signal}
			// bash makes whatever it starts with & ignore SIGINT.
			if signal == syscall.SIGINT && ignored&(1<<(syscall.SIGINT-1)) != 0 {
				next.signal = syscall.SIGTERM
			}
			targets, parents = append(targets, next), append(parents, pid)
		}
	}
	for _, target := range targets {
		_ = target.process.Signal(target.signal)
		_ = target.process.Release()
	}
}

// Children lists the children of a process.
func Children(pid int) []int { return childLister()(pid) }

var kernelListsChildren = sync.OnceValue(func() bool {
	_, err := os.Stat("/proc/thread-self/children")
	return err == nil
})

func childLister() func(pid int) []int {
	if kernelListsChildren() {
		return listedChildren
	}
	return scanChildren()
}

func listedChildren(pid int) (children []int) {
	tasks := "/proc/" + strconv.Itoa(pid) + "/task/"
	for _, task := range names(tasks) {
		listed, _ := os.ReadFile(tasks + task + "/children")
		children = append(children, numbers(split(string(listed), ' '))...)
	}
	return children
}

// scanChildren is for kernels built without CONFIG_PROC_CHILDREN.
func scanChildren() func(pid int) []int {
	children := map[int][]int{}
	for _, pid := range numbers(names("/proc")) {
		parent, _ := readStat(pid)
		children[parent] = append(children[parent], pid)
	}
	return func(pid int) []int { return children[pid] }
}

func names(path string) []string {
	dir, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer func() { _ = dir.Close() }()
	names, _ := dir.Readdirnames(-1)
	return names
}

func numbers(fields []string) (numbers []int) {
	for _, field := range fields {
		if n, err := strconv.Atoi(field); err == nil {
			numbers = append(numbers, n)
		}
	}
	return numbers
}

// readStat returns zeros for a process that is gone.
func readStat(pid int) (parent int, ignoredSignals uint64) {
	const parentField, ignoredField = 1, 30 // counted from after the name, which may hold anything
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	start := len(stat)
	for start > 0 && stat[start-1] != ')' {
		start--
	}
	fields := split(string(stat[start:]), ' ')
	if len(fields) <= ignoredField {
		return 0, 0
	}
	parent, _ = strconv.Atoi(fields[parentField])
	ignoredSignals, _ = strconv.ParseUint(fields[ignoredField], 10, 64)
	return parent, ignoredSignals
}

// watchStdin hands a pipe or socket on as it is, and sees its end without
// reading from it, so a child that has stopped reading cannot hide that end.
func watchStdin() (*os.File, <-chan struct{}, error) {
	if info, err := os.Stdin.Stat(); err != nil || info.Mode()&(os.ModeNamedPipe|os.ModeSocket) == 0 {
		return relayStdin()
	}
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		const peerHungUp = 0x2000 // POLLRDHUP; POLLHUP is always reported
		watched := struct {
			descriptor       int32
			events, returned int16
		}{events: peerHungUp}
		for {
			_, _, errno := syscall.Syscall6(syscall.SYS_PPOLL, uintptr(unsafe.Pointer(&watched)), 1, 0, 0, 0, 0)
			if errno != syscall.EINTR {
				return
			}
		}
	}()
	return os.Stdin, ended, nil
}
