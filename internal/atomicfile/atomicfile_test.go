package atomicfile

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestAFailedWriteLeavesTheOldFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "run.json")
	write := func(text string, failure error) error {
		return Write(path, func(w io.Writer) error {
			_, _ = io.WriteString(w, strings.Repeat(text, 100_000))
			return failure
		})
	}
	if err := write("a", nil); err != nil {
		t.Fatal(err)
	}
	err := write("b", &os.PathError{Op: "write", Path: "temporary", Err: syscall.ENOSPC})
	if err == nil || !strings.HasPrefix(err.Error(), "cannot write "+path) {
		t.Errorf("error = %v", err)
	}
	data, _ := os.ReadFile(path)
	entries, _ := os.ReadDir(filepath.Dir(path))
	if string(data) != strings.Repeat("a", 100_000) || len(entries) != 1 {
		t.Errorf("the folder holds %v, and the file %d bytes", entries, len(data))
	}
}
