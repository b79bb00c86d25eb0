package prose

import (
	"slices"
	"strings"
	"testing"
)

func read(pieces ...string) (sentences []string) {
	var r Reader
	for _, piece := range pieces {
		sentences = append(sentences, r.Add(piece)...)
	}
	return append(sentences, r.End()...)
}

var examples = map[string]string{
	"Try localhost:3000/a 127.0.0.1:80 docs.rs/serde git@a.com:b/c.git now.": "Try now.",
	"Node.js/Deno and/or main.go:12 stay. Is it https://a.org/wiki/Москва?":  "Node.js/Deno and/or main.go:12 stay.|Is it?",
	"> [!NOTE]\n> See [docs][1].\n\n[1]: https://example.com/x":              "See docs.",
	"Here: ```sh\nmake all\n```\nThen more.":                                 "Here:|Then more.",
	"```ls -l``` lists it.\nMore.":                                           "lists it.|More.",
	"```md\n    ```\n    x\n    ```\ncode\n```\nEnd.":                        "End.",
	"1. Run:\n\n       make all\n\n   Wait.\n2. Done":                        "Run:|Wait.|Done",
	"Tree:\n├── a.go\n┌───┐\n│ b │\n└───┘\nEnd.":                             "Tree:|End.",
	"So:\n$$\n\\frac{a}{b}\n$$\n$$ x $$\n$5 in all.":                         "So:|$5 in all.",
	"From 3~5 to 2^10, or **7**.":                                            "From 3 5 to 2 10, or 7.",
	"It works. Does it? Yes!":                                                "It works.|Does it?|Yes!",
	"Version 1.2 is out, e.g. for Dr. J. Smith. Good.":                       "Version 1.2 is out, e.g. for Dr. J. Smith.|Good.",
	"A line that was\r\nwrapped.\r\n\r\nNo full stop\n\nhere":                "A line that was wrapped.|No full stop|here",
	"# Title\nText **bold** and _slanted_. ✅ Done":                           "Title|Text bold and slanted.|Done",
	"Steps:\n1. First\n2. Second\n    goes on\n- [x] Third":                  "Steps:|First|Second goes on|Third",
	"Run this:\n```sh\nrm x. y\n``` not yet\n- ```\n```\nThen stop.":         "Run this:|Then stop.",
	"- Item\n  ````\n  ```\n  code\n  ````\nAfter":                           "Item|After",
	"Cut off:\n~~~\nnever closed. Really.":                                   "Cut off:",
	"Code:\n\n    x = 1\n    y = 2\n\nText":                                  "Code:|Text",
	"Sizes:\n| a. | b |\n|---|---|\n| 1 | 2 |\nname | size\n-- | --\nEnd.":   "Sizes:|End.",
	"See [the docs](https://example.com/a_(b)) or https://example.com/x.":    "See the docs or.",
	"Go to <https://example.com>, www.example.com (http://a.b/c) now.":       "Go to, now.",
	"![a chart](c.png) It is in `main.go`, by `cat a | wc. x`. Fine.":        "It is in main.go, by.|Fine.",
	"Use ``a ` b`` here. A stray ` tick stays.":                              "Use here.|A stray tick stays.",
	"> Quoted.\n\n---\n\n42":                                                 "Quoted.|42",
	"你好。再见！Привет. Да.":                                                      "你好。|再见！|Привет.|Да.",
	"\x1b[1mHash " + strings.Repeat("ab", 2000) + " ends.":                   "1mHash|ends.",
}

func TestSpeaksOnlyProse(t *testing.T) {
	for markdown, want := range examples {
		if got := strings.Join(read(markdown), "|"); got != want {
			t.Errorf("%.100q\n got %q\nwant %q", markdown, got, want)
		}
	}
}

func TestASentenceIsGivenAsSoonAsItEnds(t *testing.T) {
	var r Reader
	if got := r.Add("First one. Sec"); !slices.Equal(got, []string{"First one."}) {
		t.Errorf("got %q", got)
	}
}

func FuzzCuttingChangesNothing(f *testing.F) {
	for markdown := range examples {
		f.Add(markdown)
	}
	f.Add(strings.Repeat("語", 2000))
	f.Fuzz(func(t *testing.T, markdown string) {
		whole := read(markdown)
		if cut := read(strings.Split(markdown, "")...); !slices.Equal(whole, cut) {
			t.Errorf("whole: %q\n  cut: %q", whole, cut)
		}
		for _, sentence := range whole {
			if len(sentence) > 4*longSentence || strings.ContainsAny(sentence, "\n\x1b`") {
				t.Errorf("unfit to be spoken: %q", sentence)
			}
		}
	})
}
