package api

import (
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// overflowWords is how servers say that a request does not fit. No status or code is common to them.
var overflowWords = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(strings.Join([]string{
		`context_length_exceeded|exceed_context_size|context_window_exceeded|request_too_large|prompt_tokens_exceeded`,
		`(prompt|input|conversation) (is )?too long|prompt (is too large|exceeds max length)`,
		`(exceed\w*|greater than|larger than|longer than|overflows?)[^.]{0,40} (context (length|size|window|limit)|model.s max|(maximum|max) (model|prompt|input|sequence|allowed input) length|max_model_len|model token limit)`,
		`maximum (context|prompt) length`,
		`context (length|size|window|limit)[^.]{0,20} (exceed|overflow|of only)`,
		`(input|prompt) token count[^.]{0,30} exceeds`,
		`input tokens exceed|reduce the length of the (messages|input|prompt)|too many (input )?tokens: `,
		`max_new_tokens. must be <=|inputs. must have less than`,
	}, "|"))
})

// windowWords find the size of the context in such an error. The first that matches wins.
var windowWords = sync.OnceValue(func() (patterns []*regexp.Regexp) {
	for _, pattern := range []string{
		`"n_ctx": ?N`,
		`N maximum`,
		`context limit: [\d +]+> N`,
		`(?:context (?:length|size|window)|(?:prompt|model) length|max_model_len|token limit|tokens allowed|limit)(?: is| of)?(?: only)?:? \(?N`,
		`must (?:be <=|have less than) N`,
	} {
		patterns = append(patterns, regexp.MustCompile(strings.Replace(pattern, "N", `(\d{1,3}(?:,\d{3})+|\d+)`, 1)))
	}
	return patterns
})

// noteOverflow reads the whole body, because gateways nest the cause and llama.cpp gives the size beside its message.
func (e *Error) noteOverflow(body []byte) {
	if e.Status == http.StatusTooManyRequests || e.Status == http.StatusUnauthorized {
		return
	}
	text := strings.ToLower(e.Detail[:min(len(e.Detail), maxErrorBody)] + ". " + string(body[:min(len(body), maxErrorBody)]))
	// A limit on tokens per minute is worded much like one on the context.
	if strings.Contains(text, "per minute") || e.Status != http.StatusRequestEntityTooLarge && !overflowWords().MatchString(text) {
		return
	}
	e.Overflow, e.Temporary = true, false
	e.Mend = "send less at once, start a new session, or choose a model with a larger context"
	if e.Status == http.StatusRequestEntityTooLarge && !strings.Contains(text, "token") {
		return // any number is in bytes
	}
	for _, pattern := range windowWords() {
		if match := pattern.FindStringSubmatch(text); match != nil {
			e.Window, _ = strconv.Atoi(strings.ReplaceAll(match[1], ",", ""))
			return
		}
	}
}
