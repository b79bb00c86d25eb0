package tests

import (
	"database/sql"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/sidecar/sidecar/sdk/wire"
	. "github.com/sidecar/sidecar/tests/harness"
)

// A full disk can cut a mark short, so only whole ones count.
var markPattern = regexp.MustCompile(`\+([a-z]+-[0-9]+)\n`)

// ledger is what the users and the model know, apart from sidecar's own record.
type ledger struct {
	mu        sync.Mutex
	promises  map[string][]promise // by session
	closed    map[string]bool      // sessions that their user is deleting
	approved  map[string]bool      // by call, like the next two
	forbidden map[string]string    // why it must not run
	recorded  map[string]bool      // found in a history
	over      map[string]bool      // command lines that no process may have
	counts    map[string]int
}

// promise is something that the host has acknowledged or announced, and the query that finds it on disk.
type promise struct {
	what, query string
	args        []any
}

func newLedger() ledger {
	return ledger{
		promises: map[string][]promise{}, closed: map[string]bool{}, approved: map[string]bool{}, forbidden: map[string]string{},
		recorded: map[string]bool{}, over: map[string]bool{}, counts: map[string]int{},
	}
}

func (l *ledger) with(f func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	f()
}

func (l *ledger) promise(session, kind, name, query string, args ...any) {
	l.with(func() {
		if !l.closed[session] {
			l.promises[session] = append(l.promises[session], promise{kind + " " + name, query, args})
			l.counts[kind]++
		}
	})
}

func (l *ledger) approve(call string)     { l.with(func() { l.approved[call] = true }) }
func (l *ledger) forbid(call, why string) { l.with(func() { l.forbidden[call] = why }) }

// ended says that no process of these calls may stay.
func (l *ledger) ended(calls ...string) {
	l.with(func() {
		for _, call := range calls {
			l.over[sleeperOf(call)] = true
		}
	})
}

func (l *ledger) summary() (text string) {
	l.with(func() {
		text = fmt.Sprintf("%v; %d sessions restored and deleted; %d calls, %d approved, %d denied or cut",
			l.counts, len(l.closed), len(l.recorded), len(l.approved), len(l.forbidden))
	})
	return text
}

// check follows every fault, while the sessions go on. The model checks each history as it gets it.
func (s *soak) check() {
	for _, u := range s.users {
		u.checkMarks()
	}
	s.await("the processes of stopped calls and deleted sessions have ended", func() (gone bool) {
		running := s.Processes()
		s.ledger.with(func() { gone = !slices.ContainsFunc(running, func(p Process) bool { return s.ledger.over[p.Command] }) })
		return gone
	})
	s.ledger.with(func() {
		for session := range s.ledger.promises {
			s.checkPromises(session)
		}
	})
	stores, _ := filepath.Glob(filepath.Join(s.Home, "checkpoints", "*.db"))
	for _, path := range append(stores, filepath.Join(s.Home, "state.db")) {
		s.readDatabase(path, func(db *sql.DB) {
			var verdict string
			if err := db.QueryRow("PRAGMA integrity_check").Scan(&verdict); err != nil || verdict != "ok" {
				s.T.Errorf("%s is damaged: %s %v", path, verdict, err)
			}
		})
	}
}

// readDatabase keeps nothing open and mends nothing, so that recovery is left to the host.
func (s *soak) readDatabase(path string, read func(*sql.DB)) {
	db, err := sql.Open("sqlite", "file:"+path+"?mode=ro&_pragma=busy_timeout(30000)")
	if err != nil {
		s.T.Errorf("opening %s: %v", path, err)
		return
	}
	defer func() { _ = db.Close() }()
	read(db)
}

// checkPromises needs the ledger's lock.
func (s *soak) checkPromises(session string) {
	s.readDatabase(filepath.Join(s.Home, "state.db"), func(db *sql.DB) {
		for _, p := range s.ledger.promises[session] {
			if err := db.QueryRow(p.query, p.args...).Scan(new(int)); err != nil {
				s.T.Errorf("lost: %s: %v", p.what, err)
			}
		}
	})
}

