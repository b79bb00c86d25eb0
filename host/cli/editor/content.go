package editor

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/coder/acp-go-sdk"

	"github.com/sidecar/sidecar/host/transcript"
	"github.com/sidecar/sidecar/sdk/wire"
)

// content is a prompt as the host takes it. Pictures travel as temporary files.
type content struct{ wire.SubmitParams }

func (c *content) read(blocks []acp.ContentBlock) (err error) {
	var text, context strings.Builder
	for i, block := range blocks {
		switch {
		case block.Text != nil:
			if i > 0 && blocks[i-1].Text != nil {
				text.WriteString("\n")
			}
			text.WriteString(block.Text.Text)
		case block.Image != nil:
			err = c.addPicture(block.Image.Data)
		case block.ResourceLink != nil:
			text.WriteString(mention(block.ResourceLink.Uri))
		case block.Resource != nil && block.Resource.Resource.TextResourceContents != nil:
			resource := block.Resource.Resource.TextResourceContents
			text.WriteString(mention(resource.Uri))
			fmt.Fprintf(&context, "%s\n%s\n", mention(resource.Uri), fenced(resource.Text))
		case block.Resource != nil && block.Resource.Resource.BlobResourceContents != nil:
			resource := block.Resource.Resource.BlobResourceContents
			text.WriteString(mention(resource.Uri))
			if err = c.addPicture(resource.Blob); strings.HasPrefix(resource.Uri, "file:") {
				err = nil // Tools can read it.
			}
		default:
			err = wire.Invalid("prompt", "sidecar takes text, pictures and files, and no audio; leave it out")
		}
		if err != nil {
			return err
		}
	}
	c.Text, c.Context = text.String(), context.String()
	return nil
}

// mention names a resource in the text: a file by the path that tools take, with any line range.
func mention(uri string) string {
	address, err := url.Parse(uri)
	if err != nil || address.Scheme != "file" || address.Path == "" {
		return "[" + uri + "]"
	}
	path := address.Path
	if filepath.VolumeName(path[1:]) != "" {
		path = path[1:] // /C:/…
	}
	if address.Fragment != "" {
		path += "#" + address.Fragment
	}
	return "[" + filepath.FromSlash(path) + "]"
}

func (c *content) addPicture(encoded string) error {
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil || !slices.Contains(transcript.ImageTypes, http.DetectContentType(data)) {
		return wire.Invalid("prompt", "an attachment is not base64 of a PNG, JPEG, GIF or WebP; convert it, or name its file")
	}
	file, err := os.CreateTemp("", "sidecar-picture-")
	if err != nil {
		return err
	}
	c.Attachments = append(c.Attachments, wire.Attachment{Path: file.Name()})
	if _, err = file.Write(data); err != nil {
		_ = file.Close()
		return err
	}
	return file.Close()
}

func (c *content) removePictures() {
	for _, picture := range c.Attachments {
		_ = os.Remove(picture.Path)
	}
	c.Attachments = nil
}

// fenced keeps text from being read as Markdown, whatever it holds.
func fenced(text string) string {
	longest, run := 2, 0
	for _, r := range text {
		if run++; r != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return fence + "\n" + strings.TrimSuffix(text, "\n") + "\n" + fence
}

func plain(text string) acp.ToolCallContent { return acp.ToolContent(acp.TextBlock(fenced(text))) }

func firstLine(text string) string {
	const maxRunes = 200
	text = strings.TrimSpace(text)
	line, _, _ := strings.Cut(text, "\n")
	if line = fmt.Sprintf("%.*s", maxRunes, line); line != text {
		line += " …"
	}
	return line
}
