//go:build linux

package golden

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestOutputThatCannotBeWrittenIsAnError(t *testing.T) {
	programPath(t)
	reader, closedPipe, err := os.Pipe()
	if err != nil || reader.Close() != nil {
		t.Fatal(err)
	}
	defer closedPipe.Close()
	fullDisk, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	if err != nil {
		t.Skip(err)
	}
	defer fullDisk.Close()
	for want, stdout := range map[string]*os.File{"broken pipe": closedPipe, "no space left": fullDisk} {
		for _, args := range []string{
			"compare ../testdata/baseline ../testdata/candidate", "compare ../testdata/baseline ../testdata/candidate --format json",
			"report ../testdata/baseline", "convert ../testdata/baseline --format csv", "trend v1/history",
		} {
			var complaints strings.Builder
			command := exec.Command(filepath.Join(binaryFolder, "tokgate"), strings.Fields(args)...)
			command.Stdout, command.Stderr, command.Env = stdout, &complaints, []string{}
			if _ = command.Run(); command.ProcessState.ExitCode() != 2 || !strings.Contains(complaints.String(), want) {
				t.Errorf("%s: %v, %q; want exit 2 and %q", args, command.ProcessState, complaints.String(), want)
			}
		}
	}
}
