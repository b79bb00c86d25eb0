package policy

import (
	"strings"
	"sync"
)

// A family maps program names, separated by spaces, to what they do.
type family map[string]behaviour

func families() []family {
	return []family{
		filePrograms(), textPrograms(), wrapperPrograms(), gitPrograms(),
		nodePrograms(), pythonPrograms(), scriptingPrograms(), buildPrograms(),
		networkPrograms(), systemPrograms(), containerPrograms(), cloudPrograms(), dataPrograms(),
	}
}

// The tables are built on first use, to keep them out of start-up.
var tables struct {
	once               sync.Once
	builtins, programs map[string]behaviour
}

func loadTables() {
	tables.builtins = index(shellBuiltins())
	tables.programs = index(families()...)
}

func index(families ...family) map[string]behaviour {
	byName := map[string]behaviour{}
	for _, f := range families {
		for names, b := range f {
			for name := range strings.FieldsSeq(names) {
				byName[name] = b
			}
		}
	}
	return byName
}

func builtins() map[string]behaviour {
	tables.once.Do(loadTables)
	return tables.builtins
}

// programNamed returns what a program does, or nil. It knows python3.12 as
// python and mkfs.ext4 as mkfs, and the programs that stand in for builtins.
func programNamed(name string) behaviour {
	tables.once.Do(loadTables)
	if strings.HasPrefix(name, "mkfs.") {
		name = "mkfs"
	}
	if b := tables.programs[name]; b != nil {
		return b
	}
	if among(name, "echo printf test [ true false pwd kill") {
		return tables.builtins[name]
	}
	return tables.programs[strings.TrimRight(name, "0123456789.-")]
}
