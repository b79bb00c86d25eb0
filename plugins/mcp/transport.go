package mcp

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/go-plugin"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sidecar/sidecar/sdk/pluginpb"
)

func (c config) transport() (mcp.Transport, error) {
	switch {
	case (len(c.Command) == 0) == (c.URL == ""):
		return nil, errors.New("set either command or url in its table in sidecar.toml")
	case c.URL == "" && len(c.Headers) > 0:
		return nil, errors.New("headers need a url; give a command its keys with secrets")
	case c.URL == "":
		return c.start()
	}
	endpoint, err := url.Parse(c.URL)
	if err != nil || endpoint.Host == "" || endpoint.Scheme != "http" && endpoint.Scheme != "https" {
		return nil, errors.New("its url must start with http:// or https://, as in http://localhost:3000/mcp")
	}
	headers, err := expand(c.Headers)
	if err != nil {
		return nil, err
	}
	return &mcp.StreamableClientTransport{
		Endpoint:             c.URL,
		HTTPClient:           &http.Client{Transport: authorised{endpoint, headers}},
		DisableStandaloneSSE: true, // nothing that comes outside a call is used
	}, nil
}

// isBridgeVariable picks what the host meant for this process, not for the server.
func isBridgeVariable(entry string) bool {
	name, _, _ := strings.Cut(entry, "=")
	return slices.Contains([]string{
		configVariable, pluginpb.Handshake.MagicCookieKey, plugin.EnvUnixSocketDir,
		"PLUGIN_MIN_PORT", "PLUGIN_MAX_PORT", "PLUGIN_PROTOCOL_VERSIONS", "PLUGIN_CLIENT_CERT",
	}, name)
}

func expand(templates map[string]string) (headers http.Header, err error) {
	headers = http.Header{}
	variable := regexp.MustCompile(`\$\{\w+\}`)
	for header, template := range templates {
		headers.Set(header, variable.ReplaceAllStringFunc(template, func(reference string) string {
			name := strings.Trim(reference, "${}")
			value := os.Getenv(name)
			if value == "" {
				err = fmt.Errorf("header %s needs %s: list it in secrets, and set it in .env in sidecar's home", header, name)
			}
			return value
		}))
	}
	return headers, err
}

// authorised adds the headers, and follows no redirect that would take them elsewhere.
type authorised struct {
	endpoint *url.URL
	headers  http.Header
}

func (a authorised) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme != a.endpoint.Scheme || request.URL.Host != a.endpoint.Host {
		if request.Body != nil {
			_ = request.Body.Close()
		}
		return nil, fmt.Errorf("it redirects to %s://%s; if you trust that address, make it the url", request.URL.Scheme, request.URL.Host)
	}
	request = request.Clone(request.Context())
	for name, values := range a.headers {
		request.Header[name] = values
	}
	return http.DefaultTransport.RoundTrip(request)
}
