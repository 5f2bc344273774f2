// Release builds static archives of tokgate for each platform, with checksums.
// Run it from the root of a checkout; the version is what git describes.
package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing/fstest"
	"time"

	"github.com/spf13/pflag"

	"github.com/tokgate/tokgate/internal/atomicfile"
)

const program = "./cmd/tokgate"

func main() {
	folder := pflag.StringP("output", "o", "dist", "the `FOLDER` for the archives")
	platforms := pflag.StringSlice("platforms",
		[]string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64", "windows/amd64", "windows/arm64"}, "what to build for")
	pflag.Parse()
	log.SetFlags(0)
	if err := release(*folder, *platforms); err != nil {
		log.Fatal(err)
	}
}

func release(folder string, platforms []string) error {
	version, err := output(nil, "git", "describe", "--tags", "--always", "--dirty")
	if err != nil {
		return err
	}
	// Dating the files by the commit makes the archives reproducible.
	date, err := output(nil, "git", "log", "-1", "--format=%cI")
	if err != nil {
		return err
	}
	committed, err := time.Parse(time.RFC3339, date)
	if err != nil {
		return err
	}
	var sums strings.Builder
	for _, platform := range platforms {
		system, processor, _ := strings.Cut(platform, "/")
		files, err := build(version, system, processor)
		if err != nil {
			return err
		}
		for _, file := range files {
			file.ModTime = committed.UTC()
		}
		name, pack := fmt.Sprintf("tokgate_%s_%s_%s.tar.gz", version, system, processor), packTar
		if system == "windows" {
			name, pack = strings.TrimSuffix(name, "tar.gz")+"zip", packZip
		}
		sum := sha256.New()
		err = atomicfile.Write(filepath.Join(folder, name), func(w io.Writer) error { return pack(io.MultiWriter(w, sum), files) })
		if err != nil {
			return err
		}
		fmt.Fprintf(&sums, "%x  %s\n", sum.Sum(nil), name)
		log.Println(filepath.Join(folder, name))
	}
	return atomicfile.Write(filepath.Join(folder, "SHA256SUMS"), func(w io.Writer) error {
		_, err := io.WriteString(w, sums.String())
		return err
	})
}

// build returns one archive's files.
func build(version, system, processor string) (fstest.MapFS, error) {
	scratch, err := os.MkdirTemp("", "tokgate-release")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	binary := filepath.Join(scratch, "tokgate")
	if system == "windows" {
		binary += ".exe"
	}
	env := []string{"CGO_ENABLED=0", "GOOS=" + system, "GOARCH=" + processor}
	if _, err := output(env, "go", "build", "-trimpath", "-ldflags", "-s -w -X main.release="+version, "-o", binary, program); err != nil {
		return nil, err
	}
	notices, err := licences(env)
	if err != nil {
		return nil, err
	}
	files := fstest.MapFS{"THIRD-PARTY-LICENSES": {Data: notices, Mode: 0o644}}
	for path, mode := range map[string]fs.FileMode{binary: 0o755, "README.md": 0o644, "LICENSE": 0o644} {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		files[filepath.Base(path)] = &fstest.MapFile{Data: data, Mode: mode}
	}
	return files, nil
}

// licences gathers those of the modules linked in, which ask to travel with a binary.
func licences(env []string) ([]byte, error) {
	list, err := output(env, "go", "list", "-deps", "-f", "{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}", program)
	if err != nil {
		return nil, err
	}
	var notices bytes.Buffer
	for _, line := range slices.Compact(slices.Sorted(strings.SplitSeq(list, "\n"))) {
		module, folder, _ := strings.Cut(line, " ")
		names, _ := fs.Glob(os.DirFS(folder), "LICENSE*")
		for _, name := range names {
			if text, err := os.ReadFile(filepath.Join(folder, name)); err == nil {
				fmt.Fprintf(&notices, "== %s ==\n\n%s\n", module, text)
			}
		}
	}
	return notices.Bytes(), nil
}

func packTar(w io.Writer, files fs.FS) error {
	compressed := gzip.NewWriter(w)
	archive := tar.NewWriter(compressed)
	return errors.Join(archive.AddFS(files), archive.Close(), compressed.Close())
}

func packZip(w io.Writer, files fs.FS) error {
	archive := zip.NewWriter(w)
	return errors.Join(archive.AddFS(files), archive.Close())
}

func output(env []string, name string, args ...string) (string, error) {
	command := exec.Command(name, args...)
	command.Env, command.Stderr = append(os.Environ(), env...), os.Stderr
	text, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%s %s: %w", name, args[0], err)
	}
	return strings.TrimSpace(string(text)), nil
}
