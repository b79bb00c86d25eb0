package files

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/sidecar/sidecar/sdk"
)

// original is a file as it is before an edit.
type original struct {
	path, name string
	info       fs.FileInfo // nil if there is no such file
	data       []byte
	charset    charset
	text       string
	binary     bool
}

// load reads the file that a call is about to change, and refuses one that changed behind the session's back.
func (t *tools) load(ctx context.Context, call *sdk.Call) (*original, error) {
	o := &original{path: call.Path("path")}
	o.name = shownPath(call, o.path)
	file, info, err := t.disks.open(ctx, call, o.path)
	if errors.Is(err, fs.ErrNotExist) {
		return o, nil
	}
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	if o.data, err = io.ReadAll(io.LimitReader(cancellable{ctx, file}, maxEditBytes+1)); err != nil {
		return nil, err
	}
	if len(o.data) > maxEditBytes {
		return nil, fmt.Errorf("%s is over the %d MiB that can be edited; use the terminal", o.name, maxEditBytes>>20)
	}
	if t.seen.stale(call.SessionID, o.path, sha256.Sum256(o.data)) {
		return nil, fmt.Errorf("%s changed since you last read or wrote it, so nothing was written; read it again, then redo the edit", o.name)
	}
	o.info, o.binary = info, isBinary(o.data)
	if !o.binary {
		o.charset = charsetOf(o.data)
		o.text = o.charset.decode(o.data)
	}
	return o, nil
}

func (t *tools) commit(ctx context.Context, call *sdk.Call, o *original, data []byte) (foldersCreated bool, err error) {
	if err := ctx.Err(); err != nil {
		return false, err
	}
	if foldersCreated, err = t.disks.save(ctx, call, o, data); err == nil {
		t.seen.record(call.SessionID, o.path, sha256.Sum256(data))
	}
	return foldersCreated, err
}

// diff shows edits to the text as a unified diff that fits in a result.
func (o *original) diff(edits []udiff.Edit) (string, error) {
	name := strings.TrimPrefix(filepath.ToSlash(o.name), "/")
	from := "a/" + name
	if o.info == nil {
		from = "/dev/null"
	}
	diff, err := udiff.ToUnified(from, "b/"+name, o.text, edits, udiff.DefaultContextLines)
	if err != nil {
		return "", err
	}
	if o.binary {
		diff = fmt.Sprintf("Replaces %d bytes of binary content in %s\n%s", len(o.data), o.name, diff)
	}
	if start, _ := fit(diff, resultBudget); len(start) < len(diff) {
		return fmt.Sprintf("%s\n[diff truncated: %d more bytes]\n", strings.TrimSuffix(start, "\n"), len(diff)-len(start)), nil
	}
	return diff, nil
}
