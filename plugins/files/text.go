package files

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

const (
	sniffBytes = 8 << 10
	// maxLineBytes is how much of one line is read or searched.
	maxLineBytes = 4 << 20
)

// charset is how a file stores text. The zero value leaves bytes as they are.
type charset struct {
	bom   string
	utf16 encoding.Encoding
}

func charsetOf(head []byte) charset {
	switch {
	case bytes.HasPrefix(head, []byte("\xef\xbb\xbf")):
		return charset{bom: "\xef\xbb\xbf"}
	case bytes.HasPrefix(head, []byte("\xff\xfe\x00\x00")): // UTF-32, which counts as binary
	case bytes.HasPrefix(head, []byte("\xff\xfe")):
		return charset{"\xff\xfe", unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)}
	case bytes.HasPrefix(head, []byte("\xfe\xff")):
		return charset{"\xfe\xff", unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)}
	}
	return charset{}
}

// Transcoding cannot fail: what is malformed becomes U+FFFD.

func (c charset) decode(data []byte) string {
	data = data[len(c.bom):]
	if c.utf16 != nil {
		data, _ = c.utf16.NewDecoder().Bytes(data)
	}
	return string(data)
}

func (c charset) encode(text string) []byte {
	if c.utf16 != nil {
		text, _ = c.utf16.NewEncoder().String(text)
	}
	return append([]byte(c.bom), text...)
}

func isBinary(data []byte) bool {
	head := data[:min(len(data), sniffBytes)]
	return bytes.HasPrefix(head, []byte("%PDF-")) || charsetOf(head).utf16 == nil && bytes.IndexByte(head, 0) >= 0
}

// isLegacy tells text in an encoding such as Latin-1 from UTF-8 with a stray byte.
func isLegacy(text string) bool {
	balance := 0
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if size > 1 {
			balance--
		} else if r == utf8.RuneError {
			balance++
		}
		text = text[size:]
	}
	return balance > 0
}

// lineReader yields a file's lines, decoded, in flat memory. It can be reused.
type lineReader struct {
	raw, text *bufio.Reader
	long      []byte
}

// start begins a file and returns its first bytes, which last until the next read.
func (l *lineReader) start(ctx context.Context, file io.Reader) (head []byte, err error) {
	if l.raw == nil {
		l.raw = bufio.NewReaderSize(nil, 64<<10)
	}
	l.raw.Reset(cancellable{ctx, file})
	l.text = l.raw
	head, err = l.raw.Peek(sniffBytes)
	if err != nil && err != io.EOF {
		return nil, err
	}
	charset := charsetOf(head)
	_, _ = l.raw.Discard(len(charset.bom)) // buffered already
	if charset.utf16 != nil {
		l.text = bufio.NewReader(charset.utf16.NewDecoder().Reader(l.raw))
	}
	return head, nil
}

// next returns a line without its end, or io.EOF. The line lasts until the next read.
func (l *lineReader) next() ([]byte, error) {
	line, err := l.text.ReadSlice('\n')
	if errors.Is(err, bufio.ErrBufferFull) {
		l.long = append(l.long[:0], line...)
		for errors.Is(err, bufio.ErrBufferFull) {
			line, err = l.text.ReadSlice('\n')
			l.long = append(l.long, line[:min(len(line), maxLineBytes-len(l.long))]...)
		}
		line = l.long
	}
	if err != nil && (err != io.EOF || len(line) == 0) {
		return nil, err
	}
	if line, ended := bytes.CutSuffix(line, []byte("\n")); ended {
		return bytes.TrimSuffix(line, []byte("\r")), nil
	}
	return line, nil
}

type cancellable struct {
	ctx    context.Context
	reader io.Reader
}

func (c cancellable) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.reader.Read(p)
}
