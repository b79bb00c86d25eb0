package policy

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"
)

// Describe says in one sentence what the effect does. Control characters in
// it are the command's own; whoever shows the sentence escapes them.
func (e Effect) Describe(s Scope) string {
	if e.IsPath {
		return e.describePath(newPlaces(s).shorten(filepath.ToSlash(e.Target)))
	}
	subject := "`" + abridge(strings.TrimSpace(e.Action+" "+e.Target)) + "`"
	switch e.Reason {
	case ReasonUnconfined, ReasonTooComplex:
		subject = "The command"
	case ReasonUnparsed:
		return fmt.Sprintf("The command %s: %s.", e.Reason.meaning().phrase, abridge(e.Target))
	case ReasonExecuteCode:
		subject = "`" + e.Action + "`"
	case ReasonClaimed:
		return fmt.Sprintf("`%s` says that it would %s %s.", e.Action, e.Kind, cmp.Or(abridge(e.Target), "something"))
	case "":
		return subject + " " + e.Kind.phrase() + "."
	}
	return subject + " " + e.Reason.meaning().phrase + "."
}

func (e Effect) describePath(name string) string {
	verb := "Writes"
	switch e.Kind {
	case Read:
		verb = "Reads"
	case Delete:
		verb = "Deletes"
	case Run:
		verb = "Runs"
	}
	switch e.Reason {
	case "":
		return fmt.Sprintf("%s %s.", verb, name)
	case ReasonRecursiveDelete:
		return fmt.Sprintf("Deletes %s and everything in it.", name)
	case ReasonBulkDelete:
		return fmt.Sprintf("Deletes every file that matches %s.", name)
	case ReasonWriteOutside, ReasonDeleteOutside, ReasonOutsideCode:
		return fmt.Sprintf("%s %s, outside the project.", verb, name)
	case ReasonCredentials:
		return fmt.Sprintf("%s %s, where credentials are kept.", verb, name)
	}
	return fmt.Sprintf("%s %s, which %s.", verb, name, e.Reason.meaning().phrase)
}

func (k Kind) phrase() string {
	switch k {
	case Read:
		return "changes nothing"
	case Run:
		return "runs the project's code or tools"
	case Network:
		return "uses the network"
	}
	return "makes everyday changes"
}

// shorten writes a path as people do: relative to the project, or from ~.
func (p *places) shorten(name string) string {
	switch {
	case name == p.project:
		return "the project folder"
	case within(name, p.project):
		return below(name, p.project)
	case name == p.home:
		return "~"
	case within(name, p.home):
		return "~/" + below(name, p.home)
	}
	return name
}

// abridge fits text on one line of a card, which shows the whole command too.
func abridge(text string) string {
	const most = 120
	text = strings.Join(strings.Fields(text), " ")
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most]) + "…"
	}
	return text
}
