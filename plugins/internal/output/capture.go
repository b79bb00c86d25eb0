package output

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

const (
	// Limit is the most output that a result holds, notes included.
	Limit = 50_000
	// FileLimit is the most that is saved of one command's output.
	FileLimit = 32 << 20
	// keptFiles is how many saved outputs a session keeps.
	keptFiles = 16
)

// Capture keeps the head and tail of a stream, and saves a long one to a file.
type Capture struct {
	scratchDir string
	limit      int
	head       []byte
	tail       Tail

	file    *os.File
	saved   int64
	saveErr error
}

// NewCapture saves under scratchDir, which it creates only if it has to.
func NewCapture(scratchDir string) *Capture { return NewLimitedCapture(scratchDir, Limit) }

// NewLimitedCapture is NewCapture with another limit, which must leave room for the notes.
func NewLimitedCapture(scratchDir string, limit int) *Capture {
	return &Capture{scratchDir: scratchDir, limit: limit, tail: Tail{Limit: limit}}
}

// Add appends data.
func (c *Capture) Add(data []byte) {
	fits := min(len(data), c.limit-len(c.head))
	c.head = append(c.head, data[:fits]...)
	c.tail.Add(data)
	if fits < len(data) {
		c.save(data[fits:])
	}
}

// Finish returns the text, followed by note on a line of its own. If the text
// had to be cut, it also returns the file that holds more.
func (c *Capture) Finish(note string) (text, path string) {
	text = Text(c.head)
	room := c.limit - 2*len(note) - 2 // enough for the note even if JSON escapes all of it
	if c.tail.Total > int64(len(c.head)) || len(First(text, room)) < len(text) {
		c.save(nil)
		if c.file != nil {
			c.saveErr = errors.Join(c.saveErr, c.file.Close())
			if c.saveErr == nil {
				path = c.file.Name()
			}
		}
		marker := fmt.Sprintf("\n[... output cut here: %d bytes in all; %s ...]\n", c.tail.Total, c.whereabouts())
		room -= 2 * len(marker)
		text = First(text, room*2/5) + marker + Last(Text(c.tail.Bytes()), room*3/5)
	}
	if note != "" && text != "" && text[len(text)-1] != '\n' {
		text += "\n"
	}
	return text + note, path
}

func (c *Capture) whereabouts() string {
	switch {
	case c.saveErr != nil:
		return "it could not be saved: " + c.saveErr.Error()
	case c.saved < c.tail.Total:
		return fmt.Sprintf("the first %d MiB are in %s", FileLimit>>20, c.file.Name())
	}
	return "all of it is in " + c.file.Name()
}

// save writes data, which follows the head, to the file.
func (c *Capture) save(data []byte) {
	if c.file == nil && c.saveErr == nil {
		c.file, c.saveErr = createFile(c.scratchDir)
		c.write(c.head)
	}
	c.write(data)
}

func (c *Capture) write(data []byte) {
	if data = data[:min(int64(len(data)), FileLimit-c.saved)]; len(data) > 0 && c.saveErr == nil {
		_, c.saveErr = c.file.Write(data)
		c.saved += int64(len(data))
	}
}

func createFile(scratchDir string) (*os.File, error) {
	if scratchDir == "" {
		return nil, errors.New("the session has no scratch folder")
	}
	dir := filepath.Join(scratchDir, "output")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	older, _ := os.ReadDir(dir) // sorted by name, and so by age
	for _, entry := range older[:max(0, len(older)-keptFiles+1)] {
		_ = os.Remove(filepath.Join(dir, entry.Name()))
	}
	return os.CreateTemp(dir, time.Now().UTC().Format("20060102-150405.000")+"-*.txt")
}
