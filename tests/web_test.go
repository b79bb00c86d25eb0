package tests

import (
	"bufio"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/sidecar/sidecar/sdk/wire"
	. "github.com/sidecar/sidecar/tests/harness"
)

func TestThePagesScriptIsBuiltFromItsSources(t *testing.T) {
	t.Parallel()
	Node(t)
	cmd := exec.Command("npm", "run", "--silent", "bundle", "--workspace", "clients/web")
	cmd.Dir, cmd.Stderr = Repo, os.Stderr
	built, err := cmd.Output()
	Must(t, err)
	committed, err := os.ReadFile(filepath.Join(Repo, "clients/web/static/page.js"))
	Must(t, err)
	if string(built) != string(committed) {
		t.Error("clients/web/static/page.js is stale; run `npm run generate -w clients/web`")
	}
}

func TestThePagesRoutesAreGuarded(t *testing.T) {
	t.Parallel()
	h := Start(t)
	for _, path := range []string{"/", "/static/page.js", "/static/capture.js", "/static/page.css", "/static/icon.svg"} {
		response, err := http.Get(h.URL + path)
		Must(t, err)
		Must(t, response.Body.Close())
		Equal(t, path, response.StatusCode, 200)
		Contains(t, response.Header.Get("Content-Security-Policy"), "default-src 'none'", "frame-ancestors 'none'", "trusted-types 'none'")
		Lacks(t, response.Header.Get("Content-Security-Policy"), "unsafe", "*")
		rebound := h.Request("GET", path, "")
		rebound.Host = "other.example"
		status, _ := h.Do(rebound)
		Equal(t, path+" under another name", status, 403)
	}

	_, code, _ := strings.Cut(Do(h.Connect(), wire.WebLink, wire.None{}).URL, "#code=")
	exchange := func(code, origin string) (int, string) {
		request := h.Request("POST", "/api/web/token", "code="+code)
		request.Header = http.Header{"Content-Type": {"application/x-www-form-urlencoded"}, "Origin": {origin}}
		return h.Do(request)
	}
	status, _ := exchange(code, "http://other.example")
	Equal(t, "from another site", status, 403)
	status, _ = exchange("", h.URL)
	Equal(t, "without a code", status, 401)
	_, body := exchange(code, h.URL)
	Contains(t, body, h.Token)
	status, _ = exchange(code, h.URL)
	Equal(t, "a second time", status, 401)
	Lacks(t, h.Log(), code, h.Token)
}

func TestSidecarWebRunsAsABackgroundJob(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	// With job control, wait also returns when the job is stopped.
	term := w.Terminal(200, 20, "bash", "-c", `set -m; "$0" web --no-open & wait $!; echo "status $?"`, w.Binary)
	term.Await("/#code=", "The link works once")
	term.Enter("")
	Equal(t, "a second client", w.Run("", "sessions").Code, 0)
	Must(t, syscall.Kill(w.AwaitProcesses(w.Binary+" web", 1)[0], syscall.SIGTERM))
	term.Await("status 0")
}

func TestThePage(t *testing.T) {
	t.Parallel()
	browser := NewBrowser(t)
	for name, test := range map[string]func(*testing.T, *Tab){
		"is opened by sidecar web":               pageFromCommand,
		"explains a missing or stale credential": pageCredentials,
		"streams, queues and stops":              pageChat,
		"keeps hostile text inert":               pageHostileText,
		"answers cards and questions":            pageCards,
		"shares a card with the TUI":             pageBesideTUI,
		"clears a stale card":                    pageStaleCard,
		"offers to go on after a crash":          pageCrash,
		"restores a checkpoint after a preview":  pageRestore,
		"finds sessions in a narrow window":      pageSessions,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, browser.NewTab(t))
		})
	}
}

