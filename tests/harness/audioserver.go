package harness

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
)

// AudioServer is an OpenAI-compatible audio API on loopback. Until told otherwise, it hears [Sentence] and speaks a short [Tone].
type AudioServer struct {
	// URL is the base_url.
	URL string

	mu       sync.Mutex
	requests []AudioRequest
	handler  func(http.ResponseWriter, *http.Request, AudioRequest) bool
}

// AudioRequest is one that the server got.
type AudioRequest struct {
	Path, Authorization string
	// Fields are those of the form or the JSON body. The text to speak is "input".
	Fields map[string]string
	// File is the audio to transcribe.
	File []byte
}

// Tone is PCM that is loud enough to count as speech.
func Tone(seconds float64) []byte {
	pcm := Silence(seconds)
	for i := range len(pcm) / 2 {
		sample := int16(8000 * math.Sin(2*math.Pi*440*float64(i)/AudioRate))
		pcm[2*i], pcm[2*i+1] = byte(sample), byte(sample>>8)
	}
	return pcm
}

// StartAudioServer serves until the test ends.
func StartAudioServer(t testing.TB) *AudioServer {
	s := &AudioServer{}
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	t.Cleanup(func() { server.CloseClientConnections(); server.Close() })
	s.URL = server.URL + "/v1"
	return s
}

// Settings are the [voice.recognition] and [voice.speech] tables, for [World.Configure] with "%s".
func (s *AudioServer) Settings() string {
	return fmt.Sprintf("[voice.recognition]\nbase_url = %q\n[voice.speech]\nbase_url = %[1]q", s.URL)
}

// Handle shows later requests to handler, which may wait, and returns whether it has answered. nil removes it.
func (s *AudioServer) Handle(handler func(http.ResponseWriter, *http.Request, AudioRequest) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.handler = handler
}

// Answer gives every later request this reply.
func (s *AudioServer) Answer(status int, body string) {
	s.Handle(func(w http.ResponseWriter, _ *http.Request, _ AudioRequest) bool {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
		return true
	})
}

// Requests are all so far.
func (s *AudioServer) Requests() []AudioRequest {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *AudioServer) serve(w http.ResponseWriter, r *http.Request) {
	request := AudioRequest{Path: r.URL.Path, Authorization: r.Header.Get("Authorization"), Fields: map[string]string{}}
	if file, _, err := r.FormFile("file"); err == nil {
		request.File, _ = io.ReadAll(file)
		for name := range r.MultipartForm.Value {
			request.Fields[name] = r.FormValue(name)
		}
	} else {
		_ = json.NewDecoder(r.Body).Decode(&request.Fields)
	}
	_, _ = io.Copy(io.Discard, r.Body) // only then does the server notice a client that leaves
	s.mu.Lock()
	s.requests = append(s.requests, request)
	handler := s.handler
	s.mu.Unlock()
	switch {
	case handler != nil && handler(w, r, request):
	case request.Path == "/v1/audio/transcriptions" && request.File != nil:
		_ = json.NewEncoder(w).Encode(map[string]string{"text": Sentence})
	case request.Path == "/v1/audio/speech" && request.Fields["input"] != "":
		_, _ = w.Write(WAV(Tone(0.2)))
	default:
		http.NotFound(w, r)
	}
}
