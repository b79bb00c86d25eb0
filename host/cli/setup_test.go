//go:build unix

package cli

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
)

const setupKey = "sk-right#$key"

// setupFixture makes an empty home and a model server that wants setupKey.
func setupFixture(t *testing.T) (dir, url string) {
	dir = t.TempDir()
	t.Setenv("SIDECAR_HOME", dir)
	for _, name := range []string{"OPENAI_API_KEY", "OPENAI_BASE_URL", "OPENAI_MODEL", "SIDECAR_API_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "ANTHROPIC_MODEL"} {
		t.Setenv(name, "")
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Authorization") != "Bearer "+setupKey:
			http.Error(w, "bad key", http.StatusUnauthorized)
		case r.URL.Path == "/v1/models":
			_, _ = io.WriteString(w, `{"data":[{"id":"first"},{"id":"second"}]}`)
		default:
			_, _ = io.WriteString(w, `{"choices":[{"message":{"content":"OK"}}]}`)
		}
	}))
	t.Cleanup(server.Close)
	return dir, server.URL + "/v1"
}

func runSetup(t *testing.T, stdin string, args ...string) error {
	t.Helper()
	path := filepath.Join(t.TempDir(), "stdin")
	putSetupFile(t, path, stdin)
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer func(old *os.File) { os.Stdin = old; _ = file.Close() }(os.Stdin)
	os.Stdin = file
	return dispatch(&Program{Defaults: []byte("model.provider = 'openai'")}, append([]string{"setup"}, args...))
}

func putSetupFile(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

func wantSetupFile(t *testing.T, path, want string) {
	t.Helper()
	if got, _ := os.ReadFile(path); string(got) != want {
		t.Errorf("%s holds %q, want %q", path, got, want)
	}
}

func TestSetupSavesACheckedModelAndKeepsTheRest(t *testing.T) {
	dir, url := setupFixture(t)
	putSetupFile(t, dir+"/sidecar.toml", "# mine\n[model]\nname = 'old' # why\n\n[log]\nlevel = 'debug'\n")
	putSetupFile(t, dir+"/.env", "# keys\nOTHER=1")
	if err := runSetup(t, setupKey+"\r\n", "--base-url", url+"/", "--key-stdin"); err != nil {
		t.Fatal(err)
	}
	wantSetupFile(t, dir+"/sidecar.toml", fmt.Sprintf("# mine\n[model]\nname = \"first\" # why\nprovider = \"openai\"\nbase_url = %q\napi_key_env = \"SIDECAR_API_KEY\"\n\n[log]\nlevel = 'debug'\n", url))
	wantSetupFile(t, dir+"/.env", "# keys\nOTHER=1\nSIDECAR_API_KEY=\"sk-right#\\$key\"\n")
	if info, _ := os.Stat(dir + "/.env"); info.Mode().Perm() != 0o600 {
		t.Errorf(".env has mode %v", info.Mode())
	}
	if err := runSetup(t, "", "--model", "second"); err != nil {
		t.Errorf("changing only the model did not reuse the server and its key: %v", err)
	}
	_, other := setupFixture(t)
	t.Setenv("SIDECAR_HOME", dir)
	if err := runSetup(t, "", "--base-url", other); err == nil || !strings.Contains(err.Error(), "needs a key") {
		t.Errorf("another server must not get the saved key: %v", err)
	}
}

func TestSetupTakesTheKeyFromANamedVariable(t *testing.T) {
	dir, url := setupFixture(t)
	t.Setenv("MY_KEY", setupKey)
	if err := runSetup(t, "", "--base-url", url, "--api-key-env", "MY_KEY"); err != nil {
		t.Fatal(err)
	}
	wantSetupFile(t, dir+"/.env", "MY_KEY=\"sk-right#\\$key\"\n")
}

func TestSetupWritesNothingWhenItFails(t *testing.T) {
	dir, url := setupFixture(t)
	for want, args := range map[string][]string{
		"401":                {"--base-url", url, "--key-stdin"},
		"no terminal":        {},
		"http://":            {"--base-url", "localhost:1"},
		"name of a variable": {"--base-url", url, "--api-key-env", "sk-wrong"},
		"set UNSET_KEY":      {"--base-url", url, "--api-key-env", "UNSET_KEY"},
		"unknown provider":   {"--base-url", url, "--provider", "nobody"},
	} {
		err := runSetup(t, "sk-wrong", args...)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "sk-wrong") {
			t.Errorf("%v: got %v, want %q and no key", args, err, want)
		}
	}
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("the home holds %v", left)
	}
}

func TestSetupAsksOnATerminalAndHidesTheKey(t *testing.T) {
	dir, url := setupFixture(t)
	user, terminal, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer func(in, out *os.File) { os.Stdin, os.Stdout = in, out; _ = user.Close() }(os.Stdin, os.Stdout)
	os.Stdin, os.Stdout = terminal, terminal
	hung := time.AfterFunc(30*time.Second, func() { panic("the dialog hangs") })
	defer hung.Stop()
	screen := make(chan string)
	go func() {
		seen, output := "", bufio.NewReader(user)
		for _, step := range [][2]string{{"(1-7): ", "7"}, {"URL: ", "nonsense"}, {"URL: ", url}, {"none): ", setupKey}, {`"first"): `, "2"}} {
			for from := len(seen); !strings.HasSuffix(seen[from:], step[0]); {
				c, err := output.ReadByte()
				if err != nil {
					screen <- seen
					return
				}
				seen += string(c)
			}
			_, _ = user.WriteString(step[1] + "\r")
		}
		rest, _ := io.ReadAll(output)
		screen <- seen + string(rest)
	}()
	err = dispatch(&Program{Defaults: []byte("model.provider = 'openai'")}, []string{"setup"})
	_ = terminal.Close()
	if seen := <-screen; err != nil || strings.Contains(seen, setupKey) || !strings.Contains(seen, "2  second") {
		t.Fatalf("error %v, screen:\n%s", err, seen)
	}
	wantSetupFile(t, dir+"/sidecar.toml", fmt.Sprintf("[model]\nprovider = \"openai\"\nbase_url = %q\nname = \"second\"\napi_key_env = \"SIDECAR_API_KEY\"\n", url))
}
