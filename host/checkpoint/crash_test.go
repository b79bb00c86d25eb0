//go:build unix

package checkpoint

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// TestMain lets the test binary be the host that is killed.
func TestMain(m *testing.M) {
	base := os.Getenv("CHECKPOINT_VICTIM")
	if base == "" {
		os.Exit(m.Run())
	}
	f, _, err := openStore(base, testLimits).Folder(filepath.Join(base, "project"))
	if err == nil {
		fmt.Println("started")
		if hash := os.Getenv("CHECKPOINT_RESTORE"); hash != "" {
			_, err = f.Restore(context.Background(), hash, Options{})
		} else {
			_, err = f.Create(context.Background(), "victim")
		}
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// kill starts a checkpoint, or a restore to hash, in another process, and kills that once due says so.
func (x *fixture) kill(hash string, due func() bool) (wasRunning bool) {
	x.store.Close()
	defer x.reopen()
	victim := exec.Command(os.Args[0])
	victim.Env = []string{"HOME=" + x.base, "CHECKPOINT_VICTIM=" + x.base, "CHECKPOINT_RESTORE=" + hash, "GORACE=atexit_sleep_ms=0"}
	victim.Stderr = os.Stderr
	out, err := victim.StdoutPipe()
	x.must(err)
	x.must(victim.Start())
	lines := bufio.NewScanner(out)
	lines.Scan()
	over := make(chan bool)
	go func() { lines.Scan(); close(over) }()
	for waiting := true; waiting && !due(); {
		select {
		case <-over:
			waiting = false
		default:
		}
	}
	_ = victim.Process.Kill()
	<-over
	if err := victim.Wait(); victim.ProcessState.ExitCode() > 0 {
		x.Fatal(err)
	}
	return !victim.ProcessState.Exited()
}

const crashFiles = 120

func crashFile(i int) string { return fmt.Sprintf("nested/%d/%03d", i/20, i) }

func (x *fixture) fill(version string) {
	for i := range crashFiles {
		x.put(crashFile(i), strings.Repeat(fmt.Sprint(version, i), 200))
	}
}

func TestAKillDuringACheckpointLeavesTheStoreUsable(t *testing.T) {
	x := newFixture(t)
	x.put("nested/.git/HEAD", "main")
	killed := 0
	// The moments are spread from the making of the store to past the commit.
	for round, delay := range []time.Duration{0, 1, 3, 6, 12, 25, 50} {
		if round < 3 {
			x.must(os.RemoveAll(x.store.dir))
		}
		x.fill(fmt.Sprint("round", round))
		before := x.tree()
		if x.kill("", func() bool { time.Sleep(delay * time.Millisecond); return true }) {
			killed++
		}
		hash, _ := x.agent(func() { x.remove("nested/0", "nested/5") })
		x.restore(hash, Options{})
		x.sameTree(x.tree(), before)
		x.equal(x.db.number("SELECT integrity_check = 'ok' FROM pragma_integrity_check"), 1)
	}
	if killed == 0 {
		t.Error("every checkpoint was over before the kill")
	}
}

func TestAKilledRestoreCanBeFinishedOrUndone(t *testing.T) {
	x := newFixture(t)
	x.fill("old")
	x.put("nested/.git/HEAD", "main", "swap/x", "x", "users", "0")
	halfway := 0
	for round := range 4 {
		before := x.tree()
		hash, _ := x.agent(func() {
			x.fill("new")
			x.remove("swap")
			x.put("swap", "a file", "nested/added", "1")
		})
		x.put("users", fmt.Sprint("edit ", round), "nested/.git/HEAD", fmt.Sprint("commit ", round))
		after := x.tree()
		before["users"], before["nested/.git/HEAD"] = after["users"], after["nested/.git/HEAD"]

		x.kill(hash, func() bool {
			data, _ := os.ReadFile(x.path(crashFile(round * 15)))
			return strings.HasPrefix(string(data), "old")
		})
		if last := crashFile(crashFiles - 1); x.tree()[last] == after[last] {
			halfway++
		}
		if round%2 == 0 {
			x.undo()
			x.sameTree(x.tree(), after)
		}
		x.equal(x.restore(hash, Options{}).KeptUserEdits, "[users]")
		x.sameTree(x.tree(), before)
	}
	t.Logf("%d of 4 restores were killed halfway", halfway)
	if halfway == 0 {
		t.Error("every restore was over before the kill")
	}
}
