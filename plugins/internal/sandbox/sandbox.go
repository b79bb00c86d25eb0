// Package sandbox turns the limits that the host sets for a call into a Landlock
// ruleset. Put the ruleset in a proctree.Spec, and the keeper applies it.
package sandbox

import (
	"regexp"
	"strings"

	"github.com/sidecar/sidecar/sdk"
)

var (
	// refusal is how programs word the errors that Landlock causes.
	refusal = regexp.MustCompile(`(?i)permission denied|operation not permitted|\bEACCES\b|\bEPERM\b|cross-device link|no new privileges|` +
		`unable to open database|readonly database`)
	// complaint is the same in a form that a program's ordinary output seldom has.
	complaint = regexp.MustCompile(`(?im): (permission denied|operation not permitted)\r?$`)
	noNetwork = regexp.MustCompile(`(?i)could(n't| not) (resolve|connect)|failed to connect|name resolution|EAI_AGAIN`)
)

// Explain returns a note for the model if output suggests that the sandbox
// stopped a program, and otherwise "". limits is nil for an unconfined one.
func Explain(limits *sdk.Sandbox, output string, failed bool) string {
	if limits == nil {
		return ""
	}
	stopped := failed && limits.Offline && noNetwork.MatchString(output)
	if !stopped && mentionsRefusal(output) {
		stopped = failed && refusal.MatchString(output) || complaint.MatchString(output)
	}
	if !stopped {
		return ""
	}
	note := "This ran in the sandbox, which probably stopped it: it may write only to the project, $TMPDIR and build caches, " +
		"and cannot read credentials, gain privileges or signal the processes of other calls. "
	if limits.Offline {
		note += "The network is switched off in it. "
	}
	if limits.Caveat != "" {
		note += limits.Caveat + " "
	}
	return note + "If it needs more, run it with the terminal tool and unconfined set to true, which asks the user."
}

// mentionsRefusal spares most output the far slower expressions.
func mentionsRefusal(output string) bool {
	output = strings.ToLower(output)
	for _, word := range [...]string{"permi", "eacces", "eperm", "cross-device", "privileges", "database"} {
		if strings.Contains(output, word) {
			return true
		}
	}
	return false
}
