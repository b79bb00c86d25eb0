package cli

import (
	"fmt"
	"io"
	"os"

	"github.com/hashicorp/go-hclog"

	"github.com/sidecar/sidecar/host/session"
)

func (c serveCommand) openLog(host session.Host) (hclog.Logger, error) {
	output, err := host.Home.OpenLog()
	if err != nil {
		return nil, fmt.Errorf("opening the log: %w", err)
	}
	if !c.ExitWhenIdle {
		output = io.MultiWriter(withoutBlocking(os.Stderr), output)
	}
	return hclog.New(&hclog.LoggerOptions{Name: "sidecar", Level: hclog.LevelFromString(host.Config.Log.Level), Output: host.Secrets.Writer(output)}), nil
}

// lossyWriter drops lines that its reader is too slow for.
type lossyWriter chan []byte

// withoutBlocking keeps a parent that never reads stderr from freezing the
// host. The log file has every line.
func withoutBlocking(w io.Writer) io.Writer {
	lines := make(lossyWriter, 256)
	go func() {
		for line := range lines {
			_, _ = w.Write(line)
		}
	}()
	return lines
}

func (w lossyWriter) Write(line []byte) (int, error) {
	select {
	case w <- append([]byte(nil), line...):
	default:
	}
	return len(line), nil
}