func pageFromCommand(t *testing.T, tab *Tab) {
	w := NewWorld(t)
	w.Write("a b&c/x", "")
	for _, opener := range []string{"xdg-open", "open"} {
		w.Write("openers/"+opener, "#!/bin/sh\necho \"$1\" >\"$HOME/project/opened\"\n")
	}
	w.Env = append(w.Env, "PATH="+w.Path("openers")+":"+os.Getenv("PATH"))
	cmd := w.Command("web")
	cmd.Dir = w.Path("a b&c")
	stdin, err := cmd.StdinPipe()
	Must(t, err)
	stdout, err := cmd.StdoutPipe()
	Must(t, err)
	Must(t, cmd.Start())
	defer func() { _ = cmd.Process.Kill() }()
	links := bufio.NewScanner(stdout)
	links.Scan()
	link := links.Text()
	Eventually(t, "the browser is opened", func() bool { return w.Read("opened") == link+"\n" })

	tab.Do("go", link)
	tab.Sees("header", cmd.Dir)
	Equal(t, "the address", tab.Do("eval", "location.search + location.hash"), "")
	Lacks(t, link, tab.Do("eval", "sessionStorage.token"))
	tab.Send("hello")
	tab.Sees(".reply", "done")
	tab.Do("fill", "Message", "a draft")
	tab.Do("reload")
	tab.Sees(".reply", "done")
	Equal(t, "the draft", tab.Do("eval", "document.activeElement.value"), "a draft")

	tab.Do("eval", "sessionStorage.clear()")
	tab.Do("go", link)
	tab.Sees("[role=alert]", "has expired or has been used")
	_, err = stdin.Write([]byte("\n"))
	Must(t, err)
	links.Scan()
	tab.Do("go", links.Text())
	tab.Sees("nav", "hello")

	tab.Do("go", "about:blank")
	Must(t, cmd.Process.Signal(os.Interrupt))
	Must(t, cmd.Wait())
}

func pageCredentials(t *testing.T, tab *Tab) {
	h := Start(t)
	tab.Do("go", h.URL)
	tab.Sees("[role=alert]", "without a link", "sidecar web")
	tab.Do("go", h.URL+"/?token=old")
	tab.Sees("[role=alert]", "does not accept this page's token")
	tab.Do("go", h.URL+"/?token="+h.Token+"&cwd="+url.QueryEscape(h.Path("gone")))
	tab.Sees("nav [role=alert]", "does not exist")
	Equal(t, "the address", tab.Do("eval", "location.href"), h.URL+"/")
	tab.Do("fill", "Folder", h.Project)
	tab.Do("click", "New session")
	tab.Sees("header", h.Project)
}

func pageChat(t *testing.T, tab *Tab) {
	h := Start(t)
	s := tab.Join(h)
	Equal(t, "source", s.Snapshot.Info.Source, "gui")
	proceed := make(chan struct{})
	rest := Say("ld** `a*b*`\n\n1. one\n   - inner\n", "2. two\n\n| k | v |\n", "|-|-|\n| x | y |\n\n```\n# code\n", "```\nsnake_case_name")
	h.Model.Script(Stall("# Plan\n\n**bo", proceed, rest), Calls(Shell("echo ti''ck; sleep 600")))
	tab.Send("first")
	tab.Sees(".reply h2", "Plan")
	close(proceed)
	s.End()
	for selector, text := range map[string]string{"strong": "bold", "code": "a*b*", "ol ul": "inner", "td": "y", "pre": "# code", "p": "snake_case_name"} {
		tab.Sees("[role=log] .reply "+selector, text)
	}

	tab.Send("second")
	tab.Sees(".tail", "tick")
	tab.Send("third")
	tab.Sees(".queued", "third")
	tab.Do("click", "Take back")
	tab.Do("gone", ".queued")
	tab.Do("click", "Stop")
	tab.Sees(".notice", "Interrupted")
	h.AwaitProcesses("sleep 600", 0)

	tab.Do("fill", "Message", "/tit")
	tab.Sees("[role=option]", "/title")
	tab.Do("press", "Enter")
	Equal(t, "completed", tab.Do("eval", "document.activeElement.value"), "/title ")
	tab.Send("/title Renamed")
	tab.Sees("h1", "Renamed")
	tab.Send("/nonsense")
	tab.Sees(".composer [role=alert]", "nonsense")
	Equal(t, "what was refused", tab.Do("eval", "document.activeElement.value"), "/nonsense")
	tab.Do("choose", "Approval mode", "ask")
	tab.Send("/mode")
	tab.Sees(".answer", "ask")
	Equal(t, "mode", s.Now().Info.ApprovalMode, "ask")
}

