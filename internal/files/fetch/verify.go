package fetch

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"os"
	"strings"
)

// Expect is what is known of a file beforehand. The zero value accepts any complete transfer.
type Expect struct {
	Size      int64  // 0 if unknown
	Algorithm string // MD5, SHA-1, SHA-256, SHA-384 or SHA-512; any other is not checked
	Checksum  string // in hexadecimal
	// Check, if set, judges the content, to catch such things as a login page sent with status 200.
	Check func(path string) error
}

func (e Expect) verify(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if e.Check != nil {
		if err := e.Check(path); err != nil {
			return err
		}
	}
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if e.Size > 0 && info.Size() != e.Size {
		return fmt.Errorf("the file has %d bytes, but the archive lists %d", info.Size(), e.Size)
	}
	digest := newDigest(e.Algorithm)
	if digest == nil {
		return nil
	}
	if _, err := io.Copy(digest, file); err != nil {
		return err
	}
	if sum := hex.EncodeToString(digest.Sum(nil)); !strings.EqualFold(sum, e.Checksum) {
		return fmt.Errorf("the file's %s checksum is %s, but the archive lists %s", e.Algorithm, sum, e.Checksum)
	}
	return nil
}

func newDigest(algorithm string) hash.Hash {
	switch strings.ToUpper(strings.ReplaceAll(algorithm, "-", "")) {
	case "MD5":
		return md5.New()
	case "SHA1":
		return sha1.New()
	case "SHA256":
		return sha256.New()
	case "SHA384":
		return sha512.New384()
	case "SHA512":
		return sha512.New()
	}
	return nil
}
