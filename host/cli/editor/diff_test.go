package editor

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	"pgregory.net/rapid"
)

func TestADiffAndEitherSideGiveBothTexts(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	lines := rapid.SliceOfN(rapid.SampledFrom([]string{"a\n", "b\n", "\n", "-- x\n", "++ é\n", "@@ -1 +1 @@\n", `\ end`}), 0, 40)
	rapid.Check(t, func(t *rapid.T) {
		same := strings.Repeat("same\n", rapid.IntRange(0, 12).Draw(t, "between"))
		var texts [2]string
		for i := range texts {
			texts[i] = strings.Join(lines.Draw(t, "start"), "") + same + strings.Join(lines.Draw(t, "end"), "")
		}
		if texts[0] == texts[1] {
			return
		}
		for disk, text := range texts {
			if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
			unified := udiff.Unified("a/file", "b/file", texts[0], texts[1])
			shown := showDiff(path, unified, onDisk(disk))
			if len(shown) != 1 || *shown[0].Diff.OldText != texts[0] || shown[0].Diff.NewText != texts[1] {
				t.Fatalf("with side %d on disk, %d parts for\n%s", disk, len(shown), unified)
			}
		}
	})
}

func TestADiffThatWasCutShortSaysSo(t *testing.T) {
	shown := showDiff("/none", "--- a/f\n+++ b/f\n@@ -1,9 +1,9 @@\n-a\n+b\n[diff truncated: 9 more bytes]\n", diskHasOld)
	if len(shown) != 2 || !strings.Contains(shown[0].Content.Content.Text.Text, "truncated") || shown[1].Diff.NewText != "b\n" {
		t.Fatalf("%+v", shown)
	}
}

func TestTextCannotLeaveItsFence(t *testing.T) {
	if got := fenced("a\n````\nb"); got != "`````\na\n````\nb\n`````" {
		t.Fatal(got)
	}
}
