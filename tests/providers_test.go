package tests

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/png"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/sidecar/sidecar/sdk/wire"
	. "github.com/sidecar/sidecar/tests/harness"
)

const vendorKey = "sk-the-vendors-own-key"

// useProvider replaces the settings.
func useProvider(w *World, provider, url string) {
	w.Env = append(w.Env, "VENDOR_KEY="+vendorKey)
	w.Write(w.Home+"/sidecar.toml", "")
	w.Configure("[model]\nprovider = %q\nbase_url = %q\nname = 'scripted'\napi_key_env = 'VENDOR_KEY'", provider, url)
}

func vendorWorld(t *testing.T, provider string) (*World, *Vendor) {
	w, v := NewWorld(t), NewVendor(t)
	useProvider(w, provider, v.URL)
	return w, v
}

// putDot writes dot.png and returns its base64.
func putDot(w *World) string {
	var picture bytes.Buffer
	Must(w.T, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 2, 2))))
	w.Write("dot.png", picture.String())
	return base64.StdEncoding.EncodeToString(picture.Bytes())
}

func completeTurn(s *Session, text string) wire.TurnEnd {
	s.T.Helper()
	s.Submit(text)
	end := s.End()
	Equal(s.T, "the turn's failure", end.FailureReason, "")
	return end
}

func joinedDeltas(s *Session, event wire.Event[wire.Text]) (text string) {
	for _, delta := range All(s.Client, event) {
		text += delta.Text
	}
	return text
}

func retryNotices(s *Session) (notices []string) {
	for _, status := range All(s.Client, wire.StatusUpdate) {
		if strings.Contains(status.Text, "trying again") {
			notices = append(notices, status.Text)
		}
	}
	return notices
}

var (
	readDot   = Tool("read_file", Args{"path": "dot.png"})
	halfACall = Call{Name: "terminal", Arguments: `{"command":"touch guessed`}
)

func claudeText(text string) Args { return Args{"type": "text", "text": text} }

func claudeThought(text, signature string) Args {
	return Args{"type": "thinking", "thinking": text, "signature": signature}
}

func TestClaudeThinksCallsAndSeesPictures(t *testing.T) {
	t.Parallel()
	w, v := vendorWorld(t, "anthropic")
	dot := putDot(w)
	v.Script(Claude("tool_use", claudeThought("Let me see.", "c2ln"), Args{"type": "redacted_thinking", "data": "aGlkZGVu"}, claudeText("Looking."),
		ToolUse("toolu_1", readDot), claudeThought("", "bW9yZQ"), claudeText("\n\n"), ToolUse("toolu_2", Tool("read_file", Args{"path": "missing"}))))
	s := w.Serve().Create(wire.CreateParams{Reasoning: "high"})
	end := completeTurn(s, "look")
	Equal(t, "the reply", end.Text, "done")
	Equal(t, "the reasoning", joinedDeltas(s, wire.ReasoningDelta), "Let me see.")
	Equal(t, "input tokens", end.Usage.Input, 222)
	Equal(t, "output tokens", end.Usage.Output, 14)
	last := v.Last()
	Equal(t, "the key", last.Header.Get("X-Api-Key")+last.Header.Get("Authorization"), vendorKey)
	Equal(t, "breakpoints", strings.Count(last.Body, `"cache_control"`), 3)
	Contains(t, last.Body, `"output_config":{"effort":"high"}`, `"type":"adaptive"`,
		`"content":[{"signature":"c2ln","thinking":"Let me see.","type":"thinking"},{"data":"aGlkZGVu","type":"redacted_thinking"},{"type":"text","text":"Looking."},`+
			`{"type":"tool_use","id":"toolu_1","name":"read_file","input":{"path":"dot.png"}},{"signature":"bW9yZQ","thinking":"","type":"thinking"},{"type":"tool_use","id":"toolu_2"`,
		`{"type":"image","source":{"type":"base64","media_type":"image/png","data":"`+dot+`"}}]},{"type":"tool_result","tool_use_id":"toolu_2"`,
		`"is_error":true,"cache_control":{"type":"ephemeral"}}]}]}`)
}

func TestAnthropicsKeyAloneIsEnough(t *testing.T) {
	t.Parallel()
	w, v := NewWorld(t), NewVendor(t)
	w.Env = slices.DeleteFunc(w.Env, func(line string) bool { return strings.HasPrefix(line, "OPENAI_") })
	h := w.Serve() // it has no model, so the shell's variables must reach it
	w.Env = append(w.Env, "ANTHROPIC_API_KEY="+vendorKey, "ANTHROPIC_BASE_URL="+strings.TrimSuffix(v.URL, "/v1"))
	Equal(t, "the reply", w.Run("", "run", "hello").Stdout, "done\n")
	h.Signal(syscall.SIGTERM)
	Equal(t, "the reply", completeTurn(w.Serve().Session(), "hello").Text, "done")
	Equal(t, "the key", v.Last().Header.Get("X-Api-Key"), vendorKey)
	Contains(t, v.Last().Body, `"model":"listed"`)
	Lacks(t, w.Stored(), vendorKey)
}

