package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

// The scripts ask `sidecar complete`, so an upgrade cannot outdate them. Where it offers nothing, they offer files.
const (
	bashCompletion = `_sidecar() {
  local word rest
  COMPREPLY=()
  while IFS=$'\t' read -r word rest; do
    COMPREPLY+=("$word")
  done < <(sidecar complete -- "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _sidecar sidecar
`
	zshCompletion = `_sidecar() {
  local -a offers
  compset -P '--*='
  offers=(${(f)"$(sidecar complete -- "${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#offers )); then
    offers=("${(@)offers/$'\t'/:}")
    _describe sidecar offers
  else
    _files
  fi
}
compdef _sidecar sidecar
`
	fishCompletion = `function __sidecar_offers
    set -l word (commandline -ct)
    set -l flag (string match -r -- '^--[^=]*=' "$word")
    set -l offers (sidecar complete -- (commandline -opc)[2..-1] "$word" 2>/dev/null)
    test (count $offers) -gt 0; and printf '%s\n' "$flag"$offers
end
complete -c sidecar -n '__sidecar_offers >/dev/null' -f -a '(__sidecar_offers)'
`
)

func (c completionCommand) Run(*Program) error {
	_, err := fmt.Print(map[string]string{"bash": bashCompletion, "zsh": zshCompletion, "fish": fishCompletion}[c.Shell])
	return err
}

// completeCommand prints what the last word could become, each with a tab and its help.
type completeCommand struct {
	Words []string `arg:"" sep:"none"`
}

func (c completeCommand) Run(*Program) error {
	parser, err := kong.New(&commands{})
	if err != nil {
		return err
	}
	before, word := c.Words[:len(c.Words)-1], c.Words[len(c.Words)-1]
	// For --flag=value, bash makes a word of the = and the others do not.
	if flag, value, joined := strings.Cut(word, "="); word == "=" {
		word = ""
	} else if joined && strings.HasPrefix(flag, "--") {
		before, word = append(before, flag), value
	}
	for _, offer := range offers(parser.Model.Node, before, strings.HasPrefix(word, "-")) {
		if strings.HasPrefix(offer, word) {
			fmt.Println(offer)
		}
	}
	return nil
}

func offers(node *kong.Node, before []string, wantsFlag bool) (found []string) {
	var awaited *kong.Flag
	arguments := 0
	for _, word := range before {
		child := slices.IndexFunc(node.Children, func(n *kong.Node) bool { return n.Name == word })
		switch {
		case word == "--":
			return nil
		case word == "=":
		case awaited != nil:
			awaited = nil
		case strings.HasPrefix(word, "-"):
			for _, flag := range flagsOf(node) {
				if !flag.IsBool() && (word == "--"+flag.Name || word == "-"+string(flag.Short)) {
					awaited = flag
				}
			}
		case child >= 0:
			node = node.Children[child]
		default:
			arguments++
		}
	}
	switch {
	case awaited != nil:
		return choices(awaited.Value)
	case wantsFlag:
		for _, flag := range flagsOf(node) {
			found = append(found, "--"+flag.Name+"\t"+flag.Help)
		}
	case arguments < len(node.Positional):
		return choices(node.Positional[arguments])
	case arguments == 0:
		for _, child := range node.Children {
			if !child.Hidden {
				found = append(found, child.Name+"\t"+child.Help)
			}
		}
	}
	return found
}

// flagsOf includes the flags of the command that runs when none is named.
func flagsOf(node *kong.Node) []*kong.Flag {
	if node.DefaultCmd != nil {
		node = node.DefaultCmd
	}
	return slices.Concat(node.AllFlags(true)...)
}

func choices(value *kong.Value) []string {
	if value.Enum == "" {
		return nil
	}
	return value.EnumSlice()
}
