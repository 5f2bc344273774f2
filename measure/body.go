package measure

import (
	"maps"
	"strings"

	json "github.com/goccy/go-json"
)

// A dialect writes request bodies that one server accepts.
type dialect struct {
	api, model string
	stream     bool
	extra      map[string]any
	// lengthField is the name of the cap on output tokens.
	lengthField         string
	ignoreEOS, askUsage bool
}

// A prompt is text, or the messages of a conversation.
type prompt struct {
	text     string
	messages []map[string]any
	// outputTokens, if set, replaces the load's.
	outputTokens int
}

func (d *dialect) body(p prompt, outputTokens int) []byte {
	fields := map[string]any{"model": d.model, "stream": d.stream}
	switch {
	case d.api == Completions:
		fields["prompt"] = p.text
	case p.messages != nil:
		fields["messages"] = p.messages
	default:
		fields["messages"] = []map[string]string{{"role": "user", "content": p.text}}
	}
	if d.api == Ollama {
		// Left to itself, Ollama cuts a long prompt without a word.
		fields["options"], fields["truncate"] = map[string]any{"num_predict": outputTokens}, false
	} else {
		fields[d.lengthField] = outputTokens
		if d.ignoreEOS {
			fields["ignore_eos"] = true
		}
		if d.askUsage && d.stream {
			fields["stream_options"] = map[string]any{"include_usage": true}
		}
	}
	overlay(fields, d.extra)
	data, _ := json.Marshal(fields) // Open has checked that the extra fields can be written
	return data
}

func overlay(fields, extra map[string]any) {
	for name, value := range extra {
		ours, isObject := fields[name].(map[string]any)
		theirs, alsoObject := value.(map[string]any)
		switch {
		case value == nil:
			delete(fields, name)
		case isObject && alsoObject:
			maps.Copy(ours, theirs)
		default:
			fields[name] = value
		}
	}
}

// concede gives up a field that a server's complaint names, as hosted APIs
// refuse those they do not know. It returns the field, or "" if there is none.
func (d *dialect) concede(complaint string) string {
	switch {
	case d.ignoreEOS && strings.Contains(complaint, "ignore_eos"):
		d.ignoreEOS = false
		return "ignore_eos"
	case d.askUsage && strings.Contains(complaint, "stream_options"):
		d.askUsage = false
		return "stream_options"
	case d.lengthField == "max_tokens" && strings.Contains(complaint, "max_completion_tokens") && strings.Contains(complaint, "support"):
		d.lengthField = "max_completion_tokens"
		return "max_tokens"
	}
	return ""
}
