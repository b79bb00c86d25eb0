package policy

import (
	"os"
	"path/filepath"
	"testing"
)

func TestComposeFilesAreRead(t *testing.T) {
	for content, want := range map[string]Reason{
		"services: {a: {image: x, volumes: ['./src:/app', 'data:/data', /anonymous], privileged: false}}": "",
		"services: {a: {build: ., env_file: .env, volumes: ['${PWD}:/app'], network_mode: bridge}}":       "",
		"services: {a: {volumes: ['/var/run/docker.sock:/s']}}":                                           ReasonHostAccess,
		"services: {a: {volumes: ['~/notes:/n:ro']}}":                                                     ReasonHostAccess,
		"services: {a: {volumes: [{type: bind, source: .., target: /n}]}}":                                ReasonHostAccess,
		"services: {a: {volumes: ['${DATA:-./data}:/n']}}":                                                ReasonHostAccess,
		"x-base: &b {privileged: true}\nservices: {a: {<<: *b}}":                                          ReasonHostAccess,
		"services: {a: {network_mode: host}}":                                                             ReasonHostAccess,
		"volumes: {v: {driver_opts: {o: bind, device: /etc}}}":                                            ReasonHostAccess,
		"secrets: {s: {file: ../key}}":                                                                    ReasonHostAccess,
		"services: {a: {env_file: [~/.aws/credentials]}}":                                                 ReasonCredentials,
		"include: [other.yml]":                                                                            ReasonUnseenCode,
		"services: [":                                                                                     ReasonUnseenCode,
	} {
		s := onDisk(t)
		must(t, os.WriteFile(filepath.Join(s.Project, "compose.yml"), []byte(content), 0o600))
		for _, script := range []string{"docker compose up -d", "cd nested && docker-compose run a", "docker compose -f compose.yml up"} {
			var got Reason
			if flagged := decide(script, s, Rules{}).Flagged; len(flagged) > 0 {
				got = flagged[0].Reason
			}
			if got != want {
				t.Errorf("%s with %q: got %q, want %q", script, content, got, want)
			}
		}
	}
}
