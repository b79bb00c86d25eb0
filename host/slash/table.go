package slash

import "github.com/sidecar/sidecar/sdk/wire"

// table lists the commands by category.
func table() []command {
	const session, files, consent, settings, about = "Session", "Undo", "Consent", "Settings", "Information"
	return []command{
		{name: "title", category: session, usage: "[TITLE]", help: "Show or set the session's title", run: title},
		{name: "retry", category: session, help: "Take back the latest turn and send its prompt again", run: retry},
		{name: "compress", aliases: []string{"compact"}, category: session, usage: "[FOCUS]", help: "Summarise the conversation for the model; the transcript stays whole", run: compress},
		{name: "reset", category: session, help: "Have the model forget the conversation", run: reset},
		{name: "save", category: session, help: "Save the session as JSON in sidecar's home", run: save},
		{name: "search", category: session, usage: "WORDS", help: "Search past sessions", run: search},
		{name: "agents", category: session, words: []string{"pause", "resume"}, help: "List the subagents, or pause new ones", run: agents},

		{name: "undo", category: files, help: "Take back the latest turn, and what it did to the files", run: undo},
		{name: "rollback", category: files, usage: "[N] [--dry-run] [--all] [FILE]", help: "List the checkpoints, or go back to one", run: rollback},
		{name: "diff", category: files, usage: "[N]", help: "Show what has changed since a checkpoint", run: diff},
		{name: "checkpoint", category: files, usage: "[MESSAGE]", help: "Take a checkpoint now", run: takeCheckpoint},

		{name: "approve", category: consent, words: []string{wire.Once, wire.Session, wire.Always}, help: "Approve the open request", run: approve},
		{name: "deny", category: consent, usage: "[MESSAGE]", help: "Deny the open request", run: deny},
		{name: "mode", category: consent, words: []string{"read-only", "ask", "risk", "yolo"}, help: "Show or set what asks first", run: setting("approval_mode", false)},
		{name: "yolo", category: consent, words: []string{"on", "off"}, help: "Switch asking off, or back on", run: setting("yolo", true)},
		{name: "grants", category: consent, usage: "[revoke ID]", words: []string{"revoke"}, help: "List or revoke what this session may do unasked", run: grants},

		{name: "model", category: settings, usage: "[NAME]", help: "Show or switch the model", run: switchModel},
		{name: "relay", category: settings, words: []string{"on", "off"}, help: "Show or set whether turns run on the remote gateway", run: setting("relay", false)},
		{name: "reload", category: settings, help: "Read the home's .env again", run: reload},
		{name: "voice", category: settings, words: []string{"on", "off", "tts", "status", "retry"}, help: "Switch push-to-talk or spoken replies on or off, or see what works", run: voice},
		{name: "busy", category: settings, words: []string{"interrupt", "steer", "queue"}, help: "Say what typing during a turn does, in clients that ask", run: setting("busy", false)},
		{name: "verbose", category: settings, words: []string{"off", "new", "all", "verbose", "cycle"}, help: "Say how much of each call to show, in clients that ask", run: setting("verbose", false)},

		{name: "status", category: about, help: "Describe the session", run: status},
		{name: "usage", aliases: []string{"context"}, category: about, help: "Show the tokens used, and how full the model's window is", run: usage},
		{name: "tools", category: about, help: "List the session's tools", run: tools},
		{name: "version", category: about, help: "Show sidecar's version", run: version},
		{name: "help", category: about, help: "List these commands", run: help},
	}
}
