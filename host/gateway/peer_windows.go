package gateway

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

// getPeerPID is SIO_AF_UNIX_GETPEERPID from afunix.h.
const getPeerPID = windows.IOC_OUT | windows.IOC_VENDOR | 256

// peerOf returns the pid at the other end of a Unix socket. The socket file's
// access list, which it takes from the user's profile, keeps other users out.
func peerOf(fd uintptr) (int, error) {
	var pid, size uint32
	err := windows.WSAIoctl(windows.Handle(fd), getPeerPID, nil, 0, (*byte)(unsafe.Pointer(&pid)), uint32(unsafe.Sizeof(pid)), &size, nil, 0)
	return int(pid), err
}

// parentOf returns 0 once the chain has ended: Windows gives an orphan no new parent.
func parentOf(pid int) (int, error) {
	snapshot, err := windows.CreateToolhelp32Snapshot(windows.TH32CS_SNAPPROCESS, 0)
	if err != nil {
		return 0, err
	}
	defer func() { _ = windows.CloseHandle(snapshot) }()
	entry := windows.ProcessEntry32{Size: uint32(unsafe.Sizeof(windows.ProcessEntry32{}))}
	for err = windows.Process32First(snapshot, &entry); err == nil; err = windows.Process32Next(snapshot, &entry) {
		if int(entry.ProcessID) == pid {
			return int(entry.ParentProcessID), nil
		}
	}
	return 0, nil
}
