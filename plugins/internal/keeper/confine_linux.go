package keeper

import (
	"runtime"
	"syscall"
	"unsafe"
)

// forkConfined calls fork on a thread that has entered a Landlock ruleset, and
// returns when that thread is gone. Until then the child shares a sandbox with
// it, and could signal the keeper through it. So a confined program must wait
// for its work on stdin, and get that only once it is reported started.
func forkConfined(ruleset uintptr, fork func() (int, error)) (pid int, err error) {
	// Not even in that moment may the child trace the keeper or touch its memory.
	if _, _, errno := syscall.RawSyscall(syscall.SYS_PRCTL, syscall.PR_SET_DUMPABLE, 0, 0); errno != 0 {
		return 0, errno
	}
	forked := make(chan int)
	go func() {
		// Never unlocked, so the thread ends with this goroutine. It is not the
		// main thread, which initialisation still holds.
		runtime.LockOSThread()
		if err = restrictThread(ruleset); err == nil {
			pid, err = fork()
		}
		forked <- syscall.Gettid()
	}()
	thread, self := <-forked, syscall.Getpid()
	for syscall.Tgkill(self, thread, 0) == nil {
		_ = syscall.Nanosleep(&syscall.Timespec{Nsec: 20_000}, nil)
	}
	return pid, err
}

func restrictThread(ruleset uintptr) error {
	const setNoNewPrivileges, landlockRestrictSelf = 38, 446
	if _, _, errno := syscall.RawSyscall6(syscall.SYS_PRCTL, setNoNewPrivileges, 1, 0, 0, 0, 0); errno != 0 {
		return errno
	}
	if err := dropCapabilities(); err != nil {
		return err
	}
	if _, _, errno := syscall.Syscall(landlockRestrictSelf, ruleset, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

// dropCapabilities leaves root what builds use. Others reach past Landlock:
// CAP_PERFMON, for one, reads any process's environment.
func dropCapabilities() error {
	const (
		version3                                                         = 0x20080522
		chown, dacOverride, fowner, fsetid, setgid, setuid, bindLowPorts = 0, 1, 3, 4, 6, 7, 10
		kept                                                             = 1<<chown | 1<<dacOverride | 1<<fowner | 1<<fsetid | 1<<setgid | 1<<setuid | 1<<bindLowPorts
	)
	header := struct{ version, thread uint32 }{version: version3}
	var sets [2]struct{ effective, permitted, inheritable uint32 }
	if _, _, errno := syscall.RawSyscall(syscall.SYS_CAPGET, uintptr(unsafe.Pointer(&header)), uintptr(unsafe.Pointer(&sets)), 0); errno != 0 {
		return errno
	}
	if sets[0].permitted|sets[1].permitted == 0 {
		return nil
	}
	sets[0].effective &= kept
	sets[0].permitted &= kept
	sets[0].inheritable &= kept
	clear(sets[1:])
	if _, _, errno := syscall.RawSyscall(syscall.SYS_CAPSET, uintptr(unsafe.Pointer(&header)), uintptr(unsafe.Pointer(&sets)), 0); errno != 0 {
		return errno
	}
	return nil
}
