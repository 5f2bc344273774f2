package ingest

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tokgate/tokgate/schema"
)

// folderLabel holds what a subfolder's name alone says of a set-up.
const folderLabel = "folder"

// stampPattern matches a date, a time of day or a UUID.
var stampPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}` +
		`|20\d\d[-_.]?[01]\d[-_.]?[0-3]\d(?:[t_ -]?\d\d[-_:.]?\d\d(?:[-_:.]?\d\d)?z?)?|\b\d\d[-:]\d\d[-:]\d\d\b`)
})

// counterPattern matches a word that only tells one execution from another: 2, run-2, seed7 or a hash.
var counterPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(?:\d+|[0-9a-f]{7,}` +
		`|(?:r|runs?|rep|repeat|repetition|trial|round|iter|iteration|attempt|try|pass|sample|seed|job|results?)(?:-?\d+|-[a-z])?)$`)
})

// settingsIn returns the words of a subfolder's path that may state a setting. A number stays with its word: "tp-2".
func settingsIn(subfolder string) []string {
	var settings []string
	for name := range strings.SplitSeq(stampPattern().ReplaceAllString(subfolder, "/"), "/") {
		var words []string
		for _, word := range strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune("-_=,: ", r) }) {
			const longestNumber = 6
			if len(words) > 0 && (len(word) == 1 || (isPlain(word) && len(word) <= longestNumber)) {
				words[len(words)-1] += "-" + word
			} else {
				words = append(words, word)
			}
		}
		settings = append(settings, slices.DeleteFunc(words, counterPattern().MatchString)...)
	}
	return settings
}

// runSettings holds, by run, the settings in the name of the subfolder that it was read from.
type runSettings map[string][]string

func settingsOf(files []*File) runSettings {
	settings, known := runSettings{}, map[string][]string{"": nil}
	for _, file := range slices.Backward(files) {
		if _, ok := known[file.subfolder]; !ok {
			known[file.subfolder] = settingsIn(file.subfolder)
		}
		for _, run := range file.Results.Runs {
			settings[run.ID] = known[file.subfolder]
		}
	}
	maps.DeleteFunc(settings, func(_ string, words []string) bool { return len(words) == 0 })
	return settings
}

// labelFolders keeps apart the results that only their subfolders tell apart, such as vllm/ and
// sglang/: their mean would be a figure that neither had. It reports whether there were any.
func labelFolders(sides []*schema.Results, settings []runSettings) bool {
	// Only the words that differ within some point are used, on all sides, so that curves stay whole and sides pair.
	telling := map[string]bool{}
	for i, side := range sides {
		for j := 0; len(settings[i]) > 0 && j < len(side.Points); j++ {
			settings[i].addTelling(&side.Points[j], telling)
		}
	}
	for i := 0; len(telling) > 0 && i < len(sides); i++ {
		var points []schema.Point
		for _, point := range sides[i].Points {
			points = append(points, settings[i].split(point, telling)...)
		}
		sides[i] = &schema.Results{Runs: sides[i].Runs, Points: points}
	}
	return len(telling) > 0
}

// addTelling adds the words that some of a point's repeats have and others lack.
func (s runSettings) addTelling(point *schema.Point, telling map[string]bool) {
	first := s[point.Repeats[0].Run]
	for i := range point.Repeats {
		own := s[point.Repeats[i].Run]
		for _, word := range slices.Concat(first, own) {
			same := func(other string) bool { return strings.EqualFold(word, other) }
			if slices.ContainsFunc(first, same) != slices.ContainsFunc(own, same) {
				telling[strings.ToLower(word)] = true
			}
		}
	}
}

func (s runSettings) split(point schema.Point, telling map[string]bool) []schema.Point {
	var parts []schema.Point
	places := map[string]int{}
	for _, repeat := range point.Repeats {
		words := slices.DeleteFunc(slices.Clone(s[repeat.Run]), func(word string) bool { return !telling[strings.ToLower(word)] })
		name := strings.Join(words, "-")
		place, known := places[schema.Fold(name)]
		if !known {
			place, places[schema.Fold(name)] = len(parts), len(parts)
			if parts = append(parts, schema.Point{Labels: point.Labels, Definitions: point.Definitions}); name != "" {
				setLabel(&parts[place], folderLabel, cleanText(name, longestName))
			}
		}
		parts[place].Repeats = append(parts[place].Repeats, repeat)
	}
	return parts
}
