package gateway

import (
	"cmp"
	"reflect"
	"slices"
	"sync"

	"github.com/sidecar/sidecar/host/session"
	"github.com/sidecar/sidecar/sdk/wire"
)

var capabilities = []string{"session-authority-v1", "durable-admission-v1", "event-replay-v1", "local-cli-create-v1"}

// handlers binds every method of the table.
var handlers = sync.OnceValue(func() map[string]handler {
	type (
		Manager = session.Manager
		Session = session.Session
	)
	byName := map[string]handler{}
	for _, h := range []handler{
		bind(wire.RuntimeDescribe, (*request).describe),
		bind(wire.GatewayPing, func(*request, wire.None) (wire.OK, error) { return wire.OK{OK: true}, nil }).in(immediate),
		bind(wire.Ping, func(*request, wire.None) (wire.Pong, error) { return wire.Pong{Pong: true}, nil }).in(urgent),
		onManager(wire.ConfigGet, (*Manager).GetSetting),
		onSession(wire.ConfigSet, (*Session).SetSetting),
		bind(wire.WebLink, (*request).webLink),

		bind(wire.SessionCreate, (*request).create),
		bind(wire.SessionResume, (*request).resume),
		onManager(wire.SessionList, (*Manager).List),
		onSession(wire.SessionGetInfo, func(s *Session, _ wire.SessionRef) (wire.Info, error) { return s.Info(), nil }),
		withSession(wire.SessionTether, (*request).tether),
		withSession(wire.SessionDetach, (*request).detach),
		onSession(wire.SessionInterrupt, (*Session).Interrupt).in(urgent),

		onWatched(wire.PromptSubmit, (*Session).Submit),
		onWatched(wire.CallTool, (*Session).CallTool),
		onSession(wire.PromptReceipt, (*Session).Receipt),
		onSession(wire.PromptCancel, (*Session).Cancel),
		onSession(wire.PromptResolveUnknown, (*Session).ResolveUnknown),
		onSession(wire.ProcessList, (*Session).Processes),

		withSession(wire.ApprovalRespond, (*request).respond).in(urgent),
		onSession(wire.ApprovalPending, pendingApprovals),
		onSession(wire.ApprovalReceived, receivedApproval),
		onManager(wire.AuditList, (*Manager).Audit),
		onManager(wire.GrantsList, (*Manager).Grants),
		onManager(wire.GrantsRevoke, (*Manager).Revoke),
		bind(wire.ClarifyRespond, (*request).clarify).in(urgent),

		onSession(wire.SessionSetKey, (*Session).SetKey),
		bind(wire.SessionMutate, (*request).mutate),
		onWatched(wire.SessionSteer, (*Session).Steer),
		onWatched(wire.SessionRedirect, (*Session).Redirect),
		onSession(wire.SessionEvents, (*Session).EventsSince),
		onSession(wire.SessionSave, (*Session).Save),
		onSession(wire.SessionExport, (*Session).Export),
		onManager(wire.SessionSearch, (*Manager).Search),

		withSession(wire.SlashExec, (*request).slashExec),
		withSession(wire.CommandDispatch, (*request).dispatchCommand),
		bind(wire.CommandsCatalog, catalog),
		bind(wire.CompleteSlash, completeSlash),
		bind(wire.CompletePath, (*request).completePath),
		onSession(wire.ReloadEnv, (*Session).ReloadEnv),

		bind(wire.VoiceRecord, (*request).record),
		bind(wire.VoiceToggle, (*request).toggleVoice),
		bind(wire.VoiceTTS, (*request).speak),
		bind(wire.VoiceHush, (*request).hush),

		onSession(wire.RollbackList, (*Session).ListCheckpoints),
		onSession(wire.RollbackCreate, (*Session).CreateCheckpoint),
		onSession(wire.RollbackDiff, (*Session).DiffCheckpoint),
		onSession(wire.RollbackRestore, (*Session).Restore),

		onManager(wire.DelegationPause, (*Manager).PauseDelegation),
		onManager(wire.DelegationStatus, (*Manager).Delegation),
		onSession(wire.SubagentList, (*Session).Subagents),
		onManager(wire.PluginList, (*Manager).Plugins),
		onManager(wire.PluginReload, (*Manager).ReloadPlugins),
	} {
		byName[h.name] = h
	}
	return byName
})

