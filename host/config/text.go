package config

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"unicode/utf16"
)

const maxFileSize = 1 << 20

// ReadText returns a file as UTF-8 without a byte order mark. Line ends are kept.
func ReadText(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	return DecodeText(path, file, maxFileSize)
}

// DecodeText is ReadText for a reader, with another limit. path is for the errors.
func DecodeText(path string, file io.Reader, limit int) (string, error) {
	data, err := io.ReadAll(io.LimitReader(file, int64(limit)+1))
	if err != nil {
		return "", err
	}
	if len(data) > limit {
		return "", fmt.Errorf("%s is over the limit of %d MiB; is it the right file?", path, limit>>20)
	}
	if order := utf16Order(data); order != nil {
		if len(data)%2 != 0 {
			return "", fmt.Errorf("%s is damaged UTF-16; save it as UTF-8", path)
		}
		units := make([]uint16, len(data)/2)
		for i := range units {
			units[i] = order.Uint16(data[2*i:])
		}
		data = []byte(string(utf16.Decode(units)))
	}
	if bytes.IndexByte(data, 0) >= 0 {
		return "", fmt.Errorf("%s is not text, or mixes encodings; save it as UTF-8", path)
	}
	return string(bytes.TrimPrefix(data, []byte("\uFEFF"))), nil
}

// utf16Order recognises UTF-16 by its mark, or by the zero half of a first ASCII character.
func utf16Order(data []byte) binary.ByteOrder {
	switch {
	case len(data) < 2:
		return nil
	case data[0] == 0xFF && data[1] == 0xFE, data[1] == 0:
		return binary.LittleEndian
	case data[0] == 0xFE && data[1] == 0xFF, data[0] == 0:
		return binary.BigEndian
	}
	return nil
}