func pageHostileText(t *testing.T, tab *Tab) {
	const markup = `<img src=/x onerror=window.hit=1><script>window.hit=1</script>`
	h := Start(t)
	s := tab.Join(h)
	h.Model.Script(
		Calls(Shell(`printf '\033[31m%s' '`+markup+`'`), Tool("write_file", Args{"path": "../<img>", "content": markup + "\u202e"})),
		Say(markup+"\n\n[a](javascript:window.hit=1) [b](data:text/html,x) ![c]("+h.URL+"/pixel)\n\n",
			strings.Repeat("> ", 5000)+"\n\n"+strings.Repeat("[*a _b ", 20000)+"\n\n"+strings.Repeat("~", 200_000)+"`\n\nthe end"))
	tab.Send(markup)
	tab.Sees(".card .diff", markup+`\u202e`)
	s.Card()
	tab.Do("click", "Deny")
	s.End()
	tab.Sees(".reply", markup, "[a](javascript:window.hit=1)", "the end")
	tab.Sees(".user", markup)
	tab.Sees(".call pre", markup)
	tab.Sees("nav", "<img")
	Equal(t, "elements", tab.Do("eval", "document.querySelectorAll('body img, body script').length + ' ' + window.hit"), "0 undefined")
	Equal(t, "links", tab.Do("eval", "[...document.links].join()"), h.URL+"/pixel")
	Lacks(t, tab.Do("eval", "document.body.innerText"), "\x1b", "\u202e")
}

// removals makes folders, and has the model ask to delete them all in one reply.
func removals(h *Host, folders ...string) {
	var calls []Call
	for _, folder := range folders {
		h.Write(folder+"/file", "x")
		calls = append(calls, Shell("rm -rf "+folder))
	}
	h.Model.Script(Calls(calls...))
}

func pageCards(t *testing.T, tab *Tab) {
	h := Start(t)
	s := tab.Join(h)
	removals(h, "one")
	tab.Do("eval", `new MutationObserver((_, watch) => {
		document.querySelector(".card .primary").click() // as a click that was aimed at what was there before
		watch.disconnect()
	}).observe(document.querySelector(".cards"), {subtree: true, childList: true})`)
	tab.Send("clean up")
	card := s.Card()
	tab.Sees(".card", "rm -rf one", h.Project, card.Effects[0].Text, card.Undo, card.Covers[0])
	tab.Sees("[aria-disabled=false]", "Allow once")
	for _, key := range []string{"Enter", "Space", "y", "1"} {
		tab.Do("press", key)
	}
	Equal(t, "the prompt", tab.Do("eval", "document.activeElement.value"), " y1")
	tab.Do("fill", "Deny with a message", strings.Repeat("x", 70_000))
	tab.Do("click", "Deny")
	tab.Sees(".card [role=alert]", "did not go through", "KiB")
	Equal(t, "open requests", len(s.OpenRequests()), 1)
	tab.Do("fill", "Deny with a message", "keep it")
	tab.Do("press", "Enter")
	s.End()
	Contains(t, h.Model.Last().Conversation(), "keep it")
	Equal(t, "denied, and kept", h.Exists("one"), true)

	removals(h, "one", "two", "three")
	tab.Send("again")
	tab.Sees(".batch", "3 calls")
	s.Answer(s.Card(), wire.Once)
	s.Card()
	s.Card()
	tab.Do("eval", `document.querySelector(".cards").style.maxHeight = "400px"`) // one card and a half
	tab.Sees("[aria-disabled=false]", "Allow all 2 once")
	tab.Do("click", "Allow all 2 once")
	tab.Sees(".batch", "Read to the end")
	Equal(t, "open requests while a card was below the fold", len(s.OpenRequests()), 2)
	tab.Sees("[aria-disabled=false]", "Allow all 2 once")               // a click that has to wait scrolls the list while it does
	tab.Do("eval", `document.querySelector(".cards").scrollTo(0, 1e6)`) // how many pages it takes depends on how the paths wrap
	tab.Do("click", "Allow all 2 once")
	s.End()
	tab.Do("gone", ".card")
	Equal(t, "anything left", h.Exists("one") || h.Exists("two") || h.Exists("three"), false)

	h.Write("four/file", "x")
	h.Model.Script(Calls(Tool("delegate_task", Args{"goal": "tidy"})), Calls(Shell("rm -rf four")))
	tab.Send("delegate")
	tab.Sees(".card", "rm -rf four", "Asked by subagent "+s.Card().SubagentID)
	tab.Do("click", "Allow for this session")
	s.End()
	Contains(t, s.Slash("grants"), "four")

	h.Model.Script(Calls(Tool("clarify", Args{"question": "Which colour?", "choices": []string{"red", "teal"}})))
	tab.Send("paint")
	tab.Do("click", "^teal$")
	s.End()
	Contains(t, h.Model.Last().Conversation(), `"user_response":"teal"`)
}

