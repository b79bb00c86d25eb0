//go:build unix

package keeper

import (
	"syscall"
	"time"
)

// Kind says what a [Message] means.
type Kind int32

// Requests to a keeper, and then its reports.
const (
	Start Kind = iota // A bytes of Program follow; three descriptors come with the message
	Stop              // send signal A, and kill what remains after B milliseconds

	Ready
	Started // A is the pid
	Refused // A is the errno
	Exited  // A is the exit code; B is a process left behind, or 0 if the tree is gone
	Gone    // what was left behind has ended; A is the last exit code
)

// MessageBytes is the size of every encoded [Message].
const MessageBytes = 12

// Message is what travels over a keeper's lifeline.
type Message struct {
	Kind Kind
	A, B int
}

// StopMessage asks for signal now and SIGKILL after grace.
func StopMessage(signal syscall.Signal, grace time.Duration) Message {
	return Message{Stop, int(signal), int(grace.Milliseconds())}
}

// Encode returns the message's bytes.
func (m Message) Encode() []byte {
	return appendInt(appendInt(appendInt(make([]byte, 0, MessageBytes), int(m.Kind)), m.A), m.B)
}

// DecodeMessage reverses [Message.Encode].
func DecodeMessage(data []byte) Message {
	return Message{Kind(readInt(data)), readInt(data[4:]), readInt(data[8:])}
}

// Program is the root of a tree.
type Program struct {
	Path, Dir string
	Args, Env []string
	// Terminal makes the program's stdout its controlling terminal.
	Terminal bool
	// Confined says that a fourth descriptor, a Landlock ruleset, comes with the message.
	Confined bool
}

// Encode returns a Start message with the program after it.
func (p *Program) Encode() []byte {
	body := []byte{0, 0}
	if p.Confined {
		body[1] = 1
	}
	if p.Terminal {
		body[0] = 1
	}
	for _, list := range [][]string{{p.Path, p.Dir}, p.Args, p.Env} {
		body = appendInt(body, len(list))
		for _, text := range list {
			body = append(appendInt(body, len(text)), text...)
		}
	}
	return append(Message{Kind: Start, A: len(body)}.Encode(), body...)
}

func decodeProgram(body []byte) *Program {
	terminal, confined, body := body[0] == 1, body[1] == 1, body[2:]
	var lists [3][]string
	for i := range lists {
		lists[i], body = make([]string, readInt(body)), body[4:]
		for j := range lists[i] {
			end := 4 + readInt(body)
			lists[i][j], body = string(body[4:end]), body[end:]
		}
	}
	return &Program{Path: lists[0][0], Dir: lists[0][1], Args: lists[1], Env: lists[2], Terminal: terminal, Confined: confined}
}

func appendInt(data []byte, n int) []byte {
	return append(data, byte(n), byte(n>>8), byte(n>>16), byte(n>>24))
}

func readInt(data []byte) int {
	return int(data[0]) | int(data[1])<<8 | int(data[2])<<16 | int(data[3])<<24
}
