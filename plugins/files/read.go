package files

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"image"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"
	"io/fs"
	"net/http"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/sidecar/sidecar/sdk"
)

const (
	maxShownLineBytes = 10_000
	// Lines past the window are not counted in a larger file.
	maxCountedBytes = 256 << 20
	// Model APIs refuse more than 5 MB of base64, or a longer side.
	maxImageBytes = 3_750_000
	maxImageSide  = 8000
)

type readArgs struct {
	Path   string `json:"path" sidecar:"read" jsonschema:"The file, absolute or relative to the working directory"`
	Offset int    `json:"offset,omitempty" jsonschema:"First line to show, counted from 1 (default 1)"`
	Limit  int    `json:"limit,omitempty" jsonschema:"How many lines to show (default 500, at most 2000)"`
}

type readResult struct {
	Content        string   `json:"content"`
	TotalLines     int      `json:"total_lines"`
	FileSize       int64    `json:"file_size"`
	Truncated      bool     `json:"truncated"`
	TruncatedLines bool     `json:"truncated_lines,omitempty"`
	NextOffset     int      `json:"next_offset,omitempty"`
	Hint           string   `json:"hint,omitempty"`
	IsBinary       bool     `json:"is_binary"`
	IsImage        bool     `json:"is_image"`
	MimeType       string   `json:"mime_type,omitempty"`
	Dimensions     string   `json:"dimensions,omitempty"`
	Error          string   `json:"error,omitempty"`
	SimilarFiles   []string `json:"similar_files,omitempty"`
}

func (r *readResult) hint(format string, values ...any) {
	r.Hint = strings.TrimSpace(r.Hint + " " + fmt.Sprintf(format, values...))
}

func (t *tools) read(ctx context.Context, call *sdk.Call, args readArgs) (any, error) {
	limit, err := pageSize(args.Limit, 500, 2000)
	if err != nil {
		return nil, err
	}
	if args.Offset < 0 {
		return nil, fmt.Errorf("offset is %d; lines are counted from 1", args.Offset)
	}
	path := call.Path("path")
	file, info, err := t.disks.open(ctx, call, path)
	if errors.Is(err, fs.ErrNotExist) {
		return failed(readResult{Error: "File not found: " + shownPath(call, path), SimilarFiles: t.disks.similar(ctx, call, path)})
	}
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()

	hash, source := sha256.New(), io.Reader(file)
	editable := info.Size() <= maxEditBytes
	if editable {
		source = io.TeeReader(file, hash)
	}
	var lines lineReader
	head, err := lines.start(ctx, source)
	if err != nil {
		return nil, err
	}
	var result *sdk.Result
	if isBinary(head) {
		result, err = readBinary(lines.raw, http.DetectContentType(head), info.Size())
	} else {
		result, err = readWindow(&lines, max(args.Offset, 1), limit, info.Size())
	}
	if err != nil {
		return nil, err
	}
	var content digest
	if editable {
		if _, err := io.CopyN(io.Discard, lines.raw, maxEditBytes); err != nil && err != io.EOF {
			return nil, err
		}
		content = digest(hash.Sum(nil))
	}
	t.seen.record(call.SessionID, path, content)
	return result, nil
}

func readWindow(lines *lineReader, offset, limit int, size int64) (*sdk.Result, error) {
	result := readResult{FileSize: size}
	var shown []string
	budget, invalid := resultBudget, false
	for !result.Truncated || size <= maxCountedBytes {
		line, err := lines.next()
		if err == io.EOF {
			break
		}
		if err != nil {
			return nil, err
		}
		result.TotalLines++
		if result.TotalLines < offset || result.Truncated {
			continue
		}
		text, used := fit(string(line[:min(len(line), maxShownLineBytes+utf8.UTFMax)]), maxShownLineBytes)
		prefix, suffix := strconv.Itoa(result.TotalLines)+"|", ""
		if len(text) < len(line) {
			suffix = cutMark
		}
		if budget -= len(prefix) + used + len(suffix) + len(`\n`); budget < 0 || len(shown) == limit {
			result.Truncated, result.NextOffset = true, result.TotalLines
			continue
		}
		shown = append(shown, prefix+text+suffix)
		result.TruncatedLines = result.TruncatedLines || suffix != ""
		invalid = invalid || !utf8.ValidString(text)
	}
	result.Content = strings.Join(shown, "\n")

	switch {
	case result.TotalLines == 0:
		result.hint("The file is empty.")
	case len(shown) == 0:
		result.hint("The file ends at line %d, before offset %d.", result.TotalLines, offset)
	case result.Truncated:
		result.hint("These are lines %d-%d. Use offset=%d to go on.", offset, result.NextOffset-1, result.NextOffset)
		if size > maxCountedBytes {
			result.hint("The file is too large to count: total_lines is a lower bound.")
		}
	}
	if result.TruncatedLines {
		result.hint("Very long lines were cut; search_files shows the text around a match in them.")
	}
	if invalid {
		result.hint("Bytes that are not UTF-8 show as \uFFFD; patch keeps them if old_string leaves them out.")
	}
	return sdk.JSON(result)
}

func readBinary(file io.Reader, mime string, size int64) (*sdk.Result, error) {
	result := readResult{FileSize: size, IsBinary: true, MimeType: mime}
	var decodeConfig func(io.Reader) (image.Config, error)
	switch mime {
	case "image/png":
		decodeConfig = png.DecodeConfig
	case "image/jpeg":
		decodeConfig = jpeg.DecodeConfig
	case "image/gif":
		decodeConfig = gif.DecodeConfig
	case "image/webp":
	default:
		result.Error = fmt.Sprintf("This is a binary file (%s, %d bytes); use a program that knows its format.", mime, size)
		return failed(result)
	}
	result.IsImage = true
	data, err := io.ReadAll(io.LimitReader(file, maxImageBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxImageBytes {
		result.Error = fmt.Sprintf("The image has %d bytes and the limit is %d; read a smaller copy.", size, maxImageBytes)
		return failed(result)
	}
	// An image that the model's API refuses would fail every later turn too.
	if decodeConfig != nil {
		config, err := decodeConfig(bytes.NewReader(data))
		if err != nil {
			result.Error = "The image cannot be decoded: " + err.Error()
			return failed(result)
		}
		result.Dimensions = fmt.Sprintf("%dx%d", config.Width, config.Height)
		if max(config.Width, config.Height) > maxImageSide {
			result.Error = fmt.Sprintf("The image has a side over %d pixels; read a smaller copy.", maxImageSide)
			return failed(result)
		}
	}
	encoded, err := sdk.JSON(result)
	if err == nil {
		encoded.Images = []*sdk.Image{{Mime: mime, Data: data}}
	}
	return encoded, err
}
