package measure

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const largestPromptLine, largestPromptFile = 64 << 20, 1 << 30

// Prompts are requests read from a file. Each repeat takes them in order from the first.
type Prompts struct {
	prompts []prompt
	digest  string
}

// ReadPrompts reads JSON lines, each with a "prompt" or "messages", and
// optionally "output_tokens". The name is for errors.
func ReadPrompts(name string, source io.Reader) (*Prompts, error) {
	lines := bufio.NewScanner(transform.NewReader(source, unicode.BOMOverride(unicode.UTF8.NewDecoder())))
	lines.Buffer(nil, largestPromptLine)
	file, digest := &Prompts{}, sha256.New()
	number, size := 1, 0
	for ; lines.Scan(); number++ {
		if size += len(lines.Bytes()) + 1; size > largestPromptFile {
			return nil, fmt.Errorf("%s: over the limit of 1 GiB", name)
		}
		line := bytes.TrimSpace(lines.Bytes())
		if len(line) == 0 {
			continue
		}
		p, err := parsePrompt(line)
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", name, number, err)
		}
		file.prompts = append(file.prompts, p)
		digest.Write(line)
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return nil, fmt.Errorf("%s:%d: the line is over the limit of 64 MiB", name, number)
	case err != nil:
		return nil, fmt.Errorf("%s: %w", name, err)
	case len(file.prompts) == 0:
		return nil, fmt.Errorf("%s: holds no prompt", name)
	}
	file.digest = hex.EncodeToString(digest.Sum(nil)[:4])
	return file, nil
}

func parsePrompt(line []byte) (prompt, error) {
	var record struct {
		Prompt       string           `json:"prompt"`
		Text         string           `json:"text"`
		Messages     []map[string]any `json:"messages"`
		OutputTokens int              `json:"output_tokens"`
		MaxTokens    int              `json:"max_tokens"`
	}
	const shape = `each line must be like {"prompt": "…"} or {"messages": [{"role": "user", "content": "…"}]}`
	if err := json.Unmarshal(line, &record); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return prompt{}, fmt.Errorf("%w; %s", syntax, shape)
		}
		return prompt{}, errors.New(shape)
	}
	p := prompt{text: cmp.Or(record.Prompt, record.Text), outputTokens: cmp.Or(record.OutputTokens, record.MaxTokens)}
	if len(record.Messages) > 0 {
		p.messages = record.Messages
	}
	switch {
	case (p.text == "" && p.messages == nil) || slices.ContainsFunc(p.messages, func(m map[string]any) bool { return m["role"] == nil }):
		return p, errors.New(shape)
	case p.outputTokens < 0 || p.outputTokens > mostTokens:
		return p, fmt.Errorf("a reply cannot have %d tokens", p.outputTokens)
	}
	return p, nil
}

func (f *Prompts) has(property func(prompt) bool) bool {
	return f != nil && slices.ContainsFunc(f.prompts, property)
}

// stateLengths reports whether the file leaves no output length to the sweep.
func (f *Prompts) stateLengths() bool {
	return f != nil && !f.has(func(p prompt) bool { return p.outputTokens == 0 })
}

// opened returns a copy of the prompt that begins with the given text.
func (p prompt) opened(opening string) prompt {
	p.text = opening + p.text
	if p.messages == nil {
		return p
	}
	p.messages = slices.Clone(p.messages)
	first := maps.Clone(p.messages[0])
	if parts, ok := first["content"].([]any); ok {
		first["content"] = append([]any{map[string]any{"type": "text", "text": opening}}, parts...)
	} else {
		text, _ := first["content"].(string)
		first["content"] = opening + text
	}
	p.messages[0] = first
	return p
}
