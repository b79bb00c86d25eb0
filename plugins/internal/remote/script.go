package remote

import (
	_ "embed"
	"fmt"
	"strings"

	"github.com/sidecar/sidecar/plugins/internal/proctree"
)

//go:embed watch.bash
var watchScript string

// AgentVariable belongs to one connection, so a program gets the live value and
// a session never keeps it.
const AgentVariable = "SSH_AUTH_SOCK"

// Quote makes text one word for bash.
func Quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// script is what bash reads from stdin, so that no process list shows the
// environment. The braces keep any of it from running unless all has arrived.
func script(tag string, spec proctree.Spec) string {
	var s strings.Builder
	fmt.Fprintf(&s, "{\ntag=%s silence=%d dir=%s program=%s\nbecome() {\n", tag, int(maxSilence.Seconds()), Quote(spec.Dir), Quote(spec.Path))
	if spec.Env != nil {
		s.WriteString(`for name in $(compgen -e); do [[ $name = ` + AgentVariable + ` ]] || export -n "$name"; done` + "\n")
	}
	for _, entry := range spec.Env {
		fmt.Fprintf(&s, "export -- %s\n", Quote(entry))
	}
	s.WriteString(`exec "$1"`)
	for _, arg := range spec.Args[1:] {
		s.WriteString(" " + Quote(arg))
	}
	s.WriteString(" >&4 2>&5 4>&- 5>&-\n}\n")
	for line := range strings.Lines(watchScript) {
		// A checkout on Windows may have given the file other line ends.
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			s.WriteString(line + "\n")
		}
	}
	s.WriteString("exit\n}\n")
	return s.String()
}

// escapeInput makes bytes one line that `printf %b` restores. Old versions of
// bash lose \1 and \177.
var escapeInput = strings.NewReplacer(`\`, `\\`, "\n", `\n`, "\x00", `\0000`, "\x01", `\0001`, "\x7f", `\0177`).Replace