func TestResponsesReplayEncryptedReasoning(t *testing.T) {
	t.Parallel()
	w, v := vendorWorld(t, "openai-responses")
	dot := putDot(w)
	v.Script(Respond(Reasoned("Let me see.", "c2VjcmV0"), Spoken("Looking.", "commentary"), FunctionCall("call_1", readDot)))
	s := w.Serve().Create(wire.CreateParams{Reasoning: "high"})
	end := completeTurn(s, "look")
	Equal(t, "the text", joinedDeltas(s, wire.MessageDelta), "Looking.done")
	Equal(t, "the reasoning", joinedDeltas(s, wire.ReasoningDelta), "Let me see.")
	Equal(t, "input tokens", end.Usage.Input, 222)
	Equal(t, "the key", v.Last().Header.Get("Authorization"), "Bearer "+vendorKey)
	Contains(t, v.Last().Body, `"include":["reasoning.encrypted_content"]`, `"reasoning":{"effort":"high","summary":"auto"}`,
		`{"encrypted_content":"c2VjcmV0","id":"item_0","summary":[{"text":"Let me see.","type":"summary_text"}],"type":"reasoning"},`+
			`{"type":"message","role":"assistant","phase":"commentary","content":"Looking."},{"type":"function_call","call_id":"call_1"`,
		`{"type":"input_image","image_url":"data:image/png;base64,`+dot)
}

// dialect scripts one provider.
type dialect struct {
	*World
	script     func(...Reply)
	bodies     func() []string
	say        func(text string) Reply
	cut        func(text string, call Call) Reply // the call is whole, but the reply never ends
	thinkAndDo func(call Call) Reply
}

func eachProvider(t *testing.T, test func(*testing.T, dialect)) {
	t.Parallel()
	for _, provider := range []string{"openai", "openai-responses", "anthropic"} {
		t.Run(provider, func(t *testing.T) {
			t.Parallel()
			w, v := NewWorld(t), NewVendor(t)
			test(t, speak(w, v, provider))
		})
	}
}

func speak(w *World, v *Vendor, provider string) dialect {
	useProvider(w, provider, v.URL)
	d := dialect{World: w, script: v.Script, bodies: func() (bodies []string) {
		for _, request := range v.Requests() {
			bodies = append(bodies, request.Body)
		}
		return bodies
	}}
	switch provider {
	case "anthropic":
		d.say = func(text string) Reply { return Claude("end_turn", claudeText(text)) }
		d.cut = func(text string, call Call) Reply { return Claude("", claudeText(text), ToolUse("c", call)) }
		d.thinkAndDo = func(call Call) Reply {
			return Claude("tool_use", claudeThought("a < b", "signed-"+provider), ToolUse("c", call))
		}
	case "openai-responses":
		d.say = func(text string) Reply { return Respond(Spoken(text, "")) }
		d.cut = func(text string, call Call) Reply { return Respond(Spoken(text, ""), FunctionCall("c", call), nil) }
		d.thinkAndDo = func(call Call) Reply { return Respond(Reasoned("a < b", "signed-"+provider), FunctionCall("c", call)) }
	default:
		useProvider(w, provider, w.Model.URL)
		d.script, d.bodies = w.Model.Script, func() (bodies []string) {
			for _, request := range w.Model.Requests() {
				bodies = append(bodies, request.Body)
			}
			return bodies
		}
		signed := func(call Call) Args {
			return Args{"tool_calls": []Args{{"id": "functions.terminal:0", "function": Args{"name": call.Name, "arguments": call.Arguments},
				"extra_content": Args{"google": Args{"thought_signature": "signed-chat"}}}}}
		}
		d.say = func(text string) Reply { return Say(text) }
		d.cut = func(text string, call Call) Reply {
			return func(w http.ResponseWriter, _ *http.Request) { Delta(w, Args{"content": text}); Delta(w, signed(call)) }
		}
		d.thinkAndDo = func(call Call) Reply {
			return func(w http.ResponseWriter, _ *http.Request) { Delta(w, signed(call)); Finish(w, "tool_calls") }
		}
	}
	return d
}

func (d dialect) last() string { bodies := d.bodies(); return bodies[len(bodies)-1] }

