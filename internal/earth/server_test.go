package earth_test

import (
	"crypto/md5"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"hash/crc32"
	"maps"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
)

const token = "a-made-up-token-for-tests"

// An archiveServer serves a folder, and a search of it in the manner of CMR. Unless it is open, it
// wants the token, and answers the first request for most addresses with 429, 503 or half a file.
type archiveServer struct {
	*httptest.Server
	open bool
	dir  string

	mu        sync.Mutex
	asked     map[string]bool
	faults    map[string]int
	transfers int
}

func newArchiveServer(t *testing.T, dir string) *archiveServer {
	s := &archiveServer{dir: dir, asked: map[string]bool{}, faults: map[string]int{}}
	s.Server = httptest.NewTLSServer(s)
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.Certificate().Raw})
	t.Setenv("SSL_CERT_FILE", write(t, filepath.Join(t.TempDir(), "server.pem"), string(certificate)))
	t.Cleanup(s.Close)
	return s
}

func (s *archiveServer) misbehaveAgain() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.asked)
}

func (s *archiveServer) counts() (faults map[string]int, transfers int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.faults), s.transfers
}

func (s *archiveServer) fault(r *http.Request) (fault string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	isGranule := strings.HasSuffix(r.URL.Path, ".hdf") || strings.HasSuffix(r.URL.Path, ".nc")
	if isGranule {
		s.transfers++
	}
	fault = []string{"429", "503", "drop", ""}[crc32.ChecksumIEEE([]byte(r.URL.Path))>>8%4]
	if s.open || s.asked[r.URL.Path] || fault == "" || fault == "drop" && (!isGranule || r.Header.Get("Range") != "") {
		return ""
	}
	s.asked[r.URL.Path] = true
	s.faults[fault]++
	return fault
}

func (s *archiveServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !s.open && r.Header.Get("Authorization") != "Bearer "+token {
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	switch fault := s.fault(r); {
	case fault == "drop":
		http.FileServer(http.Dir(s.dir)).ServeHTTP(halfWriter{w}, r)
	case fault != "":
		w.WriteHeader(must(strconv.Atoi(fault)))
	case r.URL.Path == "/search/granules.umm_json":
		s.search(w, r)
	default:
		http.FileServer(http.Dir(s.dir)).ServeHTTP(w, r)
	}
}

type halfWriter struct{ http.ResponseWriter }

func (w halfWriter) Write(p []byte) (int, error) {
	_, _ = w.ResponseWriter.Write(p[:len(p)/2])
	w.ResponseWriter.(http.Flusher).Flush()
	panic(http.ErrAbortHandler)
}

// search gives all of a product's granules, five to a page.
func (s *archiveServer) search(w http.ResponseWriter, r *http.Request) {
	type object = map[string]any
	paths := must(filepath.Glob(filepath.Join(s.dir, "archive", r.FormValue("short_name"), "*/*/*")))
	from, _ := strconv.Atoi(strings.Trim(r.Header.Get("CMR-Search-After"), "[]"))
	to, items := min(from+5, len(paths)), []object{}
	for _, path := range paths[from:to] {
		content, address := read(path), s.URL+strings.TrimPrefix(path, s.dir)
		items = append(items, object{"umm": object{
			"RelatedUrls": []object{{"Type": "GET DATA VIA DIRECT ACCESS", "URL": "s3://bucket/" + filepath.Base(path)}, {"Type": "GET DATA", "URL": address}},
			"DataGranule": object{"ArchiveAndDistributionInformation": []object{{
				"Name": "Not provided", "SizeInBytes": len(content), "Checksum": object{"Algorithm": "MD5", "Value": fmt.Sprintf("%x", md5.Sum([]byte(content)))},
			}}},
		}})
	}
	w.Header().Set("CMR-Search-After", fmt.Sprintf("[%d]", to))
	_ = json.NewEncoder(w).Encode(object{"hits": len(paths), "items": items})
}
