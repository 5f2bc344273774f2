package ingest

import (
	"cmp"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tokgate/tokgate/schema"
)

// These labels are added only where results would otherwise be taken for repeats.
const (
	setupLabel  = "setup"  // settings that a file records, but that are too many or too uncertain to be labels
	folderLabel = "folder" // what a subfolder's name says of a set-up
	fileLabel   = "file"   // what a file's name plainly says of one
)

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
		for _, word := range strings.FieldsFunc(name, separatesWords) {
			if len(words) > 0 && (len(word) == 1 || isShortNumber(word)) {
				words[len(words)-1] += "-" + word
			} else {
				words = append(words, word)
			}
		}
		settings = append(settings, slices.DeleteFunc(words, counterPattern().MatchString)...)
	}
	return settings
}

func separatesWords(r rune) bool { return strings.ContainsRune("-_=,: ", r) }

func isShortNumber(word string) bool {
	const longest = 6
	return word != "" && len(word) <= longest && isPlain(word)
}

// settingsInName goes by a list, since files that are repeats have all manner of names.
func settingsInName(path string) (settings []string) {
	words := strings.FieldsFunc(strings.ToLower(withoutExtensions(filepath.Base(path))), separatesWords)
	for i, word := range words {
		switch stem := strings.TrimRight(word, "0123456789"); stem {
		case "tp", "pp", "dp", "ep", "bs", "batch", "seqs", "len", "ctx", "mtp", "fp", "bf", "int", "nvfp", "mxfp":
			if stem == word && i+1 < len(words) && isShortNumber(words[i+1]) {
				word += words[i+1]
			}
			settings = append(settings, word)
		case "awq", "gptq", "eager", "eagle", "ngram", "lora", "on", "off", "tuned", "optimized", "vllm", "sglang", "ollama", "tgi", "trtllm", "llamacpp":
			settings = append(settings, stem)
		case "a", "h", "b", "gb", "gh", "v", "rtx":
			if len(word)-len(stem) >= len("100") && strings.HasSuffix(word, "0") {
				settings = append(settings, word) // a GPU
			}
		}
	}
	return settings
}

// noteSetting keeps a setting for setupLabel.
func (d *draft) noteSetting(name, value string) {
	if value != "" && len(value) <= longestLabel && len(d.settings) < maxLabels {
		d.settings = append(slices.Clip(d.settings), cleanText(labelName(name)+"="+value, longestName))
	}
}

// noteName keeps the words of a run's name or tag that may state a setting.
func (d *draft) noteName(name, value string) {
	if value != "" && len(value) <= longestLabel {
		d.noteSetting(name, strings.Join(settingsIn(value), "-"))
	}
}

// runSettings holds, by run, the words that may tell its set-up from another.
type runSettings map[string][]string

func settingsOf(files []*File, label string) runSettings {
	settings, known := runSettings{}, map[string][]string{"": nil}
	for _, file := range slices.Backward(files) {
		if label == setupLabel {
			maps.Copy(settings, file.settings)
			continue
		}
		words, ok := known[file.subfolder]
		if label == fileLabel {
			words = settingsInName(file.Name)
		} else if !ok {
			words = settingsIn(file.subfolder)
			known[file.subfolder] = words
		}
		for _, run := range file.Results.Runs {
			if settings[run.ID] = words; len(words) == 0 {
				delete(settings, run.ID)
			}
		}
	}
	return settings
}

// labelSetUps keeps apart the results that only a label's words tell apart, as those in vllm/ and
// sglang/: their mean would be a figure that neither had. It reports whether there were any.
func labelSetUps(sides []*schema.Results, files [][]*File, label string) bool {
	// Only the words that differ within some point are used, on all sides, so that curves stay whole and sides pair.
	telling, settings := map[string]bool{}, make([]runSettings, len(sides))
	for i, side := range sides {
		settings[i] = settingsOf(files[i], label)
		for j := 0; len(settings[i]) > 0 && j < len(side.Points); j++ {
			settings[i].addTelling(&side.Points[j], telling)
		}
	}
	for i := 0; len(telling) > 0 && i < len(sides); i++ {
		var points []schema.Point
		for _, point := range sides[i].Points {
			points = append(points, settings[i].split(point, telling, label)...)
		}
		sides[i] = &schema.Results{Runs: sides[i].Runs, Points: points}
	}
	return len(telling) > 0
}

// gistOf is equal for names that differ only in counters and dates.
func gistOf(name string) string {
	words := strings.FieldsFunc(stampPattern().ReplaceAllString(withoutExtensions(name), " "), func(r rune) bool { return r == '/' || separatesWords(r) })
	for i, word := range words {
		if words[i] = strings.TrimRight(word, "0123456789"); len(word) == 1 || counterPattern().MatchString(word) {
			words[i] = ""
		}
	}
	return strings.Join(slices.Concat(words, settingsInName(name)), "")
}

// unlikeFiles names two files that count as repeats, though neither their names nor their throughputs look it.
func unlikeFiles(side *schema.Results) (a, b string) {
	const apart = 1.25
	var sources map[string]string
	byThroughput := func(a, b schema.Repeat) int {
		return cmp.Compare(a.Metrics[schema.OutputTPS], b.Metrics[schema.OutputTPS])
	}
	for _, point := range side.Points {
		if len(point.Repeats) < 2 {
			continue
		}
		slow, fast := slices.MinFunc(point.Repeats, byThroughput), slices.MaxFunc(point.Repeats, byThroughput)
		if low := slow.Metrics[schema.OutputTPS]; low == 0 || fast.Metrics[schema.OutputTPS] < apart*low {
			continue
		}
		if sources == nil {
			sources = map[string]string{}
			for _, run := range side.Runs {
				sources[run.ID] = run.Context[schema.ContextSource]
			}
		}
		if a, b = sources[slow.Run], sources[fast.Run]; a != "" && b != "" && gistOf(filepath.Base(a)) != gistOf(filepath.Base(b)) {
			return a, b
		}
	}
	return "", ""
}

// addTelling adds the words that some of a point's repeats have and others lack.
func (s runSettings) addTelling(point *schema.Point, telling map[string]bool) {
	first := s[point.Repeats[0].Run]
	for i := range point.Repeats {
		own := s[point.Repeats[i].Run]
		if slices.Equal(first, own) {
			continue
		}
		for _, word := range slices.Concat(first, own) {
			same := func(other string) bool { return strings.EqualFold(word, other) }
			if slices.ContainsFunc(first, same) != slices.ContainsFunc(own, same) {
				telling[strings.ToLower(word)] = true
			}
		}
	}
}

func (s runSettings) split(point schema.Point, telling map[string]bool, label string) []schema.Point {
	separator := "-"
	if label == setupLabel {
		separator = " "
	}
	var parts []schema.Point
	places := map[string]int{}
	for _, repeat := range point.Repeats {
		words := slices.DeleteFunc(slices.Clone(s[repeat.Run]), func(word string) bool { return !telling[strings.ToLower(word)] })
		name := strings.Join(words, separator)
		place, known := places[schema.Fold(name)]
		if !known {
			place, places[schema.Fold(name)] = len(parts), len(parts)
			if parts = append(parts, schema.Point{Labels: point.Labels, Definitions: point.Definitions}); name != "" {
				setLabel(&parts[place], label, cleanText(name, longestName))
			}
		}
		parts[place].Repeats = append(parts[place].Repeats, repeat)
	}
	return parts
}
