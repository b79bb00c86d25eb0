package agent

import (
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/sidecar/sidecar/host/config"
)

//go:embed prompt.md
var builtinPrompt string

const (
	notesFile = "AGENTS.md"
	// maxNotesBytes is how much of each AGENTS.md is used.
	maxNotesBytes = 64 << 10
)

// Prompt is what a session's system prompt is made from. It is built once and
// stored, so that a provider's cache keeps matching.
type Prompt struct {
	// Replacement, if set, stands in for the built-in text and the AGENTS.md files.
	Replacement  string
	Instructions string
	Project      string
	Remote       string // the machine that Project is on, if not this one
	HostHome     string // holds the user's own AGENTS.md
	SkipNotes    bool
}

func (p Prompt) String() string {
	sections := []string{p.Replacement}
	if p.Replacement == "" {
		sections = []string{strings.TrimSpace(builtinPrompt), fmt.Sprintf("# Environment\n%s\nThis session began on %s.", p.place(), time.Now().Format(time.DateOnly))}
		if !p.SkipNotes {
			sections = append(sections, p.notes()...)
		}
	}
	sections = append(sections, p.Instructions)
	return strings.Join(slices.DeleteFunc(sections, func(s string) bool { return s == "" }), "\n\n")
}

func (p Prompt) place() string {
	if p.Project == "" {
		return "There is no project folder, so every change to a file asks the user.\nSystem: " + runtime.GOOS
	} else if p.Remote == "" {
		return fmt.Sprintf("Project folder: %s\nSystem: %s", p.Project, runtime.GOOS)
	}
	return fmt.Sprintf("Project folder: %s, on the remote machine %s. If it has an %s, read that first.\n"+
		"Commands, scripts and file tools act there, with no sandbox, checkpoints or pty. All other tools act on the user's own computer.",
		strings.TrimPrefix(p.Project, p.Remote+":"), p.Remote, notesFile)
}

// notes reads the user's AGENTS.md, then the project's from the repository's root down.
func (p Prompt) notes() []string {
	sections := []string{readNotes(filepath.Join(p.HostHome, notesFile), "the user")}
	if p.Remote != "" || p.Project == "" {
		return sections
	}
	folders := foldersFromRoot(p.Project)
	for _, folder := range folders {
		// A link must not make a cloned project's notes out of the user's other files.
		path, err := filepath.EvalSymlinks(filepath.Join(folder, notesFile))
		if inside, _ := filepath.Rel(folders[0], path); err == nil && filepath.IsLocal(inside) {
			sections = append(sections, readNotes(path, path))
		}
	}
	return sections
}

// foldersFromRoot leads from the root of the git repository to project; outside one, it is project alone.
func foldersFromRoot(project string) []string {
	var folders []string
	for folder := project; ; folder = filepath.Dir(folder) {
		folders = slices.Insert(folders, 0, folder)
		if _, err := os.Lstat(filepath.Join(folder, ".git")); err == nil {
			return folders
		}
		if folder == filepath.Dir(folder) {
			return []string{project}
		}
	}
}

func readNotes(path, from string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	text, err := config.ReadText(path)
	if err != nil {
		text = fmt.Sprintf("[Not included: %v. Tell the user.]", err)
	} else if len(text) > maxNotesBytes {
		text = text[:maxNotesBytes] + "\n[The file goes on; read the rest if you need it.]"
	}
	if text = strings.TrimSpace(strings.ToValidUTF8(text, "\uFFFD")); text == "" {
		return ""
	}
	return "# Instructions from " + from + "\n" + strings.ReplaceAll(text, "\r\n", "\n")
}
