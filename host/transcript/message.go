// Package transcript holds a session's messages in a form that belongs to no
// provider.
package transcript

import "encoding/json"

// The roles of a Message.
const (
	User      = "user"
	Assistant = "assistant"
	Tool      = "tool"
)

// How a message that began no turn came about.
const (
	Steer = "steer" // sent by the user during a turn
	Host  = "host"  // a notice from sidecar itself
)

// Message is one row of a transcript. It never changes once it is stored. Its
// JSON form is what the database keeps beside the role and the content.
type Message struct {
	ID      int64   `json:"-"` // zero until stored
	Role    string  `json:"-"`
	Content string  `json:"-"`
	Time    float64 `json:"-"`
	// Inactive messages were rewound: they stay stored, and the model no longer sees them.
	Inactive bool `json:"-"`
	// Context is what the user was looking at. Only the model sees it.
	Context string `json:"context,omitempty"`
	// Via is set on a user's message that began no turn.
	Via    string  `json:"via,omitempty"`
	Images []Image `json:"images,omitempty"`

	// An assistant's message. A user's has one call when they ran a tool themselves.
	Calls     []Call `json:"calls,omitempty"`
	Reasoning string `json:"reasoning,omitempty"`
	// Layout and each call's Extra go back only to the model that Origin names.
	Layout []Block `json:"layout,omitempty"`
	Origin string  `json:"origin,omitempty"`

	// A tool's result.
	CallID   string `json:"call_id,omitempty"`
	ToolName string `json:"tool_name,omitempty"`
	Failed   bool   `json:"failed,omitempty"`
}

// Call is a model's request to run a tool.
type Call struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Arguments is what the model wrote, which may not be valid JSON.
	Arguments string `json:"arguments"`
	// Extra is what the provider attached and wants back unchanged.
	Extra json.RawMessage `json:"extra,omitempty"`
}

// Block is one part of a reply, in the model's order: a thought, the next call, or the next stretch of the content.
type Block struct {
	Thought json.RawMessage `json:"thought,omitempty"` // signed or encrypted reasoning, in the provider's own form
	Call    bool            `json:"call,omitempty"`
	Text    int             `json:"text,omitempty"`  // in bytes
	Phase   string          `json:"phase,omitempty"` // the provider's label for that text
}

// Image is a picture in an input or a result.
type Image struct {
	MIME string `json:"mime"`
	Data []byte `json:"data"`
}

// ImageTypes are those that every provider takes.
var ImageTypes = []string{"image/png", "image/jpeg", "image/gif", "image/webp"}
