package schema

import (
	"cmp"
	"strconv"
)

// A Sweep is the load that a run was asked to apply, kept so that it can be applied again.
type Sweep struct {
	// Seed decides the prompts and the random arrival times.
	Seed  uint64 `json:"seed"`
	Loads []Load `json:"loads,omitempty"`
	// Repeats is the number of passes over the loads.
	Repeats int `json:"repeats,omitempty"`
	// Warmup is the number of unmeasured requests before a point's first repeat. Nil means one wave.
	Warmup *int `json:"warmup,omitempty"`

	// API is "chat", "completions" or "ollama".
	API      string `json:"api,omitempty"`
	NoStream bool   `json:"no_stream,omitempty"`
	// StopAtEOS lets the model end a reply before the output length.
	StopAtEOS bool `json:"stop_at_eos,omitempty"`
	// ConstantRate spaces the requests of an open loop evenly, not as a Poisson process.
	ConstantRate bool `json:"constant_rate,omitempty"`
	// SharedPrefix is how many of the input tokens are the same in every request.
	SharedPrefix int `json:"shared_prefix,omitempty"`
	// Prompts is a digest of the prompt file, if there was one.
	Prompts string `json:"prompts,omitempty"`
	// Verbatim sends the file's prompts without the opening words that defeat a prefix cache.
	Verbatim bool `json:"verbatim,omitempty"`
	// BodyFields names the fields added to each request. Their values may be secret, and are not kept.
	BodyFields []string `json:"body_fields,omitempty"`
}

// A Load is what a sweep asks of the server at one point.
type Load struct {
	// Concurrency caps the requests in flight. Zero means no cap.
	Concurrency int `json:"concurrency,omitempty"`
	// Rate is in requests per second. Zero means a closed loop.
	Rate float64 `json:"rate,omitempty"`
	// InputTokens is zero where a prompt file decides it.
	InputTokens  int `json:"input_tokens,omitempty"`
	OutputTokens int `json:"output_tokens,omitempty"`
	// A repeat sends no more once it has reached either of Requests and Seconds that is set.
	Requests int     `json:"requests,omitempty"`
	Seconds  float64 `json:"seconds,omitempty"`
}

// Labels returns the load labels of the point.
func (l Load) Labels() Labels {
	labels := Labels{}
	values := map[string]float64{
		Concurrency: float64(l.Concurrency), Rate: l.Rate,
		InputTokens: float64(l.InputTokens), OutputTokens: float64(l.OutputTokens),
	}
	if l.Concurrency == 0 && l.Rate == 0 {
		values[Requests] = float64(l.Requests)
	}
	for name, value := range values {
		if value > 0 {
			labels[name] = strconv.FormatFloat(value, 'f', -1, 64)
		}
	}
	labels[Concurrency] = cmp.Or(labels[Concurrency], Unlimited)
	return labels
}
