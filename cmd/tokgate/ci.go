package main

import "github.com/spf13/cobra"

func ciCommands() []*cobra.Command { return nil }
