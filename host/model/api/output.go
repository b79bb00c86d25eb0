package api

import "bytes"

// Output passes a reply's deltas to a Sink. It merges those that arrive
// together, and holds back what an earlier attempt has already shown.
type Output struct {
	text, reasoning channel
	callStarted     func(string)
	announced       []string
	calls           int
}

func newOutput(sink Sink) *Output {
	return &Output{text: channel{sink: sink.Text}, reasoning: channel{sink: sink.Reasoning}, callStarted: sink.CallStarted}
}

// Text adds to the reply's text.
func (o *Output) Text(delta string) { o.text.add(delta, &o.reasoning) }

// Reasoning adds to the reply's reasoning.
func (o *Output) Reasoning(delta string) { o.reasoning.add(delta, &o.text) }

// CallStarted announces the reply's next call.
func (o *Output) CallStarted(name string) {
	o.Flush()
	o.calls++
	if o.calls <= len(o.announced) && o.announced[o.calls-1] == name {
		return
	}
	o.announced = append(o.announced[:o.calls-1], name)
	if o.callStarted != nil {
		o.callStarted(name)
	}
}

// Flush hands over what is waiting. It is called before every read that may block.
func (o *Output) Flush() {
	o.reasoning.flush()
	o.text.flush()
}

// Size is the bytes of text and reasoning in this attempt.
func (o *Output) Size() int { return len(o.text.current) + len(o.reasoning.current) }

func (o *Output) restart() {
	o.text.restart()
	o.reasoning.restart()
	o.calls = 0
}

type channel struct {
	sink    func(string)
	current []byte // this attempt
	flushed int    // how much of current has been dealt with
	shown   []byte // the version that the sink has
}

func (c *channel) add(delta string, other *channel) {
	if delta != "" {
		other.flush() // keeps the two in order
		c.current = append(c.current, delta...)
	}
}

func (c *channel) restart() { c.current, c.flushed = c.current[:0], 0 }

func (c *channel) flush() {
	from := c.flushed
	c.flushed = len(c.current)
	overlap := min(len(c.current), len(c.shown))
	separator := ""
	if !bytes.Equal(c.current[from:overlap], c.shown[from:overlap]) {
		// The retry says something else. Splicing the two would make a
		// sentence that the model never wrote, so it gets its own paragraph.
		separator, c.shown = "\n\n", c.shown[:0]
	}
	if len(c.current) <= len(c.shown) {
		return
	}
	fresh := c.current[len(c.shown):]
	c.shown = append(c.shown, fresh...)
	if c.sink != nil {
		c.sink(separator + string(fresh))
	}
}
