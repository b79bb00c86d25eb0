package policy

import "strings"

// Reason is a stable code for why a call asks or is blocked, such as
// "recursive_delete".
type Reason string

// Known risks.
const (
	ReasonRecursiveDelete Reason = "recursive_delete"
	ReasonBulkDelete      Reason = "bulk_delete"
	ReasonDestroyFile     Reason = "destroy_file"
	ReasonDiscardWork     Reason = "discard_work"
	ReasonForcePush       Reason = "force_push"
	ReasonDestroyData     Reason = "destroy_data"
	ReasonDatabase        Reason = "database"
	ReasonWriteOutside    Reason = "write_outside"
	ReasonDeleteOutside   Reason = "delete_outside"
	ReasonCredentials     Reason = "credentials"
	ReasonStartupFile     Reason = "startup_file"
	ReasonGitSettings     Reason = "git_settings"
	ReasonEnvironment     Reason = "environment"
	ReasonPermissions     Reason = "permissions"
	ReasonPrivilege       Reason = "privilege"
	ReasonHostAccess      Reason = "host_access"
	ReasonKill            Reason = "kill"
	ReasonSystemChange    Reason = "system_change"
	ReasonGlobalInstall   Reason = "global_install"
	ReasonPublish         Reason = "publish"
	ReasonUpload          Reason = "upload"
	ReasonRemoteChange    Reason = "remote_change"
	ReasonDownloadedCode  Reason = "downloaded_code"
	ReasonInlineCode      Reason = "inline_code"
	ReasonOutsideCode     Reason = "outside_code"
	ReasonExecuteCode     Reason = "execute_code"
	ReasonMicrophone      Reason = "microphone"
)

// What cannot be known.
const (
	ReasonUnseenCode     Reason = "unseen_code"
	ReasonUnknownProgram Reason = "unknown_program"
	ReasonDynamic        Reason = "dynamic"
	ReasonUnparsed       Reason = "unparsed"
	ReasonTooComplex     Reason = "too_complex"
	ReasonUndeclared     Reason = "undeclared"
	ReasonClaimed        Reason = "claimed"
	ReasonUnconfined     Reason = "unconfined"
)

// What never runs.
const (
	ReasonWipeSystem    Reason = "wipe_system"
	ReasonWipeHome      Reason = "wipe_home"
	ReasonOverwriteDisk Reason = "overwrite_disk"
	ReasonForkBomb      Reason = "fork_bomb"
	ReasonShutdown      Reason = "shutdown"
)

// What the user's settings add.
const (
	ReasonAskMode      Reason = "ask_mode"
	ReasonAskRule      Reason = "ask_rule"
	ReasonDenyRule     Reason = "deny_rule"
	ReasonReadOnlyMode Reason = "read_only_mode"
)

type meaning struct {
	reason  Reason
	label   string
	kind    Kind // of an effect that has no path to say more
	verdict Verdict
	phrase  string // completes a sentence that starts with the command
}

