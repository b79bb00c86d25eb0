package slash

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/sidecar/sidecar/host/model"
	"github.com/sidecar/sidecar/host/session"
	"github.com/sidecar/sidecar/sdk/wire"
)

// say is a command's output, unless what it did has failed.
func say(err error, format string, args ...any) (wire.CommandResult, error) {
	return wire.CommandResult{Type: "exec", Output: strings.TrimRight(fmt.Sprintf(format, args...), "\n")}, err
}

func title(c Context, arg string) (wire.CommandResult, error) {
	if arg == "" {
		return say(nil, "Title: %s", cmp.Or(c.Session.Info().Title, "(none)"))
	}
	_, err := c.Session.Edit("rename", wire.RenamePayload{Title: arg})
	return say(err, "Title: %s", arg)
}

func retry(c Context, _ string) (wire.CommandResult, error) {
	last, err := c.Session.LastInput()
	if last == nil || last.Calls != nil {
		return say(err, "There is no prompt to send again.")
	} else if len(last.Images) > 0 || last.Context != "" {
		return say(nil, "The latest prompt came with a picture or context, which /retry would lose. Send it again yourself.")
	}
	_, err = c.Session.Edit("rewind", wire.RewindPayload{TargetMessageID: last.ID})
	return wire.CommandResult{Type: "send", Message: last.Content, Display: last.Content}, err
}

func compress(c Context, focus string) (wire.CommandResult, error) {
	result, err := c.Session.Edit("compress", wire.CompressPayload{Focus: focus})
	if err != nil {
		return wire.CommandResult{}, err
	}
	return say(nil, "Summarised %d messages.", *result.Compressed)
}

func reset(c Context, _ string) (wire.CommandResult, error) {
	_, err := c.Session.Edit("reset", wire.None{})
	return say(err, "The model has forgotten the conversation.")
}

func save(c Context, _ string) (wire.CommandResult, error) {
	saved, err := c.Session.Save(c.ref())
	return say(err, "Saved to %s", saved.File)
}

func approve(c Context, choice string) (wire.CommandResult, error) {
	if choice == wire.Deny {
		return wire.CommandResult{}, wire.Invalid("command", "use /deny")
	}
	return answer(c, wire.RespondParams{Choice: cmp.Or(choice, wire.Once)})
}

func deny(c Context, message string) (wire.CommandResult, error) {
	return answer(c, wire.RespondParams{Choice: wire.Deny, Message: message})
}

func answer(c Context, p wire.RespondParams) (wire.CommandResult, error) {
	if !c.Session.Watches(c.Viewer) {
		return wire.CommandResult{}, session.ErrNotWatching
	}
	resolution, err := c.Session.Respond(p, c.Client)
	if resolution.Status == wire.Resolved {
		return say(err, "Answered: %s.", p.Choice)
	} else if len(c.Session.OpenRequests()) == 0 {
		err = nil
	}
	return say(err, "No request is open.")
}

// setting shows or sets a key of config.set. Without an argument, a switch is toggled.
func setting(key string, isSwitch bool) func(Context, string) (wire.CommandResult, error) {
	return func(c Context, arg string) (wire.CommandResult, error) {
		value, err := c.Sessions.GetSetting(wire.ConfigGetParams{Key: key, SessionID: c.Session.ID})
		change := wire.ConfigSetParams{Key: key}
		if arg != "" {
			change.Value, _ = json.Marshal(strings.ToLower(arg)) // a string always encodes
		}
		if arg != "" || isSwitch {
			value, err = c.Session.SetSetting(change)
		}
		return say(err, "%s: %s", key, cmp.Or(map[string]string{"0": "off", "1": "on"}[value.Value], value.Value))
	}
}

func grants(c Context, arg string) (wire.CommandResult, error) {
	if id, ok := strings.CutPrefix(arg, "revoke "); ok {
		result, err := c.Sessions.Revoke(wire.RevokeParams{ID: strings.TrimSpace(id)})
		if result.Revoked {
			return say(err, "Revoked.")
		}
		return say(err, "There is no such grant.")
	}
	list, err := c.Sessions.Grants(wire.GrantsParams{SessionID: c.Session.ID})
	text := lines(list.Grants, "Nothing has been granted.", func(g wire.Grant) string { return g.ID + "  " + g.Scope + "  " + g.Text })
	if remote := c.Session.Info().Relay; remote != "" {
		text = "This session's grants are kept on " + remote + ", and can be listed and revoked only there. On this machine:\n" + text
	}
	return say(err, "%s", text)
}

func switchModel(c Context, name string) (wire.CommandResult, error) {
	if name != "" {
		_, err := c.Session.Edit("model", wire.ModelPayload{Model: name})
		return say(err, "Model: %s", c.Session.Info().Model)
	}
	return say(nil, "Model: %s\n%s", cmp.Or(c.Session.Info().Model, "none"),
		lines(model.Names(c.Sessions.Config), "/model NAME switches to another on the same server.", func(name string) string { return "/model " + name }))
}

func reload(c Context, _ string) (wire.CommandResult, error) {
	result, err := c.Session.ReloadEnv(c.ref())
	return say(err, "Read .env again; %d changed.", result.Updated)
}

func agents(c Context, arg string) (wire.CommandResult, error) {
	switch arg {
	case "pause", "resume":
		if _, err := c.Sessions.PauseDelegation(wire.PauseParams{Paused: new(arg == "pause")}); err != nil {
			return wire.CommandResult{}, err
		}
	case "", "status":
	default:
		return wire.CommandResult{}, wire.Invalid("command", "use /agents, /agents pause or /agents resume")
	}
	state, err := c.Sessions.Delegation(wire.AnySession{})
	return say(err, "New subagents are %s.\n%s", map[bool]string{false: "allowed", true: "paused"}[state.Paused],
		lines(state.Active, "None is running.", func(a wire.Subagent) string { return fmt.Sprintf("%s, %d calls: %.80s", a.Status, a.ToolCount, a.Goal) }))
}
