package cli

import (
	"fmt"
	"regexp"
	"runtime/debug"
)

type versionCommand struct{}

func (versionCommand) Run(p *Program) error {
	line := "sidecar " + p.Version
	if info, ok := debug.ReadBuildInfo(); ok {
		if commit := commitOf(info); commit != "" {
			line += " (" + commit + ")"
		}
	}
	_, err := fmt.Println(line)
	return err
}

// commitOf is what Go recorded of a build in a clone, or else the end of the
// pseudo-version that `go install MODULE@BRANCH` gives.
func commitOf(info *debug.BuildInfo) string {
	recorded := map[string]string{}
	for _, setting := range info.Settings {
		recorded[setting.Key] = setting.Value
	}
	commit := fmt.Sprintf("%.12s", recorded["vcs.revision"])
	if recorded["vcs.modified"] == "true" {
		return commit + ", modified"
	}
	if match := regexp.MustCompile(`\d{14}-([0-9a-f]{12})$`).FindStringSubmatch(info.Main.Version); match != nil {
		return match[1]
	}
	return commit
}
