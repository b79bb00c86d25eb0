package slash

import (
	"cmp"
	"strings"

	"github.com/sidecar/sidecar/sdk/wire"
)

func voice(c Context, arg string) (wire.CommandResult, error) {
	switch arg = strings.ToLower(arg); arg {
	case "retry":
		result, err := c.Session.Record(wire.RecordParams{Action: arg}, c.Viewer)
		return say(err, "%s", cmp.Or(result.Reason, "Transcribing the recording that was kept."))
	case "", "status", "on", "off", "tts":
	default:
		return wire.CommandResult{}, wire.Invalid("command", "use /voice on, off, tts, status or retry")
	}
	now, err := c.Session.ToggleVoice(wire.ToggleParams{Action: arg})
	if err == nil && now.Enabled && now.Details == "" {
		if status, _ := c.Session.ToggleVoice(wire.ToggleParams{}); !*status.Available {
			now.Details = status.Details
		}
	}
	mode := "Voice is off. /voice on switches it on."
	if now.TTS {
		mode = "Voice is on: " + now.RecordKey + " records in the TUI and on the page, and replies are spoken."
	} else if now.Enabled {
		mode = "Voice is on: " + now.RecordKey + " records in the TUI and on the page. /voice tts has replies spoken too."
	}
	return say(err, "%s\n%s", mode, now.Details)
}
