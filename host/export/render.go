package export

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"html"
	"slices"
	"strings"
	"time"

	"github.com/sidecar/sidecar/host/transcript"
)

func utc(seconds float64) string {
	return time.Unix(int64(seconds), 0).UTC().Format("2006-01-02 15:04:05 UTC")
}

func (d *Document) heading() string { return cmp.Or(d.Title, "Session "+d.ID) }

func (d *Document) facts() [][2]string {
	return [][2]string{
		{"Session", d.ID}, {"Source", d.Source}, {"Model", d.Model}, {"Title", d.Title},
		{"Started", utc(d.StartedAt)}, {"Messages", fmt.Sprint(d.MessageCount)},
	}
}

func (m Message) heading() string {
	role := map[string]string{transcript.User: "User", transcript.Assistant: "Assistant", transcript.Tool: "Tool"}[m.Role]
	return role + " · " + utc(m.Timestamp)
}

// Markdown has the conversation as it stands. What a tool got or gave is fenced.
func (d *Document) Markdown() string {
	var page strings.Builder
	line := func(text string) string { return html.EscapeString(strings.Join(strings.Fields(text), " ")) }
	folded := func(summary, text string) {
		fence := strings.Repeat("`", max(3, longestBackticks(text)+1))
		fmt.Fprintf(&page, "\n<details><summary>%s</summary>\n\n%s\n%s\n%s\n\n</details>\n", line(summary), fence, text, fence)
	}
	fmt.Fprintf(&page, "# %s\n\n", line(d.heading()))
	for _, fact := range d.facts() {
		fmt.Fprintf(&page, "- %s: %s\n", fact[0], line(fact[1]))
	}
	for _, m := range d.Messages {
		if !m.active() {
			continue
		}
		fmt.Fprintf(&page, "\n## %s\n", m.heading())
		if m.Role == transcript.Tool {
			folded("Result of "+m.ToolName, string(m.Content))
		} else if m.Content != "" {
			fmt.Fprintf(&page, "\n%s\n", m.Content)
		}
		for _, call := range m.ToolCalls {
			folded("Call of "+call.Function.Name, string(call.Function.Arguments))
		}
	}
	return page.String()
}

func longestBackticks(text string) (longest int) {
	run := 0
	for i := range len(text) {
		if run++; text[i] != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	return longest
}

const htmlHead = `<!doctype html>
<html><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<style>
:root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif }
body { max-width: 50rem; margin: 2rem auto; padding: 0 1rem }
dl { display: grid; grid-template-columns: max-content 1fr; gap: 0 1rem; opacity: .7 } dd { margin: 0 }
section { margin: 1rem 0; padding: .5rem 1rem; border-radius: .5rem } .user { background: #8882 }
h2 { margin: 0; font-size: .8rem; opacity: .6 } summary { cursor: pointer } img { max-width: 100%% }
p, pre { margin: .25rem 0; white-space: pre-wrap; overflow-wrap: anywhere }
</style><title>%[1]s</title></head>
<body><h1 dir="auto">%[1]s</h1>
`

// HTML is one page that loads nothing and runs nothing. All text in it is inert.
func (d *Document) HTML() string {
	var page strings.Builder
	text := html.EscapeString
	folded := func(summary, body string) {
		fmt.Fprintf(&page, "<details><summary>%s</summary><pre>%s</pre></details>\n", text(summary), text(body))
	}
	fmt.Fprintf(&page, htmlHead+"<dl>", text(d.heading()))
	for _, fact := range d.facts() {
		fmt.Fprintf(&page, "<dt>%s</dt><dd>%s</dd>", fact[0], text(fact[1]))
	}
	page.WriteString("</dl>\n")
	for _, m := range d.Messages {
		if !m.active() {
			continue
		}
		fmt.Fprintf(&page, "<section class=\"%s\"><h2>%s</h2>\n", text(m.Role), m.heading())
		if m.Role == transcript.Tool {
			folded("Result of "+m.ToolName, string(m.Content))
		} else if m.Content != "" {
			fmt.Fprintf(&page, "<p dir=\"auto\">%s</p>\n", text(string(m.Content)))
		}
		for _, call := range m.ToolCalls {
			folded("Call of "+call.Function.Name, string(call.Function.Arguments))
		}
		for _, image := range m.Images {
			if slices.Contains(transcript.ImageTypes, image.MIME) {
				fmt.Fprintf(&page, "<img alt=\"A picture in the message\" src=\"data:%s;base64,%s\">\n", image.MIME, base64.StdEncoding.EncodeToString(image.Data))
			}
		}
		page.WriteString("</section>\n")
	}
	page.WriteString("</body></html>\n")
	return page.String()
}