func TestEachRequestStartsWithTheOneBefore(t *testing.T) {
	eachProvider(t, func(t *testing.T, d dialect) {
		putDot(d.World)
		d.Configure("extra_body = { b = 1, a = { d = 2, c = 3 } }")
		d.script(d.thinkAndDo(Shell("echo '<one>'")), d.thinkAndDo(readDot), d.say("seen"), d.thinkAndDo(halfACall))
		h := d.Serve()
		s := h.Session()
		completeTurn(s, "first")
		h.Signal(syscall.SIGTERM)
		completeTurn(d.Serve().Resume(s.SessionID), "second")
		Equal(t, "requests", len(d.bodies()), 5)
		before := ""
		for i, body := range d.bodies() {
			// Anthropic's marks move along, and are no part of what it caches.
			body = strings.ReplaceAll(body, `,"cache_control":{"type":"ephemeral"}`, "")
			if !strings.HasPrefix(body, before) {
				t.Fatalf("request %d ends\n%s\nbut the one before ended\n%s", i, body[len(body)-1500:], before[len(before)-1500:])
			}
			before = strings.TrimSuffix(body, "]}\n")
		}
		Equal(t, "signatures", strings.Count(before, "signed-"), 3)
	})
}

func TestASessionMovesBetweenProviders(t *testing.T) {
	t.Parallel()
	w, v := NewWorld(t), NewVendor(t)
	putDot(w)
	id := ""
	for round, provider := range slices.Repeat([]string{"openai", "anthropic", "openai-responses"}, 2) {
		d := speak(w, v, provider)
		d.script(d.thinkAndDo(readDot), d.thinkAndDo(Call{Name: "no such.tool", Arguments: "[1"}))
		h := w.Serve()
		if id == "" {
			id = h.Session().SessionID
		}
		completeTurn(h.Resume(id), "go on")
		h.Signal(syscall.SIGTERM)
		own, want := map[string]string{"openai": "signed-chat"}[provider], 2*(1+round/3)
		if own == "" {
			own = "signed-" + provider
		}
		Equal(t, provider+"'s own signatures", strings.Count(d.last(), own), want)
		Equal(t, "all signatures sent to "+provider, strings.Count(d.last(), "signed-"), want)
		Equal(t, "prompts", strings.Count(d.last(), `"go on"`), round+1)
	}
}

func TestTwoCallsAtOneIndexAreTwoCalls(t *testing.T) {
	t.Parallel()
	h := Start(t)
	h.Model.Script(func(w http.ResponseWriter, _ *http.Request) {
		for _, id := range []string{"a", "b"} {
			Delta(w, Args{"tool_calls": []Args{{"index": 0, "id": id, "function": Args{"name": "terminal", "arguments": Shell("echo " + id + " >> log").Arguments}}}})
		}
		Finish(w, "stop")
	})
	completeTurn(h.Session(), "go")
	Equal(t, "what ran", h.Read("log"), "a\nb\n")
}

func TestAnEmptyListOfCallsEndsTheTurn(t *testing.T) {
	t.Parallel()
	h := Start(t)
	h.Model.Script(func(w http.ResponseWriter, _ *http.Request) {
		Delta(w, Args{"content": "plain", "tool_calls": []Args{}})
		Finish(w, "tool_calls")
	})
	s := h.Session()
	Equal(t, "the reply", completeTurn(s, "go").Text, "plain")
	Equal(t, "requests", len(h.Model.Requests()), 1)
	completeTurn(s, "again")
	Lacks(t, h.Model.Last().Body, "tool_calls")
}

func TestHalfACallIsNotRunAndTheModelIsTold(t *testing.T) {
	eachProvider(t, func(t *testing.T, d dialect) {
		d.script(d.thinkAndDo(halfACall))
		s := d.Serve().Session()
		completeTurn(s, "go")
		Equal(t, "it ran", d.Exists("guessed"), false)
		_, afterTheCall, _ := strings.Cut(d.last(), "signed-")
		Contains(t, afterTheCall, "JSON")
	})
}

func TestGeminisSignatureGoesBackUnchanged(t *testing.T) {
	t.Parallel()
	d := speak(NewWorld(t), NewVendor(t), "openai")
	d.script(d.thinkAndDo(Shell("true")))
	completeTurn(d.Serve().Session(), "go")
	Contains(t, d.last(), `"extra_content":{"google":{"thought_signature":"signed-chat"}}`)
}

func refuseFor(seconds string, status int) Reply {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Retry-After", seconds)
		Refuse(status, "busy")(w, r)
	}
}