func (r *request) describe(wire.None) (wire.Runtime, error) {
	options := wire.CreateOptions{Sources: wire.FieldOf[wire.CreateParams]("source").Enum, Parameters: []string{"profile"}}
	for _, f := range wire.Fields(reflect.TypeFor[wire.CreateParams]()) {
		options.Parameters = append(options.Parameters, f.Key)
	}
	return wire.Runtime{
		InstanceID: r.Sessions.InstanceID, ProfileID: string(r.Sessions.Home), AuthorityEpoch: r.Sessions.Epoch,
		Version: r.Version, APIVersion: wire.APIVersion, Capabilities: capabilities, SessionCreate: options,
	}, nil
}

func (r *request) create(p wire.CreateParams) (wire.Snapshot, error) {
	s, err := r.Sessions.Create(p, r.callbacks)
	if err != nil {
		return wire.Snapshot{}, err
	}
	return r.subscribe(s, true)
}

func (r *request) resume(p wire.ResumeParams) (wire.Snapshot, error) {
	s, err := r.Sessions.Resume(p, r.callbacks)
	if err != nil {
		return wire.Snapshot{}, err
	}
	return r.subscribe(s, !p.OmitMessages)
}

func (r *request) subscribe(s *session.Session, withMessages bool) (snapshot wire.Snapshot, err error) {
	r.pruneWatched()
	r.watched[s], r.latest = struct{}{}, s.ID
	snapshot, r.afterReply, err = s.Subscribe(r.out, withMessages)
	return snapshot, err
}

func (r *request) tether(s *session.Session, p wire.TetherParams) (wire.Tethered, error) {
	result, release, err := s.Tether(p, r.callbacks.gone)
	if err == nil {
		r.releases = append(r.releases, release)
	}
	return result, err
}

func (r *request) detach(s *session.Session, p wire.DetachParams) (wire.Detached, error) {
	detached := p.SubscriptionID != "" && s.Unsubscribe(r.out, p.SubscriptionID)
	return wire.Detached{SessionID: s.ID, SubscriptionID: p.SubscriptionID, Detached: detached}, nil
}

func (r *request) respond(s *session.Session, p wire.RespondParams) (wire.Resolution, error) {
	if err := r.mustWatch(s); err != nil {
		return wire.Resolution{}, err
	}
	return s.Respond(p, r.name)
}

func pendingApprovals(s *session.Session, _ wire.SessionRef) (wire.Approvals, error) {
	return wire.Approvals{Approvals: s.OpenRequests()}, nil
}

func receivedApproval(s *session.Session, p wire.ReceivedParams) (wire.Acknowledged, error) {
	open := slices.ContainsFunc(s.OpenRequests(), func(card wire.Prompt) bool { return card.PromptID == p.RequestID })
	return wire.Acknowledged{Acknowledged: open}, nil
}

func (r *request) mutate(p wire.MutateParams) (wire.Mutation, error) {
	result, err := r.Sessions.Mutate(p)
	if err != nil || result.BranchedSessionID == "" {
		return result, err
	}
	if branch, err := r.Sessions.Get(result.BranchedSessionID); err == nil { // a repeat may find it deleted
		_, err = r.subscribe(branch, false)
		return result, err
	}
	return result, nil
}

func (r *request) clarify(p wire.ClarifyParams) (wire.Resolution, error) {
	s, err := r.Sessions.Asking(p)
	if s == nil {
		return wire.Resolution{Status: wire.AlreadyResolved, PromptID: cmp.Or(p.PromptID, p.RequestID)}, err
	}
	if err := r.mustWatch(s); err != nil {
		return wire.Resolution{}, err
	}
	return s.Clarify(p)
}
