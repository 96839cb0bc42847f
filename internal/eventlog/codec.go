package eventlog

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/OneOfOne/xxhash"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

const (
	lz4Magic    = "LZ4Block"
	snappyMagic = "\x82SNAPPY\x00"
	zstdMagic   = "\x28\xb5\x2f\xfd"
	gzipMagic   = "\x1f\x8b"
	lzfMagic    = "ZV"
	utf16Magic  = "\xff\xfe"
	zipMagic    = "PK\x03\x04"

	maxBlockMB  = 32  // lz4-java's own limit; Spark's blocks are 32 KB
	maxWindowMB = 128 // zstd's at its highest level
)

var errBlockSize = fmt.Errorf("a block claims more than %d MB", maxBlockMB)

// decompress goes by the first bytes, since a copied log often loses its name.
// The reader ends with io.ErrUnexpectedEOF if the file stops within a block.
func decompress(file io.Reader) (io.ReadCloser, error) {
	in := bufio.NewReaderSize(file, 64<<10)
	head, _ := in.Peek(len(lz4Magic)) // an error comes again with the next read
	starts := func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }
	switch {
	case starts(lz4Magic):
		return io.NopCloser(&blocks{in: in, next: (*blocks).lz4}), nil
	case starts(snappyMagic):
		return io.NopCloser(&blocks{in: in, next: (*blocks).snappy}), nil
	case starts(zstdMagic):
		frames, err := zstd.NewReader(in, zstd.WithDecoderMaxWindow(maxWindowMB<<20))
		if err != nil {
			return nil, err
		}
		return frames.IOReadCloser(), nil
	case starts(gzipMagic):
		return gzip.NewReader(in)
	case starts(lzfMagic):
		return nil, errors.New("it is compressed with lzf, which nmroll does not read; unpack it with " +
			"`java -jar $SPARK_HOME/jars/compress-lzf-*.jar -o FILE.lzf > FILE`, and set spark.eventLog.compression.codec to zstd for later runs")
	case starts(utf16Magic):
		return nil, errors.New("it was saved as UTF-16, as PowerShell's > does; copy it again byte for byte, as with `hdfs dfs -get`")
	case starts(zipMagic):
		return nil, errors.New("it is a zip within a zip, a folder or a pipe; save it as a file, and name that")
	}
	return io.NopCloser(in), nil
}

// blocks reads the framings of lz4-java and snappy-java. Neither is its codec's standard one, so the libraries do only the blocks.
type blocks struct {
	in   io.Reader
	next func(*blocks) error // fills plain

	packed, plain, unread []byte
	err                   error
}

func (b *blocks) Read(p []byte) (int, error) {
	for len(b.unread) == 0 {
		if b.err != nil {
			return 0, b.err
		}
		if b.err = b.next(b); b.err == nil {
			b.unread = b.plain
		}
	}
	n := copy(p, b.unread)
	b.unread = b.unread[n:]
	return n, nil
}

// take reads into packed. The file may end before it only if it is a block's header.
func (b *blocks) take(size uint32, header bool) error {
	if size > maxBlockMB<<20 {
		return errBlockSize
	}
	b.packed = slices.Grow(b.packed[:0], int(size))[:size]
	_, err := io.ReadFull(b.in, b.packed)
	if errors.Is(err, io.EOF) && !header {
		return io.ErrUnexpectedEOF
	}
	return err
}

// lz4 reads the magic, a byte for the method, the sizes packed and plain, a checksum, and the block. The last block is empty.
func (b *blocks) lz4() error {
	const stored, seed, checksumBits = 0x10, 0x9747b28c, 1<<28 - 1
	if err := b.take(21, true); err != nil {
		return err
	}
	header, found := bytes.CutPrefix(b.packed, []byte(lz4Magic))
	if !found {
		return errors.New("an lz4 block has no header")
	}
	method, size, checksum := header[0]&0xf0, binary.LittleEndian.Uint32(header[5:]), binary.LittleEndian.Uint32(header[9:])
	if size > maxBlockMB<<20 {
		return errBlockSize
	}
	if err := b.take(binary.LittleEndian.Uint32(header[1:]), false); err != nil {
		return err
	}
	b.plain = slices.Grow(b.plain[:0], int(size))[:size]
	if method == stored {
		copy(b.plain, b.packed)
	} else if _, err := lz4.UncompressBlock(b.packed, b.plain); err != nil {
		return err
	}
	if size > 0 && xxhash.Checksum32S(b.plain, seed)&checksumBits != checksum {
		return errors.New("an lz4 block fails its checksum")
	}
	return nil
}

// snappy reads a size and a block or, where a stream starts, the magic and two version numbers.
func (b *blocks) snappy() error {
	if err := b.take(4, true); err != nil {
		return err
	}
	if string(b.packed) == snappyMagic[:4] {
		b.plain = b.plain[:0]
		return b.take(12, false)
	}
	if err := b.take(binary.BigEndian.Uint32(b.packed), false); err != nil {
		return err
	}
	if size, _ := snappy.DecodedLen(b.packed); size > maxBlockMB<<20 { // Decode reports any error
		return errBlockSize
	}
	var err error
	b.plain, err = snappy.Decode(b.plain[:cap(b.plain)], b.packed)
	return err
}
