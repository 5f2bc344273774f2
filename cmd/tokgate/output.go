package main

import (
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/tokgate/tokgate/render"
)

// textOptions colours and wraps only for a terminal.
func textOptions(cmd *cobra.Command) render.TextOptions {
	const widest = 110
	file, ok := cmd.OutOrStdout().(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) {
		return render.TextOptions{}
	}
	width, _, _ := term.GetSize(int(file.Fd()))
	return render.TextOptions{Color: os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb", Width: min(width, widest)}
}
