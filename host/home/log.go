package home

import (
	"io"
	"os"
	"path/filepath"
)

// maxLogBytes is where the log is moved to sidecar.log.1, over the one before.
const maxLogBytes = 10 << 20

// OpenLog appends to the home's log. The writer is not safe for concurrent use.
func (h Home) OpenLog() (io.Writer, error) {
	log := &logFile{path: h.Log()}
	if err := os.MkdirAll(filepath.Dir(log.path), 0o700); err != nil {
		return nil, err
	}
	return log, log.open()
}

type logFile struct {
	path string
	file *os.File
	size int64
}

func (l *logFile) open() (err error) {
	if l.file, err = os.OpenFile(l.path, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600); err == nil {
		l.size, err = l.file.Seek(0, io.SeekEnd)
	}
	return err
}

func (l *logFile) Write(line []byte) (int, error) {
	if l.size > maxLogBytes {
		_, _ = l.file.Close(), os.Rename(l.path, l.path+".1") // if it stays, it goes on growing
		if err := l.open(); err != nil {
			return 0, err
		}
	}
	n, err := l.file.Write(line)
	l.size += int64(n)
	return n, err
}
