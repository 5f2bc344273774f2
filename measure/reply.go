package measure

import (
	"bytes"
	"cmp"
	"slices"
	"time"

	json "github.com/goccy/go-json"
)

// mostDataLines bounds the lines of one server-sent event, each of which costs an attempt to decode it.
const mostDataLines = 256

// A reply follows the body of one response. It is fed bytes with their time of
// arrival, and comes to the same result wherever they are split.
type reply struct {
	// whole marks a body that is one JSON document, not a stream.
	whole bool
	// line is the start of a line whose end has not come, and data an event that goes on in the next line.
	line, data []byte
	dataLines  int
	errorNamed bool
	mould      mould

	first, firstAnswer, last, finished time.Duration
	chunks                             int
	// firstTokens is how many tokens the first chunk held, if the server says.
	firstTokens  int
	gaps         []float32
	reasoned     bool
	finishReason string
	usage        usage
	// ended is set by the stream's own mark of its end.
	ended   bool
	failure *failure
}

// reset readies the reply for another response, keeping its memory.
func (r *reply) reset() {
	*r = reply{line: r.line[:0], data: r.data[:0], gaps: r.gaps[:0], mould: mould{event: r.mould.event}}
}

func (r *reply) feed(data []byte, at time.Duration) {
	if r.whole {
		if len(r.line) == 0 {
			data = bytes.TrimLeft(data, " \r\n") // gateways send these to keep a connection alive
		}
		r.line = append(r.line, data...)
		return
	}
	for len(data) > 0 && r.failure == nil && !r.ended {
		end := bytes.IndexByte(data, '\n')
		if end < 0 {
			r.line = append(r.line, data...)
			return
		}
		line := data[:end]
		if len(r.line) > 0 {
			line = append(r.line, line...)
			r.line = line[:0]
		}
		r.readLine(line, at)
		data = data[end+1:]
	}
}

// midEvent reports whether part of an event has come without the rest.
func (r *reply) midEvent() bool { return len(r.line) > 0 || len(r.data) > 0 }

// readLine takes a line of server-sent events or of JSON lines.
func (r *reply) readLine(line []byte, at time.Duration) {
	line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))
	if len(line) == 0 {
		r.endEvent()
		return
	}
	field, value, _ := bytes.Cut(line, []byte(":"))
	switch value = bytes.TrimSpace(value); {
	case string(field) == "data":
		r.readData(value, at)
	case string(field) == "event":
		r.errorNamed = string(value) == "error"
	case string(field) == "error":
		r.failWith(value)
	case line[0] == '{':
		r.readData(line, at)
		r.endEvent()
	}
}

func (r *reply) readData(data []byte, at time.Duration) {
	if len(r.data) > 0 {
		r.data = append(append(r.data, '\n'), data...)
		data = r.data
	}
	switch {
	case r.errorNamed:
		r.failWith(data)
	case string(data) == "[DONE]":
		r.ended = true
	case r.mould.fits(data):
		r.addChunk(r.mould.kind, at)
		r.data, r.dataLines = r.data[:0], 0
	case len(data) == 0 || r.decode(data, at):
		r.data, r.dataLines = r.data[:0], 0
	default:
		r.data = append(r.data[:0], data...)
		if r.dataLines++; r.dataLines > mostDataLines {
			r.endEvent()
		}
	}
}

// endEvent fails the reply if the event's data never became a valid record.
func (r *reply) endEvent() {
	if len(r.data) == 0 || r.failure != nil {
		return
	}
	if _, isError := errorMessage(r.data); isError {
		r.failWith(r.data)
	} else {
		r.failure = &failure{cause: causeMalformed, message: "the reply is not the JSON that this API sends"}
	}
}

func (r *reply) failWith(data []byte) {
	message, _ := errorMessage(data)
	r.failure = &failure{cause: causeErrorEvent, message: "error under HTTP 200: " + cmp.Or(message, string(data))}
}

func (r *reply) decode(data []byte, at time.Duration) bool {
	var e event
	if json.Unmarshal(data, &e) != nil {
		return false
	}
	if e.Error != nil && e.Error != "" && e.Error != false {
		r.failWith(data)
		return true
	}
	kind, text := e.generated()
	reason, counted := e.finishReason(), e.usage()
	if kind != 0 {
		if r.addChunk(kind, at); r.chunks == 1 {
			r.firstTokens = counted.output
		}
	}
	if reason != "" {
		r.finishReason, r.finished, r.ended = reason, at, e.Done
	}
	if counted.input > 0 || counted.output > 0 {
		r.usage = counted
	} else if kind != 0 && reason == "" {
		r.mould.cast(data, kind, text)
	}
	return true
}

func (r *reply) addChunk(kind tokenKind, at time.Duration) {
	if r.chunks++; r.chunks == 1 {
		r.first = at
	} else {
		r.gaps = append(r.gaps, float32(at-r.last)/float32(time.Millisecond))
	}
	r.last = at
	if kind == reasoningToken {
		r.reasoned = true
	} else if r.firstAnswer == 0 {
		r.firstAnswer = at
	}
}

// close takes the end of the body, and judges the reply as a whole.
func (r *reply) close(at time.Duration) *failure {
	if r.failure == nil && !r.ended {
		if r.whole {
			r.readData(r.line, at)
		} else {
			r.readLine(r.line, at)
		}
		r.endEvent()
	}
	sound := []string{"stop", "length", "tool_calls", "function_call", "eos", "eos_token", "stop_sequence", "end_turn", "max_tokens"}
	switch {
	case r.failure != nil:
		return r.failure
	case r.finishReason == "":
		return &failure{cause: causeNoFinish, message: "the reply ended without a finish reason"}
	case !slices.Contains(sound, r.finishReason):
		return &failure{cause: causeAborted, message: "the server gave up the reply with the reason " + r.finishReason}
	case r.chunks == 0 && r.usage.output == 0:
		return &failure{cause: causeEmpty, message: "the reply has no token"}
	}
	return nil
}
