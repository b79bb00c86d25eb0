package sdktest

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"sync/atomic"

	"google.golang.org/grpc/status"

	"github.com/sidecar/sidecar/sdk"
	"github.com/sidecar/sidecar/sdk/pluginpb"
)

// Configure sets what [sdk.Call.Settings] decodes in later calls.
func (h *Host) Configure(settings any) {
	h.t.Helper()
	encoded, err := json.Marshal(settings)
	if err != nil {
		h.t.Fatalf("encoding the settings: %v", err)
	}
	h.Context.SettingsJson = string(encoded)
}

// Claims returns what the tool's Describe says of a call, in the form
// "reads users, writes log", or the error with which it refuses the call.
func (h *Host) Claims(tool string, args any) (string, error) {
	h.t.Helper()
	description, err := h.Describe(h.t.Context(), h.Request(tool, args))
	if err != nil {
		return "", errors.New(status.Convert(err).Message())
	}
	var claims []string
	for _, claim := range description.Claims {
		verb := strings.ToLower(strings.TrimPrefix(claim.Access.String(), "ACCESS_"))
		claims = append(claims, strings.TrimSpace(verb+" "+claim.Target))
	}
	return strings.Join(claims, ", "), nil
}

// CallHook shows the plugin's Hook a call of any tool. It returns the arguments
// as the hook left them, or else its veto.
func (h *Host) CallHook(tool string, args any) (argsJSON, veto string) {
	h.t.Helper()
	reply, err := h.Hook(h.t.Context(), h.Request(tool, args))
	if err != nil {
		h.t.Fatalf("calling the hook: %v", err)
	}
	return reply.ArgsJson, reply.Veto
}

// CallMiddleware passes a call of any tool through the plugin's Middleware,
// whose next gives inner, once.
func (h *Host) CallMiddleware(tool string, args any, inner *sdk.Result) *sdk.Result {
	h.t.Helper()
	var used atomic.Bool
	handler := h.Handler
	handler.Proceed = func(context.Context) (*sdk.Result, error) {
		if used.Swap(true) {
			return nil, errors.New("the call has already been run")
		}
		return inner, nil
	}
	result, err := h.RunMiddleware(h.t.Context(), h.Request(tool, args), handler)
	if err != nil {
		h.t.Fatalf("calling the middleware: %v", err)
	}
	return result
}

// Interrupt runs a tool and interrupts it at its first live output.
func (h *Host) Interrupt(tool string, args any) *sdk.Result {
	h.t.Helper()
	ctx, cancel := context.WithCancel(h.t.Context())
	defer cancel()
	handler := h.Handler
	handler.Output = func([]byte) { cancel() }
	result, err := h.Run(ctx, h.Request(tool, args), handler)
	if err != nil {
		h.t.Fatalf("interrupting %s: %v", tool, err)
	}
	return result
}

// DeleteSession tells the plugin that the session of [Host.Context] is gone.
func (h *Host) DeleteSession() {
	h.t.Helper()
	if _, err := h.EndSession(h.t.Context(), &pluginpb.SessionRef{SessionId: h.Context.SessionId}); err != nil {
		h.t.Fatalf("ending the session: %v", err)
	}
}
