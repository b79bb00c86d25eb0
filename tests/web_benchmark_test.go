package tests

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"testing"

	. "github.com/sidecar/sidecar/tests/harness"
)

// importLongSession adds a session that is named for its length.
func importLongSession(h *Host, length int) {
	messages := make([]Args, length)
	for i := range messages {
		messages[i] = Args{"role": []string{"user", "assistant"}[i%2], "content": fmt.Sprintf("Message number %d.\n\n- **bold**\n- `code`", i)}
	}
	document, err := json.Marshal(Args{"id": "long", "title": fmt.Sprint(length, " messages"), "cwd": h.Project, "messages": messages})
	Must(h.T, err)
	Equal(h.T, "import", h.Run(string(document), "import", "-").Stderr, "")
}

// BenchmarkPage reports the processor time of the page's main thread, from the event to the painted frame.
func BenchmarkPage(b *testing.B) {
	const frame = "new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)))"
	browser := NewBrowser(b)
	for _, length := range []int{50, 5000} {
		for _, event := range []string{"keystroke", "delta"} {
			b.Run(fmt.Sprint(event, "/", length), func(b *testing.B) {
				w := NewWorld(b)
				w.Configure("[model]\ncontext_window = 2000000")
				h, tab, pieces := w.Serve(), browser.NewTab(b), make(chan string)
				defer close(pieces)
				importLongSession(h, length)
				h.Model.Script(func(w http.ResponseWriter, _ *http.Request) {
					for piece := range pieces {
						Delta(w, Args{"content": piece})
					}
					Finish(w, "stop")
				})
				tab.Join(h)
				tab.Do("click", fmt.Sprint(length, " messages"))
				tab.Sees(".reply", fmt.Sprint("number ", length-1))
				tab.Send("go")
				pieces <- "Streaming"
				tab.Sees(".reply", "Streaming")
				tab.Do("eval", `new MutationObserver(() => window.drawn?.()).observe(document.querySelector(".transcript"), {subtree: true, childList: true})`)
				busy := func() float64 {
					seconds, err := strconv.ParseFloat(tab.Do("busy"), 64)
					Must(b, err)
					return seconds
				}
				before := busy()
				for b.Loop() {
					if event == "keystroke" {
						tab.Do("press", "x")
						tab.Do("eval", frame)
					} else {
						tab.Do("eval", "void (window.next = new Promise((drawn) => { window.drawn = drawn }))")
						pieces <- " word"
						tab.Do("eval", "next.then(() => "+frame+")")
					}
				}
				b.ReportMetric((busy()-before)*1000/float64(b.N), "cpu-ms/op")
			})
		}
	}
}
