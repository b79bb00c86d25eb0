package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/term"

	"github.com/sidecar/sidecar/host/config"
	"github.com/sidecar/sidecar/host/model"
)

const maxListedModels = 30

var serverPresets = []struct {
	name, provider, url string
	needsKey            bool
}{
	{"OpenAI", model.OpenAIResponses, model.OpenAIURL, true},
	{"Anthropic", model.Anthropic, model.AnthropicURL, true},
	{"OpenRouter", model.OpenAI, openRouterURL, true},
	{"Ollama", model.OpenAI, "http://localhost:11434/v1", false},
	{"llama.cpp", model.OpenAI, "http://localhost:8080/v1", false},
	{"LM Studio", model.OpenAI, "http://localhost:1234/v1", false},
	{"Other", model.OpenAI, "", false},
}

// setupDialog asks in raw mode, so that Ctrl-C at the key never leaves echo off.
type setupDialog struct{ editor *term.Terminal }

func (c *connection) fromDialog() error {
	d := setupDialog{term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{os.Stdin, os.Stdout}, "")}
	if err := d.chooseServer(c); err != nil {
		return err
	}
	client, err := c.client()
	if err != nil {
		return err
	}
	names, err := client.Models(context.Background())
	if refusesKey(err) && c.key == "" {
		fmt.Println("This server needs a key.")
		if err := d.askKey(c, true); err != nil {
			return err
		}
		if client, err = c.client(); err != nil {
			return err
		}
		names, err = client.Models(context.Background())
	}
	if err != nil {
		// A server without a list, or a key without the right to it, may still chat.
		fmt.Println("Cannot list the models:", c.explain(err))
	}
	return d.chooseModel(c, names)
}

func (d setupDialog) chooseServer(c *connection) error {
	fmt.Println("Where does the model run?")
	for i, preset := range serverPresets {
		fmt.Printf("  %d  %-11s %s\n", i+1, preset.name, cmp.Or(preset.url, "any OpenAI-compatible server"))
	}
	number := 0
	for number < 1 || number > len(serverPresets) {
		answer, err := d.ask(fmt.Sprintf("Server (1-%d): ", len(serverPresets)), false)
		if err != nil {
			return err
		}
		number, _ = strconv.Atoi(answer)
	}
	preset := serverPresets[number-1]
	c.provider = preset.provider
	for address := preset.url; !c.setServer(address); {
		fmt.Println("Enter " + config.WantURL + ".")
		var err error
		if address, err = d.ask("URL: ", false); err != nil {
			return err
		}
	}
	if preset.needsKey || preset.url == "" {
		return d.askKey(c, preset.needsKey)
	}
	return nil
}

func (d setupDialog) askKey(c *connection, required bool) error {
	prompt := "Key (hidden): "
	if c.key != "" {
		prompt = "Key (hidden; Enter keeps " + c.variable + "): "
	} else if !required {
		prompt = "Key (hidden; Enter for none): "
	}
	for {
		key, err := d.ask(prompt, true)
		c.key = cmp.Or(key, c.key)
		if err != nil || c.key != "" || !required {
			return err
		}
	}
}

func (d setupDialog) chooseModel(c *connection, names []string) error {
	prompt, suggested := "Model: ", ""
	if len(names) > 0 {
		suggested = names[0]
		if usual := model.VendorOf(c.provider).Model; slices.Contains(names, usual) {
			suggested = usual
		}
		if slices.Contains(names, c.current.Name) {
			suggested = c.current.Name
		}
		prompt = fmt.Sprintf("Model (number or name; Enter for %q): ", suggested)
	}
	listed := names[:min(len(names), maxListedModels)]
	for i, name := range listed {
		fmt.Printf("%3d  %s\n", i+1, strings.Trim(strconv.Quote(name), `"`))
	}
	if more := len(names) - len(listed); more > 0 {
		fmt.Printf("     and %d more, which you can choose by name\n", more)
	}
	answer, err := d.ask(prompt, false)
	if number, _ := strconv.Atoi(answer); number >= 1 && number <= len(listed) {
		answer = listed[number-1]
	}
	c.name = cmp.Or(answer, suggested)
	return err
}

func (d setupDialog) ask(prompt string, hidden bool) (answer string, err error) {
	stdin := int(os.Stdin.Fd())
	state, err := term.MakeRaw(stdin)
	if err != nil {
		return "", err
	}
	if width, height, err := term.GetSize(int(os.Stdout.Fd())); err == nil && width > 0 {
		_ = d.editor.SetSize(width, height)
	}
	if hidden {
		answer, err = d.editor.ReadPassword(prompt)
	} else {
		d.editor.SetPrompt(prompt)
		answer, err = d.editor.ReadLine()
	}
	_ = term.Restore(stdin, state)
	if errors.Is(err, io.EOF) {
		fmt.Println()
		return "", exitError{exitInterrupted, errors.New("setup was cancelled")}
	}
	return strings.TrimSpace(answer), err
}
