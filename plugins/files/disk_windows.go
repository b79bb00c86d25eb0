package files

import (
	"io/fs"
	"os"
	"syscall"
)

func hardLinked(path string, _ fs.FileInfo) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	var info syscall.ByHandleFileInformation
	return syscall.GetFileInformationByHandle(syscall.Handle(file.Fd()), &info) == nil && info.NumberOfLinks > 1
}

// copyOwner does nothing: a new file inherits its folder's access list.
func copyOwner(*os.File, fs.FileInfo) {}
