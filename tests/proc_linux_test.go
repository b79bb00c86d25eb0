package tests

import (
	"fmt"
	"os"
	"strings"
)

func procFile(pid int, name string) string {
	content, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, name))
	return string(content)
}

// commandOf is empty for a process that has ended.
func commandOf(pid int) string { return procFile(pid, "cmdline") }

// processTree is a process and then its descendants.
func processTree(root int) []int {
	children := map[int][]int{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		var pid, parent int
		var state string
		if _, err := fmt.Sscan(entry.Name(), &pid); err != nil {
			continue
		}
		stat := procFile(pid, "stat")
		if _, err := fmt.Sscan(stat[strings.LastIndex(stat, ")")+1:], &state, &parent); err == nil {
			children[parent] = append(children[parent], pid)
		}
	}
	tree := []int{root}
	for i := 0; i < len(tree); i++ {
		tree = append(tree, children[tree[i]]...)
	}
	return tree
}

// kilobytes adds up a field of smaps_rollup, such as Pss.
func kilobytes(field string, pids ...int) (sum int) {
	for _, pid := range pids {
		_, rest, _ := strings.Cut(procFile(pid, "smaps_rollup"), "\n"+field+":")
		var size int
		_, _ = fmt.Sscan(rest, &size) // a process that has ended has none
		sum += size
	}
	return sum
}
