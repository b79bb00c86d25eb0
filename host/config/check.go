package config

import (
	"fmt"
	"net"
	"net/url"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// WantURL says what CleanURL accepts, in words that follow "must be".
const WantURL = "a URL that starts with http:// or https://, such as http://localhost:11434/v1"

// checkText returns text in its usual form, or what it should have been. It
// never repeats the text, which may be a key pasted into the wrong place.
func checkText(text string, tag reflect.StructTag) (clean, want string) {
	if enum, ok := tag.Lookup("enum"); ok {
		if valid := strings.Split(enum, ","); !slices.Contains(valid, text) {
			want = `one of "` + strings.Join(valid, `", "`) + `"`
			if near := Nearest(text, valid); near != "" {
				want += fmt.Sprintf("; did you mean %q?", near)
			}
			return "", want
		}
	}
	switch tag.Get("format") {
	case "url":
		clean, ok := CleanURL(text)
		if !ok && text != "" {
			return "", WantURL
		}
		return clean, ""
	case "variable":
		if text != "" && !IsVariable(text) {
			return "", "the name of a variable, such as OPENAI_API_KEY; the key itself goes in .env"
		}
	case "path":
		if !filepath.IsAbs(text) && !strings.HasPrefix(text, "/") && !strings.HasPrefix(text, "~/") {
			return "", "a path that starts with / or ~/"
		}
	case "address":
		_, port, _ := net.SplitHostPort(text)
		if _, err := strconv.ParseUint(port, 10, 16); err != nil {
			return "", `a host and a port, such as "127.0.0.1:8080"`
		}
	}
	return text, ""
}

// CleanURL returns an HTTP URL without surrounding space or a trailing slash.
func CleanURL(text string) (clean string, ok bool) {
	u, err := url.Parse(strings.TrimSpace(text))
	if err != nil || u.Hostname() == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return "", false
	}
	u.Path, u.RawPath = strings.TrimRight(u.Path, "/"), strings.TrimRight(u.RawPath, "/")
	return u.String(), true
}

// IsVariable reports whether name can name an environment variable.
func IsVariable(name string) bool {
	for i, c := range name {
		letter := c == '_' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
		if !letter && (i == 0 || c < '0' || c > '9') {
			return false
		}
	}
	return name != ""
}
