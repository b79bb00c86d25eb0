package voice

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
	"unicode"

	"github.com/sidecar/sidecar/plugins/internal/proctree"
)

const (
	// keptStderrBytes, from the end, are enough for the cause of a failure.
	keptStderrBytes = 8 << 10
	quotedLines     = 3
	quotedRunes     = 400
)

// process is a running command. A keeper ends its tree if this plugin dies.
type process struct {
	*proctree.Tree
	name   string
	pumps  [2]*proctree.Pump
	stderr tail
}

// start gives the program no shell. stdout must not block.
func (m machine) start(ctx context.Context, c command, stdin []byte, stdout io.Writer) (_ *process, err error) {
	var readers, writers [3]*os.File
	for i := 0; i < len(readers) && err == nil; i++ {
		readers[i], writers[i], err = proctree.Pipe()
	}
	theirs := [3]*os.File{readers[0], writers[1], writers[2]}
	defer closeAll(theirs[:]...)
	p := &process{name: c.name()}
	if err == nil {
		// Interpreters import from their working directory, so that is none which a command could write to.
		p.Tree, err = m.pool.Start(ctx, proctree.Spec{Path: c[0], Dir: filepath.Dir(c[0]), Args: c, Env: m.environment(), Files: theirs})
	}
	if err != nil {
		closeAll(writers[0], readers[1], readers[2])
		return nil, fmt.Errorf("%s could not be started: %w", p.name, err)
	}
	go func() {
		_, _ = writers[0].Write(stdin) // a program need not read it
		closeAll(writers[0])
	}()
	p.pumps = [2]*proctree.Pump{proctree.NewPump(readers[1], stdout), proctree.NewPump(readers[2], &p.stderr)}
	return p, nil
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close() // nil gives an error, no more
	}
}

// end returns when the whole tree is gone and its output delivered.
func (p *process) end(signal syscall.Signal, grace time.Duration) {
	p.Stop(signal, grace)
	for _, pump := range p.pumps {
		pump.Close()
	}
}

// failed words how the program ended. Call it after end.
func (p *process) failed() error {
	if said := lastWords(string(p.stderr)); said != "" {
		return fmt.Errorf("%s: %s", p.name, said)
	}
	return fmt.Errorf("%s ended with code %d", p.name, p.Code)
}

// run returns what the program printed, which may be limit bytes.
func (m machine) run(ctx context.Context, c command, stdin []byte, limit int) (stdout, stderr []byte, err error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	output := &bounded{limit: limit, overflow: func() { stop(fmt.Errorf("it printed more than %d bytes", limit)) }}
	p, err := m.start(ctx, c, stdin, output)
	if err != nil {
		return nil, nil, err
	}
	select {
	case <-p.Exited:
	case <-ctx.Done():
	}
	p.end(syscall.SIGKILL, 0)
	if ctx.Err() != nil {
		err = fmt.Errorf("%s: %w", p.name, context.Cause(ctx))
	} else if p.Code != 0 {
		err = p.failed()
	}
	return output.data, p.stderr, err
}

type bounded struct {
	data     []byte
	limit    int
	overflow func()
}

func (b *bounded) Write(data []byte) (int, error) {
	if len(b.data)+len(data) > b.limit {
		b.overflow()
	} else {
		b.data = append(b.data, data...)
	}
	return len(data), nil
}

type tail []byte

func (t *tail) Write(data []byte) (int, error) {
	*t = append(*t, data...)
	*t = (*t)[max(0, len(*t)-keptStderrBytes):]
	return len(data), nil
}

// lastWords makes one short line of the end of a program's or a server's complaint.
func lastWords(text string) string {
	lines := slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
	said := []rune(oneLine(strings.Join(lines[max(0, len(lines)-quotedLines):], "\n")))
	if len(said) > quotedRunes {
		return "…" + string(said[len(said)-quotedRunes:])
	}
	return string(said)
}

// oneLine also drops what a terminal would act on.
func oneLine(text string) string {
	gap := func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) || r == '\uFEFF' }
	return strings.Join(strings.FieldsFunc(strings.ToValidUTF8(text, ""), gap), " ")
}
