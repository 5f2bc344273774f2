package render

import (
	"maps"
	"slices"
	"strings"

	"github.com/tokgate/tokgate/schema"
)

func labelsOf[T any](items []T, labels func(T) schema.Labels) []schema.Labels {
	sets := make([]schema.Labels, len(items))
	for i, item := range items {
		sets[i] = labels(item)
	}
	return sets
}

// varyingLabels returns, in display order, the labels that are not the same in all the sets.
func varyingLabels(sets []schema.Labels) []string {
	all := schema.Labels{}
	for _, labels := range sets {
		maps.Copy(all, labels)
	}
	return all.Without(schema.Shared(sets...).Names()...).Names()
}

// namingLabels leaves out of the varying labels an uncommon one that only repeats the others, as a model's tag does.
func namingLabels(sets []schema.Labels) []string {
	common := []string{schema.Model, schema.Engine, schema.Hardware, schema.GPUs, schema.Slots}
	return withoutRedundant(sets, varyingLabels(sets), func(name string) bool { return schema.IsLoad(name) || slices.Contains(common, name) })
}

// legendLabels are the naming labels or, where those make long names, the fewest that keep the sets apart.
func legendLabels(sets []schema.Labels) []string {
	const long = 48
	names := namingLabels(sets)
	if slices.ContainsFunc(sets, func(labels schema.Labels) bool { return len(describeBy(labels, names)) > long }) {
		return withoutRedundant(sets, names, func(name string) bool { return name == schema.Model })
	}
	return names
}

func withoutRedundant(sets []schema.Labels, names []string, keep func(name string) bool) []string {
	for _, name := range slices.Backward(slices.Clone(names)) {
		others := slices.DeleteFunc(slices.Clone(names), func(other string) bool { return other == name })
		if !keep(name) && len(groupByLabels(sets, others)) == len(groupByLabels(sets, names)) {
			names = others
		}
	}
	return names
}

// groupByLabels returns the places of the sets that agree in the named labels, in the order first met.
func groupByLabels(sets []schema.Labels, names []string) [][]int {
	var groups [][]int
	var key []byte
	places := map[string]int{}
	for i, labels := range sets {
		key = key[:0]
		for _, name := range names {
			key = append(append(key, strings.ToLower(labels[name])...), 0)
		}
		place, known := places[string(key)]
		if !known {
			place, places[string(key)], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[place] = append(groups[place], i)
	}
	return groups
}

// describeBy words the named labels alone.
func describeBy(labels schema.Labels, names []string) string {
	return labels.Only(func(name string) bool { return slices.Contains(names, name) }).Describe()
}
