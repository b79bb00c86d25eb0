package wire

var (
	ClarifyRespond = method[ClarifyParams, Resolution]("clarify.respond", "Answers the model's question. Needs a subscription.")

	ClarifyRequest = event[Prompt]("clarify.request", "The model has a question. Its choices are suggestions; any text answers it.")
	ClarifySettled = event[Settled]("clarify.settled", "A question has ended. Each ends exactly once.")
)

// The kinds of a Prompt.
const (
	KindApproval = "approval"
	KindClarify  = "clarify"
)

type ClarifyParams struct {
	Answer              string `json:"answer" doc:"Blank skips the question."`
	SessionID           string `json:"session_id,omitempty" doc:"Older clients leave it out."`
	PromptID            string `json:"prompt_id,omitempty"`
	RequestID           string `json:"request_id,omitempty" doc:"Another name for prompt_id."`
	ExecutionGeneration *int64 `json:"execution_generation,omitempty"`
}
