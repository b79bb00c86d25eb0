package api

import (
	"context"
	"errors"
	"hash/maphash"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/sidecar/sidecar/host/transcript"
)

const (
	imageNote   = "[An image is left out here, because this model cannot be shown it.]"
	imageNotice = "The model does not take these images, so it gets a note in their place."
)

var (
	// knownQuirks maps a model's origin to the quirks with which it last answered.
	knownQuirks sync.Map
	// refused holds the images and thoughts that a model would not take. They are
	// kept one by one, so that a single broken image does not blind every session.
	refused sync.Map
	seed    = maphash.MakeSeed()
)

type refusedItem struct {
	origin string
	hash   uint64
}

// Complete asks for a reply, with retries. Quirks are what one server insists on and others
// reject: when learn finds a new one in a refusal, the request is sent again at once.
func Complete[Quirks comparable](ctx context.Context, model Model, request Request, sink Sink,
	learn func(Quirks, *Error) Quirks, send func(Request, Quirks, *Output) (Reply, error),
) (Reply, error) {
	known, _ := knownQuirks.Load(model.Origin)
	quirks, _ := known.(Quirks)
	f := filter{origin: model.Origin, noImages: model.Blind}
	stored := request.Messages
	return Retry(ctx, sink, func(out *Output) (Reply, error) {
		for {
			request.Messages = f.apply(stored)
			reply, err := send(request, quirks, out)
			if err == nil {
				// Only an answer shows that a refusal was understood.
				knownQuirks.Store(model.Origin, quirks)
				f.remember()
				if m := &reply.Message; m.Layout != nil || slices.ContainsFunc(m.Calls, func(c transcript.Call) bool { return c.Extra != nil }) {
					m.Origin = model.Origin
				}
			}
			failure, ok := errors.AsType[*Error](err)
			if !ok || failure.Overflow || out.Size() > 0 {
				return reply, err
			}
			learnt := quirks
			if failure.Status == http.StatusBadRequest || failure.Status == http.StatusUnprocessableEntity {
				learnt = learn(quirks, failure)
			}
			if learnt == quirks && !f.learn(failure, sink.Retrying) {
				return reply, err
			}
			quirks = learnt
		}
	})
}

// filter takes out of a history what a model cannot use.
type filter struct {
	origin               string
	noImages, noThoughts bool
	images, thoughts     []refusedItem // in the last request
	suspects             []refusedItem // left out since a refusal
}

func (f *filter) apply(stored []transcript.Message) []transcript.Message {
	f.images, f.thoughts = nil, nil
	messages := slices.Clone(stored)
	for i := range messages {
		m := &messages[i]
		if m.Origin != "" && m.Origin != f.origin {
			m.Layout, m.Calls = nil, slices.Clone(m.Calls)
			for j := range m.Calls {
				m.Calls[j].Extra = nil
			}
		}
		m.Layout = slices.DeleteFunc(slices.Clone(m.Layout), func(block transcript.Block) bool {
			return block.Thought != nil && (f.noThoughts || !f.admit(block.Thought, &f.thoughts))
		})
		m.Images = slices.DeleteFunc(slices.Clone(m.Images), func(image transcript.Image) bool {
			return f.noImages || !f.admit(image.Data, &f.images)
		})
		for range len(stored[i].Images) - len(m.Images) {
			m.Content = strings.TrimLeft(m.Content+"\n"+imageNote, "\n")
		}
	}
	return messages
}

func (f *filter) admit(data []byte, sent *[]refusedItem) bool {
	item := refusedItem{f.origin, maphash.Bytes(seed, data)}
	if _, known := refused.Load(item); known {
		return false
	}
	*sent = append(*sent, item)
	return true
}

// learn reports whether the next request will lack something that the failure blames.
func (f *filter) learn(failure *Error, notify func(string)) bool {
	switch failure.Status {
	case 0, http.StatusBadRequest, http.StatusNotFound, http.StatusUnsupportedMediaType, http.StatusUnprocessableEntity,
		http.StatusInternalServerError, http.StatusNotImplemented: // local servers refuse images with a 500
	default:
		return false
	}
	switch {
	case f.images != nil && failure.Mentions("image", "vision", "multimodal", "multi-modal", "content must be a string", "only text"):
		f.noImages, f.suspects = true, append(f.suspects, f.images...)
		if notify != nil {
			notify(imageNotice)
		}
	case f.thoughts != nil && failure.Mentions("signature", "encrypted", "cannot be modified", "redacted_thinking` block", "type 'reasoning'"):
		// They were made under another account's key, or for a history that has since been shortened.
		f.noThoughts, f.suspects = true, append(f.suspects, f.thoughts...)
	default:
		return false
	}
	return true
}

func (f *filter) remember() {
	for _, item := range f.suspects {
		refused.Store(item, true)
	}
}
