package files

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"github.com/sidecar/sidecar/sdk"
)

// maxShownWriteBytes spares a large write the cost of a diff that nobody would read.
const maxShownWriteBytes = 1 << 20

type writeArgs struct {
	Path    string `json:"path" sidecar:"write" jsonschema:"The file, absolute or relative to the working directory"`
	Content string `json:"content" jsonschema:"The whole text of the file"`
}

type writeResult struct {
	BytesWritten int    `json:"bytes_written"`
	DirsCreated  bool   `json:"dirs_created"`
	Warning      string `json:"warning,omitempty"`
}

func (t *tools) write(ctx context.Context, call *sdk.Call, args writeArgs) (any, error) {
	defer t.locks.lock(call.Path("path"))()
	o, text, err := t.planWrite(ctx, call, args.Content)
	if err != nil {
		return nil, err
	}
	data := o.charset.encode(text)
	result := writeResult{BytesWritten: len(data)}
	if isLegacy(o.text) && !isASCII(text) {
		result.Warning = "The file had another encoding and is now UTF-8."
	}
	if result.DirsCreated, err = t.commit(ctx, call, o, data); err != nil {
		return nil, err
	}
	if len(o.text)+len(text) > maxShownWriteBytes {
		return result, nil
	}
	diff, _ := o.diff(udiff.Lines(o.text, text)) // the file is written, with or without one
	return withDiff(result, diff)
}

// withDiff is a result whose change the user's clients can show.
func withDiff(value any, diff string) (*sdk.Result, error) {
	result, err := sdk.JSON(value)
	if err == nil {
		result.Diff = strings.ToValidUTF8(diff, "\uFFFD")
	}
	return result, err
}

func (t *tools) previewWrite(ctx context.Context, call *sdk.Call, args writeArgs) (string, error) {
	o, text, err := t.planWrite(ctx, call, args.Content)
	if err != nil {
		return "", err
	}
	return o.diff(udiff.Lines(o.text, text))
}

// planWrite gives content the habits of the file it replaces, which read_file does not show.
func (t *tools) planWrite(ctx context.Context, call *sdk.Call, content string) (*original, string, error) {
	o, err := t.load(ctx, call)
	if err != nil {
		return nil, "", err
	}
	if strings.ContainsRune(content, utf8.RuneError) && !o.binary && (!utf8.ValidString(o.text) || !o.decodesExactly()) {
		return nil, "", fmt.Errorf("%s has bytes that could not be decoded, and content has \uFFFD in their place; use patch, which keeps them", o.name)
	}
	if o.charset.bom != "" {
		content = strings.TrimPrefix(content, "\uFEFF")
	}
	if 2*strings.Count(o.text, "\r\n") > strings.Count(o.text, "\n") && !strings.Contains(content, "\r\n") {
		content = strings.ReplaceAll(content, "\n", "\r\n")
	}
	return o, content, nil
}

func (o *original) decodesExactly() bool {
	return o.charset.utf16 == nil || bytes.Equal(o.charset.encode(o.text), o.data)
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf })
}
