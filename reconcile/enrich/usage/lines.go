package usage

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"strings"

	"github.com/klauspost/compress/zstd"

	"reconciler/reconcile/system/fileio"
)

const (
	// maxLine bounds memory. Longer lines hold images or tool output, and no usage.
	maxLine = 16 << 20
	// maxWindow is the most memory that a compressed file may ask for.
	maxWindow = 128 << 20
)

// buffers are kept from one file to the next.
type buffers struct {
	input *bufio.Reader
	long  []byte
	zstd  *zstd.Decoder
}

// read brings the reader up to the end of its file. before is the file's stamp when the cursor was made.
func (r *Reader) read(ctx context.Context, b *buffers, before fileio.Stamp) error {
	if before.Inode != r.stamp.Inode {
		r.cursor = cursor{}
	}
	r.Scope.Tool = r.format.tool
	if r.format.Whole != nil {
		return r.format.Whole(ctx, r)
	}
	f, _, err := fileio.Open(r.Path)
	if err != nil {
		return err
	}
	defer f.Close()
	compressed := strings.HasSuffix(r.Path, ".zst")
	// Agents only append. A file that changed in any other way is read again, and keys tell what is new.
	if compressed || r.stamp.Size <= before.Size || r.Offset > 0 && checksum(f, r.Offset) != r.Checksum {
		r.cursor, r.Latest = cursor{Scope: Scope{Tool: r.format.tool}}, Latest{}
	}
	if compressed {
		return r.readCompressed(ctx, b, f)
	}
	err = r.readLines(ctx, b, io.NewSectionReader(f, r.Offset, r.stamp.Size-r.Offset))
	r.Checksum = checksum(f, r.Offset)
	return err
}

// checksum covers both ends of a file's first size bytes.
func checksum(f *os.File, size int64) Digest {
	var ends [512]byte
	n := min(size, int64(len(ends)/2))
	head, _ := f.ReadAt(ends[:n], 0) // a short read gives another sum, as it should
	tail, _ := f.ReadAt(ends[head:int64(head)+n], size-n)
	return newDigest("").Bytes(ends[:head+tail])
}

func (r *Reader) readCompressed(ctx context.Context, b *buffers, f *os.File) (err error) {
	if b.zstd == nil {
		// With a concurrency of 1 it starts no goroutine, and needs no Close.
		if b.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow)); err != nil {
			return err
		}
	}
	if err = b.zstd.Reset(f); err == nil {
		err = r.readLines(ctx, b, b.zstd)
	}
	if err != nil {
		return fmt.Errorf("decompress %s: %w", r.Path, err)
	}
	return nil
}

func (r *Reader) readLines(ctx context.Context, b *buffers, source io.Reader) error {
	if b.input == nil {
		b.input = bufio.NewReaderSize(nil, 256<<10)
	}
	b.input.Reset(source)
	for ctx.Err() == nil {
		line, length, err := b.line()
		if r.Offset == 0 {
			line = fileio.TrimBOM(line)
		}
		if err == nil {
			r.line(line)
			r.Offset += length
			continue
		}
		if !errors.Is(err, io.EOF) {
			return err
		}
		// A last line with no newline counts if it is whole. It is read again next time, in case it was not.
		kept := r.cursor
		kept.SideModels = maps.Clone(kept.SideModels)
		r.line(line)
		r.cursor = kept
		return nil
	}
	return ctx.Err()
}

// line returns the next line and its length. Of a line over maxLine, it returns only the start.
func (b *buffers) line() (line []byte, length int64, err error) {
	line, err = b.input.ReadSlice('\n')
	if length = int64(len(line)); err == nil || !errors.Is(err, bufio.ErrBufferFull) {
		return line, length, err
	}
	b.long = append(b.long[:0], line...)
	for errors.Is(err, bufio.ErrBufferFull) {
		line, err = b.input.ReadSlice('\n')
		if length += int64(len(line)); length <= maxLine {
			b.long = append(b.long, line...)
		}
	}
	return b.long, length, err
}
