package session

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sidecar/sidecar/host/store"
	"github.com/sidecar/sidecar/host/transcript"
	"github.com/sidecar/sidecar/sdk/wire"
)

const (
	maxAttachments = 16
	// maxPictureBytes is 5 MB once it is encoded, the most that every provider takes.
	maxPictureBytes = 3_750_000
)

// attach copies pictures into the input, so that it does not depend on the files staying, and names other files.
func attach(body *store.InputBody, attachments []wire.Attachment, dir string) error {
	if len(attachments) > maxAttachments {
		return fmt.Errorf("more than %d; send fewer", maxAttachments)
	}
	for _, attachment := range attachments {
		path := attachment.Path
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		data, err := readStart(path, maxPictureBytes+1)
		if err != nil {
			return err
		}
		mime := http.DetectContentType(data)
		if !slices.Contains(transcript.ImageTypes, mime) {
			body.Text = strings.TrimLeft(body.Text+"\n[Attached file: "+path+"]", "\n")
		} else if len(data) > maxPictureBytes {
			return fmt.Errorf("%s is larger than 3.75 MB; scale it down", path)
		} else {
			body.Images = append(body.Images, transcript.Image{MIME: mime, Data: data})
		}
	}
	return nil
}

func readStart(path string, size int64) ([]byte, error) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a file on the host's machine", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(io.LimitReader(file, size))
}
