package output

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestStrippingDoesNotDependOnChunks(t *testing.T) {
	const input = "\x1b[38;5;1ma\x1b[0m\r\n\x1b]8;;http://x\x1b\\b\x1b]0;t\a\x1b(B\x1b=é\x1b[?25l\r.\x1b]unfinished\nc"
	for size := 1; size <= len(input); size++ {
		stripper := Stripper{Terminal: true}
		var got []byte
		for chunk := range slices.Chunk([]byte(input), size) {
			got = append(got, stripper.Strip(chunk)...)
		}
		if string(got) != "a\nbé\r.\nc" {
			t.Fatalf("chunks of %d: got %q", size, got)
		}
	}
}

func TestCaptureFitsTheLimitAndLosesNothing(t *testing.T) {
	random, dir := rand.New(rand.NewPCG(1, 2)), t.TempDir()
	for _, unit := range []string{"x", "y\n", "\x01", "\x00", "\xffa", "世", "\u2028\""} {
		for _, size := range []int{100, Limit - 20, Limit, Limit + 1, 5 * Limit} {
			data := []byte("start" + strings.Repeat(unit, size/len(unit)) + "end")
			capture := NewCapture(dir)
			for chunk := range slices.Chunk(data, 1+random.IntN(70_000)) {
				capture.Add(chunk)
			}
			text, path := capture.Finish("[note]")
			encoded, _ := json.Marshal(text)
			if len(encoded) > Limit+2 || !utf8.ValidString(text) || !strings.HasPrefix(text, "start") || !strings.HasSuffix(text, "end\n[note]") {
				t.Errorf("%q, %d: %d bytes as JSON", unit, size, len(encoded))
			}
			if saved, _ := os.ReadFile(path); !bytes.Equal(saved, data) && text != Text(data)+"\n[note]" {
				t.Errorf("%q, %d: neither the text nor %q is whole", unit, size, path)
			}
		}
	}
	if files, _ := os.ReadDir(filepath.Join(dir, "output")); len(files) != keptFiles {
		t.Errorf("%d files are kept", len(files))
	}
}

func TestCaptureSaysWhenItCannotSave(t *testing.T) {
	capture := NewCapture(os.DevNull)
	capture.Add(make([]byte, 2*Limit))
	if text, path := capture.Finish(""); path != "" || !strings.Contains(text, "could not be saved") {
		t.Errorf("got the path %q", path)
	}
}

type batches chan string

func (b batches) Write(data []byte) (int, error) {
	b <- string(data)
	return len(data), nil
}

func TestLiveSendsWholeRunesAndMarksSkips(t *testing.T) {
	sent := make(batches, 4)
	live := NewLive(sent)
	live.Add([]byte("a\xc3"))
	first := <-sent
	live.Add([]byte("\xa9"))
	if second := <-sent; first != "a" || second != "é" {
		t.Errorf("got %q and %q", first, second)
	}
	live.Add(bytes.Repeat([]byte("x"), liveBytes+7))
	live.Close()
	if got := <-sent; !strings.HasPrefix(got, "\n[... 7 bytes not shown ...]\nx") {
		t.Errorf("got %.50q", got)
	}
}
