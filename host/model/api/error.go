package api

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// OrSetup ends the advice for every mistake that the setup command can mend.
const OrSetup = ", or run `sidecar setup`"

const (
	mendURL   = "check base_url, which usually ends in /v1" + OrSetup
	mendLater = "try again later, or choose another model"
	maxDetail = 500
)

// Error is a failed request, worded for the user. It never holds the key.
type Error struct {
	Status    int    // the HTTP status, or the one that an error in a stream stands for; else 0
	Detail    string // the server's own words
	Mend      string // what the user can do
	Temporary bool
	Overflow  bool // the request was too large for the model's context
	Window    int  // the size of that context, if the server said

	url, what  string
	retryAfter *time.Duration
}

func (e *Error) Error() string { return e.Cause() + "; " + e.Mend }

// Cause is the message without the advice.
func (e *Error) Cause() string {
	cause := "the model server at " + e.url + " " + e.what
	if e.Detail != "" {
		cause += ": " + strings.TrimSuffix(e.Detail, ".")
	}
	return cause
}

// Mentions reports whether the server's words hold any of the phrases, which are in lower case.
func (e *Error) Mentions(phrases ...string) bool {
	detail := strings.ToLower(e.Detail)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(detail, phrase) })
}

// Declined is a reply that the vendor's filter stopped.
func Declined() error {
	return &Error{what: "stopped the reply under its content policy", Mend: "word the request differently, or choose another model"}
}

// Cut is a reply that ended early.
func Cut() error {
	return &Error{what: "broke off its reply", Mend: mendLater, Temporary: true}
}

// Unreadable is a reply in some other format than the API's.
func Unreadable(body []byte) error {
	if isHTML(body) {
		return &Error{what: "answered with a web page", Mend: mendURL}
	}
	return &Error{what: "sent something that is not a model's reply", Detail: string(body), Mend: mendURL}
}

// Garbled is an event that cannot be decoded.
func Garbled(data []byte) error {
	return &Error{what: "sent a broken event", Detail: string(data), Mend: mendLater, Temporary: true}
}

// TooLarge is a reply over one of the limits.
func TooLarge() error {
	what := fmt.Sprintf("sent a reply over the limit of %d MiB or %d calls, or of JSON's depth or values", MaxReplySize>>20, MaxCalls)
	return &Error{what: what, Mend: "ask for less at once, or set an output limit on the server"}
}

// Reported is an error object inside a reply whose status was 200.
func Reported(body []byte) error {
	detail, code, status := describe(body)
	permanent := strings.Contains(code, "invalid") || strings.Contains(code, "context") || strings.Contains(code, "quota")
	if status >= 400 && status < 600 {
		permanent = !isTemporary(status, code)
	}
	failure := &Error{Status: status, what: "reported an error", Detail: detail, Mend: mendLater, Temporary: !permanent}
	failure.noteOverflow(body)
	return failure
}

func isTemporary(status int, code string) bool {
	if status == http.StatusTooManyRequests {
		return !strings.Contains(code, "insufficient_quota")
	}
	return status == http.StatusRequestTimeout || status >= 500 && status != http.StatusNotImplemented
}

// refusal explains a status other than success.
func (e Endpoint) refusal(response *http.Response, body []byte) *Error {
	status := response.StatusCode
	detail, code, _ := describe(body)
	failure := &Error{
		Status: status, Detail: detail, Temporary: isTemporary(status, code), retryAfter: retryAfter(response.Header),
		what: strings.TrimSpace(fmt.Sprintf("answered %d %s", status, http.StatusText(status))),
	}
	switch {
	case status < 400:
		failure.Detail = "it redirects to " + publicURL(response.Header.Get("Location"))
		failure.Mend = "if you trust that address, put it in base_url"
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		failure.Mend = e.KeyMend
	case status == http.StatusNotFound, status == http.StatusMethodNotAllowed, status == http.StatusNotImplemented:
		failure.Mend = "check the model's name and base_url, which usually ends in /v1" + OrSetup
	case failure.Temporary:
		failure.Mend = mendLater
	case status == http.StatusPaymentRequired, status == http.StatusTooManyRequests:
		failure.Mend = "check the account's credit and limits"
	default:
		failure.Mend = "check that the model exists, supports tools and has room for this session"
	}
	failure.noteOverflow(body)
	return failure
}

// describe finds the message, the codes and the status in the many shapes of an error body.
func describe(body []byte) (message, code string, status int) {
	var value any
	if isHTML(body) {
		return "a web page", "", 0
	}
	if json.Unmarshal(body, &value) != nil {
		return string(body), "", 0
	}
	if list, ok := value.([]any); ok && len(list) > 0 {
		value = list[0]
	}
	fields, _ := value.(map[string]any)
	if inner, ok := fields["error"].(map[string]any); ok {
		fields = inner
	}
	text := func(name string) string { s, _ := fields[name].(string); return s }
	status, _ = strconv.Atoi(fmt.Sprint(fields["code"]))
	message = cmp.Or(text("message"), text("error"), text("detail"), string(body))
	// OpenRouter's message only says that the provider behind it failed.
	metadata, _ := fields["metadata"].(map[string]any)
	if raw, _ := metadata["raw"].(string); raw != "" {
		cause, _, _ := describe([]byte(raw))
		message += ": " + cause
	}
	return message, text("code") + " " + text("type"), status
}

func isHTML(body []byte) bool {
	return strings.HasPrefix(strings.TrimSpace(string(body[:min(len(body), 256)])), "<")
}

func retryAfter(header http.Header) *time.Duration {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds >= 0 {
		return new(time.Duration(min(seconds, 1e9) * float64(time.Second)))
	}
	if date, err := http.ParseTime(value); err == nil {
		return new(max(0, time.Until(date)))
	}
	return nil
}

// publicURL leaves out the parts of a URL that may hold a secret.
func publicURL(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return "an invalid URL"
	}
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String()
}

// printable makes a server's words one short line without the key or control characters.
func printable(text string, keys []string) string {
	for _, key := range keys {
		if len(key) >= 4 { // a shorter one is a placeholder, and part of ordinary words
			text = strings.ReplaceAll(text, key, "[key]")
		}
	}
	if len(text) > maxDetail {
		text = text[:maxDetail] + "…"
	}
	words := strings.FieldsFunc(strings.ToValidUTF8(text, ""), func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	return strings.Join(words, " ")
}