var meanings = [...]meaning{
	{ReasonRecursiveDelete, "recursive delete", Delete, Ask, "deletes files with everything below them"},
	{ReasonBulkDelete, "bulk delete", Delete, Ask, "deletes every file that matches"},
	{ReasonDestroyFile, "destroys a file", Delete, Ask, "destroys a file's content"},
	{ReasonDiscardWork, "discards git work", Delete, Ask, "discards changes or history that git cannot bring back"},
	{ReasonForcePush, "rewrites a remote", Network, Ask, "overwrites or deletes history on a remote"},
	{ReasonDestroyData, "destroys data", System, Ask, "deletes stored data or resources"},
	{ReasonDatabase, "changes a database", Network, Ask, "may change or delete data in a database"},
	{ReasonWriteOutside, "write outside the project", Write, Ask, "changes files outside the project"},
	{ReasonDeleteOutside, "delete outside the project", Delete, Ask, "deletes files outside the project"},
	{ReasonCredentials, "credentials", System, Ask, "reads or changes credentials"},
	{ReasonStartupFile, "start-up file", Write, Ask, "changes what runs when a shell or a login starts"},
	{ReasonGitSettings, "git hooks or settings", Write, Ask, "changes git's hooks, settings or internal files"},
	{ReasonEnvironment, "code in the environment", Run, Ask, "changes what code later programs load"},
	{ReasonPermissions, "loose permissions", Write, Ask, "opens files to other users or changes their owner"},
	{ReasonPrivilege, "privilege", System, Ask, "runs with more rights than you normally use"},
	{ReasonHostAccess, "container reaches the host", System, Ask, "gives a container access to this machine beyond the project"},
	{ReasonKill, "stops processes", System, Ask, "stops processes, containers or services"},
	{ReasonSystemChange, "system change", System, Ask, "changes this machine's services or settings"},
	{ReasonGlobalInstall, "global install", System, Ask, "installs or removes software outside the project"},
	{ReasonPublish, "publish", Network, Ask, "publishes or deploys where others will see it"},
	{ReasonUpload, "upload", Network, Ask, "sends data to another machine"},
	{ReasonRemoteChange, "remote change", Network, Ask, "acts on another machine or service"},
	{ReasonDownloadedCode, "downloaded code", Run, Ask, "runs code that it downloads"},
	{ReasonInlineCode, "inline code", Run, Ask, "runs code given in the command"},
	{ReasonOutsideCode, "code outside the project", Run, Ask, "runs code from outside the project"},
	{ReasonExecuteCode, "execute code", Run, Ask, "runs a script that can do anything you can"},
	{ReasonMicrophone, "microphone or camera", System, Ask, "records from a microphone, a camera or the screen"},

	{ReasonUnseenCode, "unseen code", Unknown, Ask, "runs code that cannot be read beforehand"},
	{ReasonUnknownProgram, "unknown program", Unknown, Ask, "is not a command whose effects are known"},
	{ReasonDynamic, "known only when run", Unknown, Ask, "depends on a value that is only known when it runs"},
	{ReasonUnparsed, "cannot be parsed", Unknown, Ask, "cannot be read as a bash command"},
	{ReasonTooComplex, "too complex", Unknown, Ask, "is too long or too deeply nested to judge"},
	{ReasonUndeclared, "undeclared tool", Unknown, Ask, "does not say what it does"},
	{ReasonClaimed, "use of a tool", Unknown, Ask, "is described only by the tool itself"},
	{ReasonUnconfined, "outside the sandbox", System, Ask, "runs outside the sandbox, with all your rights"},

	{ReasonWipeSystem, "wipes the system", Delete, Block, "destroys the operating system's files"},
	{ReasonWipeHome, "wipes the home folder", Delete, Block, "deletes the whole home folder"},
	{ReasonOverwriteDisk, "overwrites a disk", System, Block, "overwrites a disk"},
	{ReasonForkBomb, "fork bomb", System, Block, "starts processes without end"},
	{ReasonShutdown, "shutdown", System, Block, "shuts the machine down or ends every process"},

	{ReasonAskMode, "ask mode", Unknown, Ask, "needs consent, as everything does in this mode"},
	{ReasonAskRule, "ask rule", Unknown, Ask, "matches one of your ask rules"},
	{ReasonDenyRule, "deny rule", Unknown, Block, "matches one of your deny rules"},
	{ReasonReadOnlyMode, "read-only mode", Unknown, Block, "may change something, and the session is read-only"},
}

func (r Reason) meaning() meaning {
	if r == "" {
		return meaning{}
	}
	for i := range meanings {
		if meanings[i].reason == r {
			return meanings[i]
		}
	}
	// A stored grant may come from another version.
	return meaning{r, strings.ReplaceAll(string(r), "_", " "), Unknown, Ask, "needs consent"}
}

// Label names the reason in a few lower-case words.
func (r Reason) Label() string { return r.meaning().label }
