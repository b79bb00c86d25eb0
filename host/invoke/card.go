package invoke

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/sidecar/sidecar/host/policy"
	"github.com/sidecar/sidecar/host/tool"
	"github.com/sidecar/sidecar/sdk/pluginpb"
	"github.com/sidecar/sidecar/sdk/wire"
)

const (
	// maxHarmlessEffects bounds the effects that a card lists beside those that ask.
	maxHarmlessEffects = 20
	// Counting what a delete would take stops at either of these.
	maxCountedFiles = 10_000
	maxCountingTime = 100 * time.Millisecond
)

// card says what the call will do, where, and why it asks.
func (b *batch) card(c *call) wire.Prompt {
	scope := c.setting.Scope
	card := wire.Prompt{
		Kind: wire.KindApproval, SubagentID: b.SubagentID, Command: b.show(c.command()), Description: c.reasons(), Cwd: b.showLine(c.where()),
		ToolID: c.ID, Tool: c.Name, Args: b.showArgs(c), Summary: b.showLine(c.summary), Effects: []wire.Effect{},
	}
	if b.SubagentID != "" {
		card.Description = "a subagent's " + card.Description // for clients that know no subagents
	}
	if remote := c.setting.Remote; remote != nil {
		card.Remote = remote.Link.Name
		card.Description += ", on " + b.showLine(card.Remote) // older clients show nothing else
	}
	deadline := time.Now().Add(maxCountingTime)
	for _, effect := range c.cardEffects() {
		text := effect.Describe(scope)
		if effect.Kind == policy.Delete && effect.IsPath && !scope.Remote {
			text = strings.TrimSuffix(text, ".") + countFiles(effect.Target, deadline)
		}
		card.Effects = append(card.Effects, wire.Effect{
			Kind: string(effect.Kind), Action: b.showLine(effect.Action), Target: b.showLine(effect.Target),
			Reason: string(effect.Reason), Text: b.showLine(text),
		})
	}
	b.addGitChanges(c, &card)
	for _, grant := range c.judgement.Grants {
		card.Covers = append(card.Covers, b.showLine(grant.Describe()))
	}
	b.describeUndo(c, &card)
	if c.tool.Previews {
		diff, err := c.tool.Backend.Preview(b.ctx, c.toolMessage())
		if card.Diff = b.show(strings.ReplaceAll(diff, "\r\n", "\n")); err != nil || diff == "" {
			card.Command = b.show(c.Name + " " + c.args.JSON) // nothing else would show the new content
		}
	}
	return card
}

// cardEffects lists the effects that ask, and then the other changes.
func (c *call) cardEffects() []policy.Effect {
	effects := slices.Clone(c.judgement.Flagged)
	room := len(effects) + maxHarmlessEffects
	for _, effect := range c.analysis.Effects {
		listed := func(e policy.Effect) bool {
			return e.Kind == effect.Kind && e.Action == effect.Action && e.Target == effect.Target
		}
		if len(effects) < room && effect.Kind != policy.Read && !slices.ContainsFunc(effects, listed) {
			effect.Reason = ""
			effects = append(effects, effect)
		}
	}
	return effects
}

// countFiles says how much is in a folder; it is empty for anything else.
func countFiles(root string, deadline time.Time) string {
	count, isFolder, complete := 0, false, true
	_ = filepath.WalkDir(root, func(_ string, entry fs.DirEntry, err error) error {
		switch {
		case count >= maxCountedFiles || time.Now().After(deadline):
			complete = false
			return fs.SkipAll
		case err != nil: // what cannot be read is not counted
		case entry.IsDir():
			isFolder = true
		default:
			count++
		}
		return nil
	})
	switch {
	case !isFolder:
		return ""
	case !complete:
		return fmt.Sprintf(": at least %d files", count)
	case count == 1:
		return ": 1 file"
	}
	return fmt.Sprintf(": %d files", count)
}

// command is the call as a person reads it.
func (c *call) command() string {
	if c.args.JSON == "" {
		return c.Name + " " + c.Arguments
	}
	if c.tool.Builtin {
		if command, declared := c.meaning(pluginpb.Meaning_MEANING_COMMAND); declared {
			return command
		}
		if code, declared := c.meaning(pluginpb.Meaning_MEANING_CODE); declared {
			return c.Name + " <<'CODE'\n" + code + "\nCODE"
		}
		if len(c.paths) > 0 && (c.tool.Previews || len(c.args.Fields) == 1) {
			return c.Name + " " + strings.Join(slices.Sorted(maps.Values(c.paths)), " ")
		}
	}
	return c.Name + " " + c.args.JSON
}

func (b *batch) show(text string) string { return b.Secrets.Show(text) }

func (b *batch) showLine(text string) string { return strings.ReplaceAll(b.show(text), "\n", `\n`) }

func (b *batch) showArgs(c *call) json.RawMessage {
	return json.RawMessage(tool.Encode(tool.MapStrings(c.args.Fields, b.show)))
}

func firstLine(text string) string {
	const maxRunes = 200
	line, _, more := strings.Cut(strings.TrimSpace(text), "\n")
	if runes := []rune(line); len(runes) > maxRunes {
		line, more = string(runes[:maxRunes]), true
	}
	if more {
		line += " …"
	}
	return line
}
