package config

import (
	"errors"
	"strings"
)

// Remote is another machine that sessions can work on.
type Remote struct {
	SSH     string   `toml:"ssh"`
	SSHArgs []string `toml:"ssh_args"`
	Command []string `toml:"command"`
	Dir     string   `toml:"dir"`
}

// Validate is called when the settings are read.
func (r Remote) Validate() error {
	switch {
	case (r.SSH == "") == (len(r.Command) == 0):
		return errors.New(`set either ssh = "user@host" or command = ["docker", "exec", "-i", "NAME"]`)
	case strings.HasPrefix(r.SSH, "-") || strings.ContainsAny(r.SSH, " \t\n"):
		return errors.New(`ssh is only the destination; put options in ssh_args, as in ["-p", "2222"]`)
	case r.SSH == "" && len(r.SSHArgs) > 0:
		return errors.New("ssh_args needs ssh; with command, put the arguments in that list")
	}
	return nil
}
