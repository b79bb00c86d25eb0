package launch

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
)

const (
	maxLineBytes = 16 << 10
	// A plugin may log logBurstBytes at once, and logBytesPerSecond for ever.
	logBurstBytes     = 256 << 10
	logBytesPerSecond = 16 << 10
	// lineOverhead is charged per line, so that a flood of short ones counts too.
	lineOverhead = 64
	// floodPause slows a flood down, so that reading it does not take a whole core.
	floodPause = time.Millisecond

	lastLines = 4
)

// speech takes all that a plugin prints to the host's log, at a bounded rate.
type speech struct {
	log hclog.Logger

	mu        sync.Mutex
	allowance float64
	last      time.Time
	muted     bool // until half of the burst is back
	streams   []*lines
	cause     string // the first line of a Go crash, which the stack pushes out of recent
	recent    []string
}

func newSpeech(log hclog.Logger) *speech {
	return &speech{log: log, allowance: logBurstBytes, last: time.Now()}
}

// lines is one stream of a plugin.
type lines struct {
	speech  *speech
	first   func(line string) // takes the first line in place of the log
	partial []byte
	skip    bool // up to the end of this line
}

func (s *speech) stream(first func(string)) *lines {
	l := &lines{speech: s, first: first}
	s.streams = append(s.streams, l)
	return l
}

func (l *lines) Write(data []byte) (int, error) {
	if !l.take(data) {
		time.Sleep(floodPause)
	}
	return len(data), nil
}

// take reports whether the plugin is within its rate.
func (l *lines) take(data []byte) bool {
	s := l.speech
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	s.allowance, s.last = min(logBurstBytes, s.allowance+now.Sub(s.last).Seconds()*logBytesPerSecond), now
	s.muted = s.muted && s.allowance < logBurstBytes/2
	for len(data) > 0 {
		if s.muted && l.first == nil {
			l.partial, l.skip = nil, data[len(data)-1] != '\n'
			return false
		}
		part, rest, ended := bytes.Cut(data, []byte("\n"))
		data = rest
		if l.skip {
			s.charge(len(part))
		} else if l.partial = append(l.partial, part...); len(l.partial) > maxLineBytes {
			// Whole words only, because half a secret could not be masked.
			l.partial = append(l.partial[:bytes.LastIndexByte(l.partial[:maxLineBytes], ' ')+1], "[the rest of a long line was dropped]"...)
			l.end()
			l.skip = true
		} else if ended {
			l.end()
		}
		l.skip = l.skip && !ended
	}
	return true
}

func (l *lines) end() {
	line := strings.TrimSpace(strings.ToValidUTF8(string(l.partial), "\uFFFD"))
	l.partial = l.partial[:0]
	if first := l.first; first != nil {
		l.first = nil
		first(line)
		return
	}
	if line != "" {
		l.speech.say(line)
	}
	l.speech.charge(len(line) + lineOverhead)
}

func (s *speech) charge(cost int) {
	if s.allowance -= float64(cost); s.allowance < 0 && !s.muted {
		s.allowance, s.muted = 0, true
		s.log.Warn("the plugin prints too much; its next lines are dropped")
	}
}

func (s *speech) say(line string) {
	level, text := parseLine(line)
	s.log.Log(level, text)
	if level < hclog.Info {
		return
	}
	if s.cause == "" && (strings.HasPrefix(text, "panic: ") || strings.HasPrefix(text, "fatal error: ")) {
		s.cause = text
	}
	s.recent = append(s.recent[max(0, len(s.recent)-lastLines+1):], text)
}

// parseLine understands hclog's JSON. Values are not quoted again, so that the
// host still finds a secret in them.
func parseLine(line string) (hclog.Level, string) {
	var entry map[string]any
	if line[0] != '{' || json.Unmarshal([]byte(line), &entry) != nil {
		return hclog.Info, line
	}
	name, _ := entry["@level"].(string)
	text, _ := entry["@message"].(string)
	level := hclog.LevelFromString(name)
	if level == hclog.NoLevel || level == hclog.Off {
		return hclog.Info, line
	}
	for _, key := range slices.Sorted(maps.Keys(entry)) {
		if !strings.HasPrefix(key, "@") {
			text += fmt.Sprintf(" %s=%v", key, entry[key])
		}
	}
	return level, strings.ReplaceAll(text, "\n", `\n`)
}

// flush ends the lines that the plugin left open.
func (s *speech) flush() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, l := range s.streams {
		if len(l.partial) > 0 {
			l.end()
		}
	}
}

// lastWords usually say why a plugin failed.
func (s *speech) lastWords() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.cause != "" {
		return brief(s.cause)
	}
	var said []string
	for _, line := range s.recent {
		said = append(said, brief(line))
	}
	return strings.Join(said, " / ")
}

// brief shortens a line, between words for the sake of masking.
func brief(line string) string {
	const limit = 300
	if len(line) <= limit {
		return line
	}
	return line[:strings.LastIndexByte(line[:limit], ' ')+1] + "..."
}
