package chat

import (
	"github.com/sidecar/sidecar/host/cli/console"
	"github.com/sidecar/sidecar/sdk/wire"
)

// LostNotice goes before the text of an input that a crash took.
const LostNotice = "The host crashed during this input, which may have run in part and is not run again: "

// LostTurn finds the input that a crash took, and the params that free the queue behind it.
func LostTurn(snapshot wire.Snapshot) (text string, resolve wire.ResolveParams, found bool) {
	pending := snapshot.Pending
	if len(pending) == 0 || pending[0].Status != "unknown" || pending[0].ExecutionGeneration == nil {
		return "", resolve, false
	}
	lost := pending[0]
	input := wire.InputRef{SessionRef: wire.SessionRef{SessionID: snapshot.SessionID}, AdmissionID: lost.AdmissionID}
	return lost.Text, wire.ResolveParams{InputRef: input, ExecutionGeneration: *lost.ExecutionGeneration}, true
}

func (s *session) passLostTurn(snapshot wire.Snapshot) error {
	text, resolve, found := LostTurn(snapshot)
	if !found {
		return nil
	}
	_, direct := cutCommand(text)
	s.cutShort = !direct && len(snapshot.Pending) == 1
	s.view.note(console.Yellow, LostNotice+clip(text, 1))
	_, err := call(s, wire.PromptResolveUnknown, resolve)
	return err
}
