package gitignore

import (
	"io/fs"
	"regexp"
	"strings"
	"testing"
)

func FuzzRules(f *testing.F) {
	for _, seed := range [][2]string{{"*.log\n!keep.log", "a/keep.log"}, {"/a/**\nb/", "a/b"}, {"**/{x}[a-c]\\ \n#c", "d/{x}b "}, {"[", "!#*"}} {
		f.Add(seed[0], seed[1], true)
	}
	special := regexp.MustCompile(`[*?\[\]{}\\!# ]`)
	f.Fuzz(func(t *testing.T, text, name string, isFolder bool) {
		if !fs.ValidPath(name) || name == "." || strings.ContainsAny(name, "\r\n") || strings.HasPrefix(text, "\ufeff") {
			return
		}
		ignores := func(text string) bool { return Rules{}.With("/p", text).Ignore("/p/"+name, isFolder) }
		if ignores(text) != ignores("\ufeff"+strings.ReplaceAll(text, "\n", "\r\n")+"\r\n# note") {
			t.Error("a BOM, CRLF or a comment changes the answer")
		}
		literal := "/" + special.ReplaceAllString(name, `\$0`)
		if !ignores(text+"\n"+literal) || ignores(text+"\n!"+literal) {
			t.Errorf("the last rule, %q, does not decide", literal)
		}
		slow := Rules{}.With("/p", text)
		for i := range slow {
			slow[i].tail = ""
		}
		if slow.Ignore("/p/"+name, isFolder) != ignores(text) {
			t.Error("the short cut changes the answer")
		}
	})
}