func TestRetriesAreShownAndDoubleNothing(t *testing.T) {
	eachProvider(t, func(t *testing.T, d dialect) {
		d.Configure("stall_timeout = 1.5")
		stall := func(w http.ResponseWriter, r *http.Request) {
			d.cut("Hello wo", Shell("touch ran"))(w, r)
			<-r.Context().Done()
		}
		d.script(d.cut("Hello", Shell("touch ran")), stall, refuseFor("0", 429), refuseFor("0", 529), d.say("Hello world"))
		s := d.Serve().Session()
		Equal(t, "the reply", completeTurn(s, "go").Text, "Hello world")
		Equal(t, "the deltas", joinedDeltas(s, wire.MessageDelta), "Hello world")
		Equal(t, "a call of a broken reply ran", d.Exists("ran"), false)
		Contains(t, strings.Join(retryNotices(s), "\n"), "broke off", "sent nothing", "429", "529")

		d.script(slices.Repeat([]Reply{refuseFor("0", 503)}, 6)...)
		s.Submit("again")
		Contains(t, s.End().FailureReason, "gave up after 5 attempts")

		d.script(refuseFor("100", 429))
		s.Submit("and again")
		Contains(t, Await(s.Client, wire.StatusUpdate).Text, "in 1m40s")
		s.Interrupt()
		Equal(t, "the status", s.End().Status, "interrupted")
		completeTurn(s, "at last")
	})
}

func TestAModelWithoutVisionGetsANote(t *testing.T) {
	eachProvider(t, func(t *testing.T, d dialect) {
		dot := putDot(d.World)
		d.script(d.thinkAndDo(readDot), Refuse(500, "image input is not supported"))
		h := d.Serve()
		s := h.Session()
		completeTurn(s, "look")
		Contains(t, All(s.Client, wire.StatusUpdate)[0].Text, "does not take these images")
		completeTurn(s, "and now?")
		Equal(t, "requests with the image", strings.Count(strings.Join(d.bodies(), ""), dot), 1)
		Contains(t, d.last(), "An image is left out")

		h.Signal(syscall.SIGTERM)
		d.Configure("vision = false")
		completeTurn(d.Serve().Resume(s.SessionID), "and now?")
		Lacks(t, d.last(), dot)
		Contains(t, d.last(), "An image is left out")
	})
}

func TestANamedModelBringsItsOwnSettingsAndKeepsItsSecrets(t *testing.T) {
	t.Parallel()
	const pass = "opensesame-0123456789"
	w, v := NewWorld(t), NewVendor(t)
	w.Env = append(w.Env, "DOOR="+pass, "CLAUDES="+vendorKey)
	w.Configure(`model.headers = { X-Default = "1" }
[models.deep]
provider = "anthropic"
base_url = %q
name = "claude"
api_key_env = "CLAUDES"
max_output = 2048
headers = { X-Title = "my app" }
header_env = { X-Gate = "DOOR" }
extra_body = { metadata = { user_id = "me" } }`, v.URL)
	v.Script(Claude("tool_use", ToolUse("c", Shell(`echo "[$DOOR$CLAUDES]"`))), Refuse(403, "no entry for "+pass))
	s := w.Serve().Create(wire.CreateParams{Model: "deep", BaseURL: w.Model.URL, APIKey: Key})
	s.Submit("go")
	Contains(t, s.Result().Output, "[]")
	Contains(t, s.End().FailureReason, "no entry for [key]", "CLAUDES")
	header := v.Last().Header
	Equal(t, "headers", header.Get("X-Api-Key")+"|"+header.Get("X-Title")+"|"+header.Get("X-Gate")+"|"+header.Get("X-Default"), vendorKey+"|my app|"+pass+"|")
	Contains(t, v.Last().Body, `{"max_tokens":2048,"metadata":{"user_id":"me"},"model":"claude"`)
	Lacks(t, w.Stored(), pass, vendorKey)
}

func TestARefusalOfToolsNamesTheOtherAPIAndSetupMovesToIt(t *testing.T) {
	t.Parallel()
	h, v := Start(t), NewVendor(t)
	h.Model.Script(Refuse(400, "Function tools with reasoning_effort are not supported for m in /v1/chat/completions. Please use /v1/responses instead."))
	s := h.Session()
	s.Submit("go")
	Contains(t, s.End().FailureReason, `provider = "openai-responses"`)
	h.Signal(syscall.SIGTERM)
	for _, provider := range []string{"openai-responses", "anthropic"} {
		outcome := h.Run(vendorKey, "setup", "--provider", provider, "--base-url", v.URL, "--model", "listed", "--key-stdin")
		Equal(t, "setup's complaint", outcome.Stderr, "")
		Contains(t, h.Read(h.Home+"/sidecar.toml"), `provider = "`+provider+`"`, `name = "listed"`)
		next := h.Serve()
		Equal(t, "the reply", completeTurn(next.Resume(s.SessionID), "again").Text, "done")
		next.Signal(syscall.SIGTERM)
	}
	h.Configure("header_env = { X-Gate = 'OPENAI_API_KEY' }")
	Contains(t, h.Run("", "setup", "--base-url", h.Model.URL).Stderr, "meant for another server")
}
