package checkpoint

import (
	"errors"
	"io/fs"
	"os"
	"unsafe"

	"golang.org/x/sys/windows"
)

const openFileFlags, openFolderFlags = 0, 0

func lstat(path string) (status, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return status{}, err
	}
	st := status{kind: special, mode: uint32(info.Mode().Perm()), size: info.Size(), modified: info.ModTime().UnixNano()}
	switch info.Mode().Type() {
	case 0:
		st.kind, st.changed = file, changeTime(path, st.modified)
	case fs.ModeSymlink:
		st.kind, st.mode, st.changed = link, 0, changeTime(path, st.modified)
	case fs.ModeDir:
		st.kind = folder
	}
	return st, nil
}

// changeTime is NTFS's counterpart of ctime, which only an open handle reveals.
func changeTime(path string, fallback int64) int64 {
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return fallback
	}
	const share = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	const flags = windows.FILE_FLAG_OPEN_REPARSE_POINT | windows.FILE_FLAG_BACKUP_SEMANTICS
	handle, err := windows.CreateFile(name, windows.FILE_READ_ATTRIBUTES, share, nil, windows.OPEN_EXISTING, flags, 0)
	if err != nil {
		return fallback
	}
	defer func() { _ = windows.CloseHandle(handle) }()
	var basic struct { // FILE_BASIC_INFO
		_       [3]int64
		changed windows.Filetime
		_       int64
	}
	err = windows.GetFileInformationByHandleEx(handle, windows.FileBasicInfo, (*byte)(unsafe.Pointer(&basic)), uint32(unsafe.Sizeof(basic)))
	if err != nil || basic.changed == (windows.Filetime{}) {
		return fallback
	}
	return basic.changed.Nanoseconds()
}

func isLocked(err error) bool {
	return errors.Is(err, windows.ERROR_SHARING_VIOLATION) || errors.Is(err, windows.ERROR_LOCK_VIOLATION)
}

// inheritOwner has nothing to do: a new file takes its folder's access list.
func inheritOwner(*os.Root, string, fs.FileInfo) {}
