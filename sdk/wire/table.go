// Package wire declares the WebSocket JSON-RPC protocol: every method and
// event once, with its types. The host's dispatch and strict decoding, the Go
// client, the reference page and the OpenRPC schema all come from here.
//
// In a params type, a field is required unless its json tag says omitempty or
// omitzero; an `enum` tag lists a string's values, and `doc` describes it.
package wire

import "reflect"

// Method is a request with params P and result R.
type Method[P, R any] struct{ Name string }

// Event is a notification with payload P.
type Event[P any] struct{ Type string }

// Entry is a row of the table. Result is nil for an event.
type Entry struct {
	Name, Doc      string
	Params, Result reflect.Type
}

// Methods, Callbacks and Events list everything that is declared in this
// package. A callback is a method that the host calls on a client.
var Methods, Callbacks, Events []Entry

func method[P, R any](name, doc string) Method[P, R] {
	Methods = append(Methods, Entry{name, doc, reflect.TypeFor[P](), reflect.TypeFor[R]()})
	return Method[P, R]{name}
}

func callback[P, R any](name, doc string) Method[P, R] {
	Callbacks = append(Callbacks, Entry{name, doc, reflect.TypeFor[P](), reflect.TypeFor[R]()})
	return Method[P, R]{name}
}

func event[P any](name, doc string) Event[P] {
	Events = append(Events, Entry{Name: name, Doc: doc, Params: reflect.TypeFor[P]()})
	return Event[P]{name}
}

// None is the params or payload of something that has none.
type None struct{}
