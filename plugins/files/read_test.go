package files_test

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"os"
	"slices"
	"strings"
	"testing"
)

func TestPagesCoverTheFileWithinTheSizeLimit(t *testing.T) {
	p := start(t)
	line := strings.Repeat("\x01\"é", 100) // grows when encoded
	p.put("f", strings.Repeat(line+"\n", 300))
	number := 0
	for offset := 1; offset != 0; {
		r := p.ok("read_file", args{"path": "f", "offset": offset})
		for got := range strings.SplitSeq(r.Content, "\n") {
			if number++; got != fmt.Sprintf("%d|%s", number, line) {
				t.Fatalf("line %d is %q", number, got)
			}
		}
		if offset = r.NextOffset; r.TotalLines != 300 || r.Truncated != strings.Contains(r.Hint, fmt.Sprint("offset=", offset)) {
			t.Fatalf("total %d, hint %q", r.TotalLines, r.Hint)
		}
	}
	if number != 300 {
		t.Errorf("read %d lines", number)
	}
}

func TestReadsFilesAsPeopleSaveThem(t *testing.T) {
	p := start(t)
	for file, want := range map[string]string{
		"\xef\xbb\xbfa\r\nb":                "1|a\n2|b",
		"\xff\xfe\xe9\x00\r\x00\n\x00b\x00": "1|é\n2|b",
		"caf\xe9\n":                         "1|caf\uFFFD",
		"":                                  "",
	} {
		p.put("f", file)
		if got := p.ok("read_file", args{"path": "f"}).Content; got != want {
			t.Errorf("%q reads as %q", file, got)
		}
	}
}

func TestReadsAWindowOfAHugeFile(t *testing.T) {
	p := start(t)
	p.put("f", strings.Repeat("x", 5<<20)+"\nb\nc\n")
	p.must(os.Truncate(p.path("f"), 1<<30))
	r := p.ok("read_file", args{"path": "f", "limit": 1})
	if !r.TruncatedLines || r.NextOffset != 2 || !strings.Contains(r.Hint, "lower bound") {
		t.Errorf("next %d, hint %q", r.NextOffset, r.Hint)
	}
	if got := p.ok("read_file", args{"path": "f", "offset": 2, "limit": 1}).Content; got != "2|b" {
		t.Errorf("line 2 is %q", got)
	}
	p.refused("patch", edit("f", "b", "c"), "32 MiB")
}

func TestImagesComeAsImages(t *testing.T) {
	p := start(t)
	var picture bytes.Buffer
	p.must(png.Encode(&picture, image.NewGray(image.Rect(0, 0, 3, 2))))
	p.put("shot", picture.String())
	result := p.Call("read_file", args{"path": "shot"})
	if len(result.Images) != 1 || result.Images[0].Mime != "image/png" || !bytes.Equal(result.Images[0].Data, picture.Bytes()) ||
		!strings.Contains(result.Json, `"dimensions":"3x2"`) {
		t.Errorf("got %v", result)
	}
	p.put("dot", "RIFF\x1a\x00\x00\x00WEBPVP8L\x0d\x00\x00\x00\x2f\x00\x00\x00\x10\x07\x10\x11\x11\x88\x88\xfe\x07\x00")
	if images := p.Call("read_file", args{"path": "dot"}).Images; len(images) != 1 || images[0].Mime != "image/webp" {
		t.Errorf("WebP: %v", images)
	}
	p.put("large.png", picture.String()+strings.Repeat("x", 4<<20))
	p.refused("read_file", args{"path": "large.png"}, "smaller copy")
	p.put("broken.png", picture.String()[:20])
	p.refused("read_file", args{"path": "broken.png"}, "cannot be decoded")
	p.put("a.zip", "PK\x03\x04\x00\x00")
	p.refused("read_file", args{"path": "a.zip"}, "binary file (application/zip")
	p.put("a.zip", "PK\x03\x04\x00\x01")
	p.refused("write_file", args{"path": "a.zip", "content": ""}, "changed since")
}

func TestMissingFileSuggestsNames(t *testing.T) {
	p := start(t)
	p.put("source/config.yaml", "")
	p.put("source/other.go", "")
	for path, want := range map[string]string{
		"source/config.yml": "source/config.yaml", "source/confg.yaml": "source/config.yaml", "sources/other.go": "source",
	} {
		if got := p.refused("read_file", args{"path": path}, "not found").SimilarFiles; !slices.Equal(got, []string{want}) {
			t.Errorf("%s: %q", path, got)
		}
	}
	p.refused("read_file", args{"path": "source"}, "is a folder")
}
