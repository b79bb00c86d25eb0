//go:build unix

package checkpoint

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// fillWithSources writes files cut from Go's own sources, 9 kB on average and all different.
func (x *fixture) fillWithSources(files int) {
	goroot, err := exec.Command("go", "env", "GOROOT").Output()
	x.must(err)
	var text []byte
	x.must(filepath.WalkDir(filepath.Join(strings.TrimSpace(string(goroot)), "src", "net")+"/", func(path string, _ fs.DirEntry, err error) error {
		if err == nil && strings.HasSuffix(path, ".go") {
			var data []byte
			data, err = os.ReadFile(path)
			text = append(text, data...)
		}
		return err
	}))
	for i := range files {
		start := i * 7919 % (len(text) - 20_000)
		x.put(sourceName(i), fmt.Sprintln("//", i)+string(text[start:start+500+i*31%18_000]))
	}
}

func sourceName(i int) string { return fmt.Sprintf("module%d/package%d/source%d.go", i/500, i/10, i) }

func timed(work func()) time.Duration {
	start := time.Now()
	work()
	return time.Since(start)
}

func median(prepare, work func()) time.Duration {
	times := make([]time.Duration, 21)
	for i := range times {
		prepare()
		times[i] = timed(work)
	}
	slices.Sort(times)
	return times[len(times)/2]
}

func BenchmarkBesideShadowGit(b *testing.B) {
	if _, err := exec.LookPath("git"); err != nil {
		b.Skip("git is not installed")
	}
	x := newFixture(b)
	x.fillWithSources(20_000)
	x.must(exec.Command("sync").Run())
	time.Sleep(2 * time.Second) // neither trusts the timestamps of files just written
	git := func(args ...string) {
		cmd := exec.Command("git", args...)
		cmd.Dir, cmd.Env = x.dir, []string{"HOME=" + x.base, "GIT_CONFIG_NOSYSTEM=1", "GIT_DIR=" + x.path("../shadow"), "GIT_WORK_TREE=" + x.dir, "GIT_INDEX_FILE=" + x.path("../index")}
		x.must(cmd.Run())
	}
	git("init", "-q")
	serial := 0
	edit := func() { serial++; x.put(sourceName(serial*97), fmt.Sprintln("// edit", serial)) }
	shadow := func() { git("add", "-A"); git("write-tree") }
	ours := func() { x.create() }
	report := func(name string, d time.Duration) { b.ReportMetric(float64(d)/1e6, name+"-ms") }

	first, gitFirst := timed(ours), timed(shadow)
	b.ReportMetric(float64(x.db.size())/1e6, "store-MB")
	x.must(exec.Command("sync").Run())
	later, gitLater := median(edit, ours), median(edit, shadow)
	report("first", first)
	report("first-git", gitFirst)
	report("later", later)
	report("later-git", gitLater)
	b.ReportMetric(float64(first)/float64(gitFirst), "first/git")
	b.ReportMetric(float64(later)/float64(gitLater), "later/git")
	report("idle-call", median(func() {}, func() { x.agent(func() {}) }))
	var hash string
	report("restore", median(func() { hash, _ = x.agent(edit) }, func() { x.restore(hash, Options{}) }))
	x.scanner.watcher.close()
	report("later-by-walk", median(edit, ours))
	b.ReportMetric(0, "ns/op")
}

// BenchmarkMemoryAtTheFileLimit reports the resident memory of the whole process.
func BenchmarkMemoryAtTheFileLimit(b *testing.B) {
	resident := func(field string) float64 {
		status, err := os.ReadFile("/proc/self/status")
		if err != nil {
			b.Skip("resident memory is read from /proc")
		}
		_, rest, _ := strings.Cut(string(status), field+":")
		kB, _ := strconv.ParseFloat(strings.Fields(rest)[0], 64)
		return kB / 1000
	}
	x := newFixture(b)
	for i := range testLimits.MaxFiles {
		x.put(sourceName(i), strings.Repeat(fmt.Sprintln("// file", i), 20))
	}
	debug.FreeOSMemory()
	x.must(os.WriteFile("/proc/self/clear_refs", []byte("5"), 0)) // resets this process's peak
	b.ReportMetric(resident("VmRSS"), "before-MB")
	b.ReportMetric(timed(func() { x.create() }).Seconds(), "first-s")
	hash, _ := x.agent(func() { x.put(sourceName(1), "edit") })
	b.ReportMetric(timed(func() { x.restore(hash, Options{}) }).Seconds(), "restore-s")
	b.ReportMetric(resident("VmHWM"), "peak-MB")
	b.ReportMetric(resident("VmRSS"), "after-MB")
	b.ReportMetric(0, "ns/op")
}
