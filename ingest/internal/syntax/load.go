package syntax

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"unicode/utf8"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Why a file gives no text.
var (
	ErrTooLarge = fmt.Errorf("over the limit of %d MiB for one file, after decompression", maxBytes>>20)
	ErrEmpty    = errors.New("is empty")
	ErrNotText  = fmt.Errorf("%w: it is %s", ErrNoResult, NotText)
)

var (
	errLongLine    = fmt.Errorf("over the limit of %d MiB for one line", maxLineBytes>>20)
	errOnlyChatter = fmt.Errorf("%w: it is a log with no result in it", ErrNoResult)
)

// NotText says what a file must be to be read.
const NotText = "not text in UTF-8, or in UTF-16 with a byte-order mark"

// headBytes is enough to tell a compressed or binary file from text.
const headBytes = 512

// Load returns a source's text as UTF-8.
func Load(source io.Reader) ([]byte, error) {
	size := sizeOf(source)
	if size > 0 && size < largeLog {
		data, err := readAll(source, size)
		if err != nil || isPlainText(data) {
			return data, err
		}
		source = bytes.NewReader(data)
	}
	buffered := bufio.NewReaderSize(source, int(min(max(size+1, 4<<10), 64<<10)))
	head, _ := buffered.Peek(4)
	var unpack func(io.Reader) (io.ReadCloser, error)
	switch {
	case bytes.HasPrefix(head, []byte("\x1f\x8b")):
		unpack = func(packed io.Reader) (io.ReadCloser, error) { return gzip.NewReader(packed) }
	case bytes.HasPrefix(head, []byte("\x28\xb5\x2f\xfd")):
		unpack = unpackZstd
	default:
		return loadText(buffered, size)
	}
	packed, err := readAll(buffered, size)
	if err != nil {
		return nil, err
	}
	// The first pass only counts, so that a bomb is refused without taking memory.
	var data []byte
	for pass := range 2 {
		unpacked, err := unpack(bytes.NewReader(packed))
		if err != nil {
			return nil, fmt.Errorf("cannot decompress: %w", err)
		}
		if pass == 0 {
			size, err = io.Copy(io.Discard, io.LimitReader(unpacked, maxBytes+1))
		} else {
			data, err = loadText(unpacked, size)
		}
		_ = unpacked.Close()
		switch {
		case err != nil && pass == 0:
			return nil, fmt.Errorf("cannot decompress; the file is cut off or damaged: %w", err)
		case size > maxBytes:
			return nil, ErrTooLarge
		case err != nil:
			return nil, err
		}
	}
	return data, nil
}

// isPlainText reports whether data opens as most files do: in ASCII, and neither compressed nor blank.
func isPlainText(data []byte) bool {
	head := data[:min(len(data), headBytes)]
	return len(head) > 1 && head[0] > ' ' && head[0] < utf8.RuneSelf && head[1] < utf8.RuneSelf && bytes.IndexByte(head, 0) < 0
}

func unpackZstd(packed io.Reader) (io.ReadCloser, error) {
	const widestWindow = 128 << 20 // what the zstd command itself accepts by default
	decoder, err := zstd.NewReader(packed, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(widestWindow))
	if err != nil {
		return nil, err
	}
	return decoder.IOReadCloser(), nil
}

// sizeOf is 0 where the size is not known in advance.
func sizeOf(source io.Reader) int64 {
	switch source := source.(type) {
	case *os.File:
		if info, err := source.Stat(); err == nil && info.Mode().IsRegular() {
			return info.Size()
		}
	case interface{ Len() int }:
		return int64(source.Len())
	}
	return 0
}

func loadText(source io.Reader, size int64) ([]byte, error) {
	text := bufio.NewReaderSize(transform.NewReader(source, unicode.BOMOverride(transform.Nop)), headBytes)
	head, _ := text.Peek(headBytes)
	if bytes.IndexByte(head, 0) >= 0 && (!utf8.Valid(head[:len(head)/2]) || bytes.Count(head, []byte{0}) > 2) {
		return nil, ErrNotText
	}
	if size >= largeLog && size <= maxBytes && isLog(head) && !isTableHead(head) {
		return sift(text)
	}
	data, err := readAll(text, size)
	if err == nil && len(bytes.TrimSpace(data)) == 0 {
		return nil, ErrEmpty
	}
	return data, err
}

// readAll reads in chunks that are joined only at the end, so that an endless source costs no more than the limit.
func readAll(source io.Reader, size int64) ([]byte, error) {
	if size > maxBytes {
		return nil, ErrTooLarge
	}
	var chunks [][]byte
	for total, next := 0, int(size)+1; total <= maxBytes; next = min(max(total, 64<<10), 16<<20) {
		chunk := make([]byte, next)
		n, err := io.ReadFull(source, chunk)
		chunks, total = append(chunks, chunk[:n]), total+n
		switch {
		case err == nil || total > maxBytes:
		case !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF):
			return nil, Unreadable(err)
		case len(chunks) == 1:
			return chunks[0], nil
		default:
			return bytes.Join(chunks, nil), nil
		}
	}
	return nil, ErrTooLarge
}

// Unreadable leaves the path to Error.
func Unreadable(err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	return fmt.Errorf("cannot be read: %w", err)
}
