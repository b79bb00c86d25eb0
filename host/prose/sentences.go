package prose

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

const (
	// A sentence this long is cut at the next space, and one twice as long anywhere.
	longSentence = 400
	// Nobody wants to hear a longer run of Latin letters: it is a hash, a key or a path.
	longWord = 40
)

// sentences collects the text of prose lines and cuts it where a speaker would stop.
type sentences struct {
	text []byte
	done []string

	ticks  int    // in the run of backticks that is being read
	opener int    // in the run that opened a span of code; 0 outside one
	code   []byte // the span so far
	word   int    // how many bytes of ASCII the text ends with, without a space
}

func (s *sentences) inCode() bool {
	s.endTicks()
	return s.opener > 0
}

func (s *sentences) write(c rune) {
	if c == '`' {
		s.ticks++
		return
	}
	if s.inCode() {
		if c != '\n' {
			if len(s.code) < longSentence {
				s.code = utf8.AppendRune(s.code, c)
			}
			return
		}
		s.text, s.opener = append(s.text, s.code...), 0 // a stray backtick
	}
	isSpace := unicode.IsSpace(c)
	if s.word++; isSpace || c > unicode.MaxASCII {
		s.word = 0
	}
	switch {
	case isSpace && (len(s.text) > longSentence || endsSentence(s.text)):
		s.cut()
	case s.word > longSentence: // it will be dropped, and must not be cut into something that is not
	default:
		s.text = utf8.AppendRune(s.text, c)
		if strings.ContainsRune("。！？", c) || len(s.text) > 2*longSentence && s.word == 0 {
			s.cut()
		}
	}
}

// endTicks opens or closes a span. Of code, only a plain name is said.
func (s *sentences) endTicks() {
	switch {
	case s.ticks == 0:
	case s.opener == 0:
		s.opener, s.code = s.ticks, s.code[:0]
	case s.opener == s.ticks:
		s.opener = 0
		if !strings.ContainsFunc(string(s.code), func(c rune) bool { return !isAlphanumeric(c) && !strings.ContainsRune("._-", c) }) {
			s.text = append(s.text, s.code...)
		}
	}
	s.ticks = 0
}

var abbreviations = strings.Fields("e.g i.e vs cf mr mrs ms dr prof st approx z.b")

func endsSentence(text []byte) bool {
	tail := strings.TrimRight(string(text[max(0, len(text)-16):]), `"')]*_”’»`)
	last, _ := utf8.DecodeLastRuneInString(tail)
	if last != '.' {
		return strings.ContainsRune("!?…؟।", last)
	}
	word := strings.TrimSuffix(tail[strings.LastIndexAny(tail, " \n(")+1:], ".")
	isInitial := len(word) == 1 && unicode.IsUpper(rune(word[0]))
	return !isInitial && !slices.Contains(abbreviations, strings.ToLower(word))
}

func (s *sentences) cut() {
	if sentence := spoken(string(s.text)); strings.ContainsFunc(sentence, isAlphanumeric) {
		s.done = append(s.done, sentence)
	}
	s.text, s.word = s.text[:0], 0
}

func (s *sentences) drain() []string {
	done := s.done
	s.done = nil
	return done
}

var unspoken = sync.OnceValue(func() *regexp.Regexp {
	const (
		image   = `!\[[^\]]*\]\([^)]*\)?`
		target  = `\]\([^()]*(?:\([^()]*\)[^()]*)*\)?`
		tag     = `</?[a-zA-Z][^<>]*>`
		domain  = `[a-z0-9-]+(?:\.[a-z0-9-]+)*\.[a-z]{2,}`
		local   = `(?:localhost|\d{1,3}(?:\.\d{1,3}){3})`
		letters = `\p{Latin}\p{Greek}\p{Cyrillic}` // not of scripts that may follow an address without a space
		origin  = `[a-zA-Z][a-zA-Z0-9+.-]*://|www\.|\bgit@|\b` + domain + `(?::\d+)?/|\b` + local + `(?:/|:\d)`
		address = `(?:\[[^\]]+\]: )?\(?(?:` + origin + `)(?:[!-~` + letters + `]*[\w/=#)` + letters + `-])?`
		box     = `\[[ xX]\]|\[\^\w+\]|\]\[[^\]]*\]|\[![A-Z]+\]`
	)
	return regexp.MustCompile(strings.Join([]string{image, target, tag, address, box}, "|"))
})

// Without its sign, 2^10 would be said as 210.
var signBetweenDigits = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b[*~^]+(\d)`) })

// spoken strips what is only meant for the eye.
func spoken(markdown string) string {
	markdown = signBetweenDigits().ReplaceAllString(markdown, " $1")
	plain := strings.Map(func(c rune) rune {
		switch {
		case c == '_', unicode.IsControl(c):
			return ' '
		case strings.ContainsRune("*~[]\\\u200D\uFE0F", c), unicode.In(c, unicode.So, unicode.Sk) && c != '°':
			return -1
		}
		return c
	}, unspoken().ReplaceAllString(markdown, ""))
	words := slices.DeleteFunc(strings.Fields(plain), func(word string) bool {
		return len(word) > longWord && len(word) == utf8.RuneCountInString(word)
	})
	return strings.TrimSpace(strings.NewReplacer(" . ", ". ", " , ", ", ", " ! ", "! ", " ? ", "? ").Replace(strings.Join(words, " ") + " "))
}

func isAlphanumeric(c rune) bool { return unicode.IsLetter(c) || unicode.IsDigit(c) }
