package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// A choice is the value of a flag that takes one of a few words.
type choice struct {
	value   *string
	options []string
}

// choiceFlag adds a flag, with completion, whose default is the first option.
func choiceFlag(cmd *cobra.Command, value *string, name, usage string, options ...string) {
	*value = options[0]
	cmd.Flags().Var(choice{value, options}, name, usage)
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(options, cobra.ShellCompDirectiveNoFileComp))
}

func (c choice) String() string { return *c.value }

func (c choice) Type() string { return strings.Join(c.options, "|") }

func (c choice) Set(value string) error {
	if !slices.Contains(c.options, value) {
		return fmt.Errorf("choose from %s", strings.Join(c.options, ", "))
	}
	*c.value = value
	return nil
}
