package cli

import (
	"fmt"

	"github.com/alecthomas/kong"
)

// examples has lines for the program, under "", and for each command. A test parses them.
func examples() map[string]string {
	return map[string]string{
		"": `
  sidecar setup                            # connect a model
  sidecar                                  # chat in this folder
  sidecar run "why does the build fail?"   # one turn
  sidecar rollback                         # list this folder's checkpoints
  sidecar --version`,
		"chat": `
  sidecar --continue
  sidecar --mode read-only --model gpt-4.1`,
		"run": `
  sidecar run "why does the build fail?"
  git diff | sidecar run "review this" -
  sidecar run --json '!go test ./...'`,
		"web": `
  sidecar web --no-open`,
		"acp": `
  sidecar acp   # as the agent's command in an editor's settings`,
		"setup": `
  sidecar setup   # asks for what it needs
  sidecar setup --base-url http://localhost:11434/v1 --model qwen3`,
		"serve": `
  sidecar serve --listen 127.0.0.1:8642
  sidecar serve --exit-with-stdin --settings '{"agent":{"max_steps":20}}'`,
		"sessions": `
  sidecar sessions -n 5
  sidecar sessions flaky test`,
		"rollback": `
  sidecar rollback               # list the checkpoints
  sidecar rollback --diff 1
  sidecar rollback 1 src/main.go`,
		"export": `
  sidecar export -o latest.html
  sidecar export --redact -f md "Fix the build"`,
		"import": `
  sidecar import one.json two.json`,
		"backup": `
  sidecar backup --keys home.zip`,
		"restore": `
  sidecar restore home.zip`,
		"policy": `
  sidecar policy check 'git push --force'`,
		"grants": `
  sidecar grants
  sidecar grants revoke ID`,
		"audit": `
  sidecar audit --verdict ask --since 2h
  sidecar audit --json "git push"`,
		"plugin": `
  sidecar plugin new weather
  sidecar plugin add --secret WEATHER_KEY weather ./weather/weather
  sidecar plugin logs -f weather`,
		"tool": `
  sidecar tool
  sidecar tool call read_file '{"path":"README.md"}'`,
		"completion": `
  eval "$(sidecar completion bash)"   # in ~/.bashrc
  eval "$(sidecar completion zsh)"    # in ~/.zshrc, after compinit
  sidecar completion fish | source    # in ~/.config/fish/config.fish`,
	}
}

func helpWithExamples(options kong.HelpOptions, ctx *kong.Context) error {
	if err := kong.DefaultHelpPrinter(options, ctx); err != nil {
		return err
	}
	name := ""
	for node := ctx.Selected(); node != nil && node.Parent != nil; node = node.Parent {
		name = node.Name
	}
	lines := examples()[name]
	if lines == "" {
		return nil
	}
	_, err := fmt.Fprintf(ctx.Stdout, "\nExamples:%s\n", lines)
	return err
}
