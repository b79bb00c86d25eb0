package model

import (
	"cmp"
	"net/url"
	"path"

	"github.com/sidecar/sidecar/host/config"
)

// The APIs that sidecar speaks, as the settings name them.
const (
	OpenAI          = "openai"
	OpenAIResponses = "openai-responses"
	Anthropic       = "anthropic"
)

// Providers lists them.
var Providers = []string{OpenAI, OpenAIResponses, Anthropic}

// The vendors' own servers, and the models used there when the user names none.
const (
	OpenAIURL      = "https://api.openai.com/v1"
	OpenAIModel    = "gpt-4.1"
	AnthropicURL   = "https://api.anthropic.com/v1"
	AnthropicModel = "claude-sonnet-4-6"
)

// Vendor is where an API leads when the settings are silent.
type Vendor struct{ URL, Model, URLVariable, KeyVariable, ModelVariable string }

var (
	openAI = Vendor{OpenAIURL, OpenAIModel, "OPENAI_BASE_URL", "OPENAI_API_KEY", "OPENAI_MODEL"}
	claude = Vendor{AnthropicURL, AnthropicModel, "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY", "ANTHROPIC_MODEL"}
)

// VendorOf finds a provider's vendor.
func VendorOf(provider string) Vendor {
	if provider == Anthropic {
		return claude
	}
	return openAI
}

// Usual is the server that the vendor's key variable is meant for.
func (v Vendor) Usual(env *config.Env) (address string, ok bool) {
	return v.CleanURL(cmp.Or(env.Get(v.URLVariable), v.URL))
}

// CleanURL gives a server's address one spelling. Anthropic's own tools take it without the /v1.
func (v Vendor) CleanURL(address string) (string, bool) {
	address, ok := config.CleanURL(address)
	if u, err := url.Parse(address); ok && err == nil && v == claude && path.Base(u.Path) != "v1" {
		address = u.JoinPath("v1").String()
	}
	return address, ok
}
