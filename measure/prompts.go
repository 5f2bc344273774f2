package measure

import (
	"math/rand/v2"
	"strings"
)

// vocabulary has words so common that each is one token to nearly any tokenizer.
// All have four letters, so they also cost the same to one that counts bytes.
const vocabulary = " time year work life hand part home word line head side name kind idea city book" +
	" food land page tree form make take come look want give find tell call keep help" +
	" show play move live turn read grow walk open know need mean have were been does" +
	" said made came went left will must good long last high next hard same near many" +
	" much more most some each both such only just also even very well back down here" +
	" once then when what that this they them with from into over than like"

// A long prompt ends with a request that keeps a model talking, for servers that
// stop at the end of a sequence. Its words too average four letters.
const closing, closingWords = " now write a very long story with these words", 9

const (
	wordBytes = len(" time")
	wordCount = len(vocabulary) / wordBytes
	// openingWords spell a prompt's number. They tell apart over 600 billion prompts.
	openingWords = 6
)

func word(i int) string { return vocabulary[i%wordCount*wordBytes:][:wordBytes] }

// A promptWriter makes the prompts of a seed, which are known by their numbers.
type promptWriter struct {
	seed uint64
	// origin is where the seed starts counting, so that two seeds have no opening in common.
	origin uint64
	prefix string
}

func newPromptWriter(seed uint64, prefixWords int) *promptWriter {
	random := rand.New(rand.NewPCG(seed, 0))
	w := &promptWriter{seed: seed, origin: random.Uint64() >> 8}
	var prefix strings.Builder
	writeShuffled(&prefix, prefixWords, random)
	w.prefix = prefix.String()
	return w
}

// writeOpening puts the lowest digit first, so that prompts part ways as early as they can.
func (w *promptWriter) writeOpening(text *strings.Builder, number uint64, words int) {
	number += w.origin
	for range words {
		text.WriteString(word(int(number % uint64(wordCount))))
		number /= uint64(wordCount)
	}
}

// opening returns the words that set a prompt from a file apart from its other uses.
func (w *promptWriter) opening(number uint64) string {
	var text strings.Builder
	w.writeOpening(&text, number, openingWords)
	return text.String()[1:] + "\n"
}

// write returns the shared prefix and so many words more, at least one.
func (w *promptWriter) write(number uint64, words int) string {
	var text strings.Builder
	text.Grow(len(w.prefix) + words*wordBytes)
	text.WriteString(w.prefix)
	w.writeOpening(&text, number, min(words, openingWords))
	words, end := words-openingWords, ""
	if words >= 2*closingWords {
		words, end = words-closingWords, closing
	}
	writeShuffled(&text, words, rand.New(rand.NewPCG(w.seed, number+1)))
	text.WriteString(end)
	return text.String()[1:]
}

// writeShuffled varies the order of the words but not their choice, so that
// prompts of one length have the same number of tokens.
func writeShuffled(text *strings.Builder, words int, random *rand.Rand) {
	deck := make([]uint8, max(words, 0))
	for i := range deck {
		deck[i] = uint8(i % wordCount)
	}
	random.Shuffle(len(deck), func(i, j int) { deck[i], deck[j] = deck[j], deck[i] })
	for _, card := range deck {
		text.WriteString(word(int(card)))
	}
}