func (s *soak) checkAndClose(session string) {
	s.ledger.with(func() {
		s.checkPromises(session)
		delete(s.ledger.promises, session)
		s.ledger.closed[session] = true
	})
}

// checkMarks returns the calls that have run in the user's project.
func (u *soakUser) checkMarks() map[string]bool {
	marks, ran := u.Read(filepath.Join(u.project, marksFile)), map[string]bool{}
	u.ledger.with(func() {
		for _, mark := range markPattern.FindAllStringSubmatch(marks, -1) {
			call := mark[1]
			switch why := u.ledger.forbidden[call]; {
			case ran[call]:
				u.T.Errorf("%s ran twice", call)
			case why != "":
				u.T.Errorf("%s ran although %s", call, why)
			case strings.HasPrefix(call, gatedCall) && !u.ledger.approved[call]:
				u.T.Errorf("%s ran without an approval", call)
			}
			ran[call] = true
		}
	})
	return ran
}

// checkHistory holds an idle session's history against the inputs that were sent and the calls that ran. It returns its calls.
func (u *soakUser) checkHistory(history []wire.Message, inputs []string) (calls []string) {
	ran := u.checkMarks()
	var asked, answered []string
	waiting := 0
	for _, m := range history {
		if m.Role == "user" && m.Via == "" {
			asked = append(asked, m.Content)
		}
		if m.Role == "tool" {
			answered = append(answered, m.ToolCallID)
		} else {
			waiting = len(m.ToolCalls)
		}
		for _, call := range m.ToolCalls {
			calls = append(calls, call.ID)
		}
		claimed := strings.Contains(m.Content, `"output":"did-`+m.ToolCallID+".")
		refused := strings.Contains(m.Content, `"status":"blocked"`) && !strings.Contains(m.Content, `"reason":"unknown"`)
		if claimed && !ran[m.ToolCallID] || refused && ran[m.ToolCallID] {
			u.T.Errorf("%s ran: %t, but its result is %s", m.ToolCallID, ran[m.ToolCallID], m.Content)
		}
	}
	// After a full disk, the last results may still wait in memory for the next commit.
	if len(answered) < len(calls)-waiting || !slices.Equal(answered, calls[:min(len(answered), len(calls))]) {
		u.T.Errorf("the history has results for %v, want %v", answered, calls)
	}
	if !slices.Equal(asked, inputs) {
		u.T.Errorf("the history has the inputs %v, want %v", asked, inputs)
	}
	u.ledger.with(func() {
		for _, call := range calls {
			u.ledger.recorded[call] = true
		}
		for call := range ran {
			if !u.ledger.recorded[call] {
				u.T.Errorf("%s ran, and is in no history", call)
			}
		}
	})
	return calls
}

// files is what a checkpoint of the project covers.
func (u *soakUser) files() map[string]string {
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS(u.project), ".", func(name string, _ fs.DirEntry, err error) error {
		if name != marksFile {
			files[name] = u.Read(filepath.Join(u.project, name))
		}
		return err
	})
	if err != nil {
		u.giveUp("reading the project: %v", err)
	}
	return files
}

// checkRestored allows, and removes, what was added by a call whose changes a fault kept from being recorded: a restore leaves that.
func (u *soakUser) checkRestored(before map[string]string) {
	now := u.files()
	for name, content := range before {
		if restored, exists := now[name]; !exists || restored != content {
			u.T.Errorf("%s/%s was restored as %q (exists: %t), want %q", u.name, name, restored, exists, content)
		}
	}
	for name := range now {
		if _, existed := before[name]; !existed {
			Equal(u.T, u.name+"/"+name+" is the agent's, and left after a restore", u.added[name], false)
			_ = os.RemoveAll(filepath.Join(u.project, name))
		}
	}
	clear(u.added)
}
