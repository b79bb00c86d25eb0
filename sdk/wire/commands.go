package wire

var (
	SlashExec       = method[SlashParams, CommandResult]("slash.exec", "Runs a slash command.")
	CommandDispatch = method[DispatchParams, CommandResult]("command.dispatch", "The same, with the name and the argument apart.")
	CommandsCatalog = method[AnySession, Catalog]("commands.catalog", "Lists the slash commands.")
	CompleteSlash   = method[CompleteSlashParams, Completions]("complete.slash", "Completes a slash command or its first argument.")
	CompletePath    = method[CompletePathParams, Completions]("complete.path", "Completes a path, with or without a leading @.")
	ReloadEnv       = method[SessionRef, Reloaded]("reload.env", "Reads the home's .env again. The next request to the model uses the new key.")
)

// AnySession is the params of a method that is about the whole host, which some clients send a session id with.
type AnySession struct {
	SessionID string `json:"session_id,omitempty" doc:"Ignored."`
}

type SlashParams struct {
	SessionRef
	Command string `json:"command" doc:"The leading slash is optional."`
}

type DispatchParams struct {
	SessionRef
	Name string `json:"name"`
	Arg  string `json:"arg,omitempty"`
}

type CommandResult struct {
	Type    string `json:"type" enum:"exec,send"`
	Output  string `json:"output"`
	Message string `json:"message,omitempty" doc:"For send: the prompt that the client should now submit."`
	Display string `json:"display,omitempty"`
}

type Catalog struct {
	Pairs      [][]string          `json:"pairs" doc:"Each command's name and help."`
	Canon      map[string]string   `json:"canon" doc:"The name for each name and alias."`
	Sub        map[string][]string `json:"sub" doc:"The words that may follow each name."`
	Categories []Category          `json:"categories"`
	SkillCount int                 `json:"skill_count"`
	Warning    string              `json:"warning"`
}

type Category struct {
	Name  string     `json:"name"`
	Pairs [][]string `json:"pairs"`
}

type CompleteSlashParams struct {
	AnySession
	Text string `json:"text"`
}

type CompletePathParams struct {
	Word      string `json:"word"`
	SessionID string `json:"session_id,omitempty" doc:"Completes in this session's working directory, and otherwise in the host's."`
}

type Completions struct {
	Items       []Completion `json:"items"`
	ReplaceFrom int          `json:"replace_from" doc:"Where in the text an item goes."`
}

type Completion struct {
	Text    string `json:"text"`
	Display string `json:"display"`
	Meta    string `json:"meta"`
}

type Reloaded struct {
	Updated int `json:"updated" doc:"How many variables were added, changed or removed."`
}