func pageBesideTUI(t *testing.T, tab *Tab) {
	h := Start(t)
	s := tab.Join(h)
	term := h.TUI("--resume", s.SessionID)
	for _, folder := range []string{"by-page", "by-tui"} {
		removals(h, folder)
		tab.Send("remove " + folder)
		s.Card()
		tab.Sees(".card", "rm -rf "+folder)
		term.Await("rm -rf "+folder, "recursive delete")
		if folder == "by-page" {
			tab.Do("click", "Allow once")
		} else {
			term.Choose("n")
		}
		s.End()
		tab.Do("gone", ".card")
		term.AwaitGone("recursive delete")
	}
	Equal(t, "what the page allowed is there", h.Exists("by-page"), false)
	Equal(t, "what the TUI denied is there", h.Exists("by-tui"), true)
}

func pageStaleCard(t *testing.T, tab *Tab) {
	h := Start(t)
	tab.Do("lose", wire.ApprovalSettled.Type)
	s := tab.Join(h)
	removals(h, "old")
	tab.Send("one")
	s.Answer(s.Card(), wire.Deny)
	s.End()
	removals(h, "new")
	s.Submit("two")
	s.Card()
	tab.Sees(".card", "rm -rf old")
	tab.Do("click", "Allow once")
	tab.Do("gone", ".card:has-text('rm -rf old')")
	Equal(t, "open requests", len(s.OpenRequests()), 1)
	Equal(t, "both are kept", h.Exists("old") && h.Exists("new"), true)

	tab.Do("reload")
	tab.Sees(".card", "rm -rf new")
	for range 5 { // past Deny, its message, and the two grants
		tab.Do("press", "Shift+Tab")
	}
	tab.Sees(":focus[aria-disabled=false]", "Allow once")
	tab.Do("press", "Enter")
	s.End()
	Equal(t, "allowed by keyboard, yet kept", h.Exists("new"), false)
}

func pageCrash(t *testing.T, tab *Tab) {
	w := NewWorld(t)
	w.Env = append(w.Env, "SIDECAR_TOKEN="+strings.Repeat("fixed", 8))
	h := w.Serve()
	tab.Join(h)
	h.Model.Script(Stall("Half", nil, nil), Say("Going on."))
	tab.Send("long work")
	tab.Sees(".reply", "Half")
	h.Signal(syscall.SIGKILL)
	tab.Sees("[role=status]", "Reconnecting")
	w.Serve("--listen", strings.TrimPrefix(h.URL, "http://"))
	tab.Sees(".card", "crashed", "long work")
	tab.Do("click", "Go on from there")
	tab.Sees(".reply", "Going on.")
	tab.Do("gone", ".card")
}

func pageRestore(t *testing.T, tab *Tab) {
	h := Start(t)
	h.Write("notes.txt", "before\n")
	s := tab.Join(h)
	h.Model.Script(Calls(Shell("echo fresh > new.txt"), Tool("patch", Args{"path": "notes.txt", "old_string": "before", "new_string": "after"})))
	tab.Send("edit")
	s.End()
	tab.Sees(".call .added", "+after")
	h.Write("mine.txt", "mine\n")
	tab.Do("click", "Checkpoints")
	tab.Do("click", "before terminal")
	tab.Sees("aside .removed", "-before")
	tab.Do("click", "Preview restore")
	tab.Sees("aside .card", "notes.txt", "new.txt", "Your edits, kept", "latest turn")
	Equal(t, "after the preview", h.Read("notes.txt"), "after\n")

	h.Write("later.txt", "mine too\n")
	tab.Do("click", "^Restore$")
	tab.Sees("aside [role=alert]", "changed since the preview")
	tab.Do("click", "^Restore$")
	tab.Sees("aside [role=status]", "Restored.")
	Equal(t, "the files", h.Read("notes.txt")+h.Read("new.txt")+h.Read("mine.txt"), "before\nmine\n")
	tab.Do("gone", ".user")
}

func pageSessions(t *testing.T, tab *Tab) {
	h := Start(t)
	importLongSession(h, 150)
	tab.Do("resize", 380, "dark")
	tab.Join(h)
	tab.Do("click", "Sessions")
	tab.Do("fill", "Search sessions", "absent")
	tab.Sees("nav", "No session matches")
	tab.Do("fill", "Search sessions", "number")
	tab.Do("click", "150 messages")
	tab.Sees(".reply", "number 149.")
	tab.Do("gone", "nav")
	tab.Do("click", "Show earlier .90")
	tab.Do("click", "Show earlier .30")
	tab.Sees(".user", "number 0.")
	Equal(t, "width", tab.Do("eval", "document.documentElement.scrollWidth"), "380")
}
