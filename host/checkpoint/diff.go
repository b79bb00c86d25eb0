package checkpoint

import (
	"bytes"
	"context"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"
)

const (
	maxDiffFiles     = 500
	maxDiffBytes     = 1 << 20
	maxDiffFileBytes = 1 << 20 // a larger file is shown like a binary one
	maxStatBar       = 40
)

// Diff compares a checkpoint with the project as it is now, in git's formats.
func (f *Folder) Diff(ctx context.Context, hash string) (stat, diff string, err error) {
	err = f.inTurn(ctx, func(ctx context.Context) error {
		target, err := f.find(hash)
		if err != nil {
			return err
		}
		if err := f.scan(ctx, everything, nil); err != nil {
			return err
		}
		var out diffText
		f.db.histories(target.lastChange, func(path string, history []change) {
			d := difference{path, history[0].from, history[len(history)-1].to}
			if err == nil {
				err = ctx.Err()
			}
			if err == nil && d.from != d.to && (d.from.kind().hasContent() || d.to.kind().hasContent()) && !d.from.kind().hides() && !d.to.kind().hides() {
				err = out.add(f.db, d)
			}
		})
		stat, diff = out.stat(), out.patch.String()
		return f.db.finish(err)
	})
	if err != nil {
		return "", "", err
	}
	return stat, diff, nil
}

type diffText struct {
	patch                 strings.Builder
	full                  bool
	names, counts         []string
	files, added, removed int
}

// side is a file before or after.
type side struct {
	label, mode, text string
	opaque            bool
}

func sideOf(d *db, prefix, path string, s state) (side, error) {
	out := side{label: Quoted(prefix + path), mode: fmt.Sprintf("100%03o", s.mode()&0o777)}
	switch s.kind() {
	case link:
		out.mode = "120000"
	case oversize:
		return side{label: out.label, opaque: true}, nil
	case file:
	default:
		return side{label: "/dev/null"}, nil
	}
	if _, size := d.describe(s); size > maxDiffFileBytes {
		out.opaque = true
		return out, nil
	}
	data, err := d.content(s)
	out.text, out.opaque = string(data), bytes.IndexByte(data, 0) >= 0 || !utf8.Valid(data)
	return out, err
}

// Quoted keeps a name with a newline or an escape from passing for something else.
func Quoted(name string) string {
	if q := strconv.Quote(name); q[1:len(q)-1] != name {
		return q
	}
	return name
}

func (t *diffText) add(d *db, c difference) error {
	if t.files++; t.files > maxDiffFiles {
		t.write("")
		return nil
	}
	old, err := sideOf(d, "a/", c.path, c.from)
	if err != nil {
		return fmt.Errorf("%s: %w", Quoted(c.path), err)
	}
	now, err := sideOf(d, "b/", c.path, c.to)
	if err != nil {
		return fmt.Errorf("%s: %w", Quoted(c.path), err)
	}
	text := fmt.Sprintf("diff --git %s %s\n", Quoted("a/"+c.path), Quoted("b/"+c.path))
	switch {
	case old.label == "/dev/null":
		text += "new file mode " + now.mode + "\n"
	case now.label == "/dev/null":
		text += "deleted file mode " + old.mode + "\n"
	case old.mode != now.mode && old.mode != "" && now.mode != "":
		text += "old mode " + old.mode + "\nnew mode " + now.mode + "\n"
	}
	count := "0"
	switch {
	case c.from.content() == c.to.content():
	case old.opaque || now.opaque:
		text, count = text+fmt.Sprintf("Binary files %s and %s differ\n", old.label, now.label), "Bin"
	case old.text != now.text:
		hunks := udiff.Unified(old.label, now.label, old.text, now.text)
		added, removed := strings.Count(hunks, "\n+")-1, strings.Count(hunks, "\n-") // less the +++ line
		t.added, t.removed = t.added+added, t.removed+removed
		scale := func(n int) int { return min(n, (n*maxStatBar+added+removed-1)/(added+removed)) }
		text, count = text+hunks, fmt.Sprintf("%d %s%s", added+removed, strings.Repeat("+", scale(added)), strings.Repeat("-", scale(removed)))
	}
	t.names, t.counts = append(t.names, Quoted(c.path)), append(t.counts, count)
	t.write(text)
	return nil
}

// write adds as many whole lines as fit. An empty text ends the patch.
func (t *diffText) write(text string) {
	if t.full {
		return
	}
	if room := maxDiffBytes - t.patch.Len(); text == "" || len(text) > room {
		text = text[:min(room, len(text))]
		text, t.full = text[:strings.LastIndexByte(text, '\n')+1]+"[the rest of the diff is left out]\n", true
	}
	t.patch.WriteString(text)
}

func (t *diffText) stat() string {
	if t.files == 0 {
		return ""
	}
	var out strings.Builder
	width := 0
	for _, name := range t.names {
		width = max(width, min(utf8.RuneCountInString(name), 60))
	}
	for i, name := range t.names {
		fmt.Fprintf(&out, " %-*s | %s\n", width, name, t.counts[i])
	}
	if more := t.files - len(t.names); more > 0 {
		fmt.Fprintf(&out, " ... and %d more, whose lines are not counted\n", more)
	}
	fmt.Fprintf(&out, " %s changed", counted(t.files, "file"))
	if t.added > 0 {
		fmt.Fprintf(&out, ", %s(+)", counted(t.added, "insertion"))
	}
	if t.removed > 0 {
		fmt.Fprintf(&out, ", %s(-)", counted(t.removed, "deletion"))
	}
	return out.String() + "\n"
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
