package cli

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/sidecar/sidecar/host/cli/console"
	"github.com/sidecar/sidecar/host/config"
	"github.com/sidecar/sidecar/host/home"
	"github.com/sidecar/sidecar/host/supervisor"
)

const followPause = 200 * time.Millisecond

type pluginLogs struct {
	Name   string `arg:"" help:"As shown by sidecar plugin list."`
	Lines  uint   `short:"n" default:"100" help:"How many of the latest lines to show."`
	Follow bool   `short:"f" help:"Go on showing new lines."`
}

// Run reads the log's files, so it works without a host, and after a crash.
func (cmd pluginLogs) Run(p *Program) error {
	h, err := home.Open()
	if err != nil {
		return err
	}
	var latest []string
	keep := func(line string) {
		if latest = append(latest, line); uint(len(latest)) > cmd.Lines {
			latest = latest[1:]
		}
	}
	log := pluginLog{logger: "sidecar.plugin." + cmd.Name + ":"}
	log.read(h.Log()+".1", keep)
	log.read(h.Log(), keep)
	show := func(line string) { fmt.Print(console.Escape(line)) }
	for _, line := range latest {
		show(line)
	}
	if len(latest) == 0 && cmd.Lines > 0 {
		if !p.isConfigured(h, cmd.Name) {
			return fmt.Errorf("there is no plugin %q; `sidecar plugin list` shows those there are", cmd.Name)
		}
		fmt.Fprintf(os.Stderr, "%s has logged nothing to %s.\n", console.Escape(cmd.Name), h.Log())
	}
	for cmd.Follow {
		time.Sleep(followPause)
		log.read(h.Log(), show)
	}
	return nil
}

func (p *Program) isConfigured(h home.Home, name string) bool {
	settings, err := config.Load(p.Defaults, h.Settings(), false)
	return err != nil || p.isBuiltin(name) || slices.ContainsFunc(supervisor.Specs(settings), func(spec supervisor.Spec) bool { return spec.Name == name })
}

// pluginLog is a place in the host's log.
type pluginLog struct {
	logger string
	file   os.FileInfo
	offset int64
}

// read passes on the logger's whole lines since the last read, or all of them in another file.
func (l *pluginLog) read(path string, take func(string)) {
	file, err := os.Open(path)
	if err != nil {
		return // nothing has been logged yet
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return
	}
	if !os.SameFile(info, l.file) {
		l.file, l.offset = info, 0
	}
	for lines := bufio.NewReader(io.NewSectionReader(file, l.offset, info.Size())); ; {
		line, err := lines.ReadString('\n')
		if err != nil {
			return
		}
		l.offset += int64(len(line))
		if _, rest, _ := strings.Cut(line, "] "); strings.HasPrefix(strings.TrimLeft(rest, " "), l.logger) {
			take(line)
		}
	}
}
