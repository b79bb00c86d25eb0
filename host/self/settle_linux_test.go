package self

import (
	"fmt"
	"os"
	"runtime/debug"
	"strings"
	"testing"
)

func mappedFromFiles(t *testing.T) (kB int) {
	status, _ := os.ReadFile("/proc/self/status")
	_, rest, _ := strings.Cut(string(status), "RssFile:")
	if _, err := fmt.Sscan(rest, &kB); err != nil {
		t.Fatal(err)
	}
	return kB
}

func TestSettlingUnmapsTheProgramWhichGoesOnWorking(t *testing.T) {
	debug.FreeOSMemory()
	before := mappedFromFiles(t)
	Settle()
	if after := mappedFromFiles(t); after >= before {
		t.Errorf("%d kB were mapped, and now %d kB are", before, after)
	}
}
