package wire

import (
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxDetailRunes is the protocol's limit on ErrorData.Detail.
const maxDetailRunes = 160

// detail formats one line. If that is too long its longest arguments give way,
// so that the format's own words, which say the cause and the mend, stay whole.
func detail(format string, args ...any) string {
	text := fmt.Sprintf(format, args...)
	if utf8.RuneCountInString(text) > maxDetailRunes {
		room, quoted := maxDetailRunes, make([]any, len(args))
		for i, arg := range args {
			quoted[i] = &excerpt{arg: arg, room: &room}
		}
		for ; room > 1 && utf8.RuneCountInString(text) > maxDetailRunes; room-- {
			text = fmt.Sprintf(format, quoted...)
		}
	}
	return strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp) {
			return ' '
		}
		return r
	}, shorten(text, maxDetailRunes))
}

// excerpt prints an argument in at most room runes.
type excerpt struct {
	arg  any
	room *int
	text string
}

func (e *excerpt) Format(out fmt.State, verb rune) {
	if e.text == "" { // once, because it may be as long as a frame
		e.text = shorten(fmt.Sprintf(fmt.FormatString(out, verb), e.arg), maxDetailRunes)
	}
	_, _ = io.WriteString(out, shorten(e.text, *e.room))
}

// shorten drops the middle, since an error has its cause first and its mend last.
func shorten(text string, runes int) string {
	if utf8.RuneCountInString(text) <= runes {
		return text
	}
	head, tail := 0, len(text)
	for range (runes - 1) / 2 {
		_, size := utf8.DecodeRuneInString(text[head:])
		head += size
	}
	for range runes / 2 {
		_, size := utf8.DecodeLastRuneInString(text[:tail])
		tail -= size
	}
	return text[:head] + "…" + text[tail:]
}
