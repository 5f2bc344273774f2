package schema

// A Finding is a reason to doubt some figures, or to read them with care.
type Finding struct {
	// Kind is a stable name, such as "cold-start".
	Kind string `json:"kind"`
	// Labels are those that the affected points share.
	Labels Labels `json:"labels"`
	// Message says what was seen, with the evidence.
	Message string `json:"message"`
	// Advice says what to do about it.
	Advice string `json:"advice,omitempty"`
	// Note is the answer of the report's author.
	Note string `json:"note,omitempty"`
}
