// Package web holds the files of the page that the host serves.
package web

import "embed"

// Files has them under static/. page.js is generated, and committed because `go install` runs no generator.
//
//go:embed static
var Files embed.FS
