package web

import (
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/terasweep/terasweep/internal/portal/job"
	"github.com/terasweep/terasweep/internal/portal/store"
)

// A page among the results is its user's content. It runs with no origin, so it cannot act as the portal; but then
// its own requests carry no cookie. So its address holds a pass, which reads that job's results and nothing else.

const (
	passLife   = 12 * time.Hour
	viewPolicy = "sandbox allow-scripts allow-downloads; default-src 'self' 'unsafe-inline' data: blob:; frame-ancestors 'none'"
)

// pass is signed with the hash of the user's token, so it ends when that does.
func pass(u store.User, id string, expires int64) string {
	mac := hmac.New(sha256.New, u.TokenHash)
	fmt.Fprint(mac, id, " ", expires)
	return fmt.Sprintf("%d-%x", expires, mac.Sum(nil)[:16])
}

func (s *server) openResult(w http.ResponseWriter, r *http.Request, u store.User, j store.Job) error {
	expires := time.Now().Add(passLife).Truncate(time.Hour).Unix()
	http.Redirect(w, r, address("/view", pass(u, j.ID, expires), j.ID, r.PathValue("path")), http.StatusSeeOther)
	return nil
}

func (s *server) view(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Security-Policy", viewPolicy)
	w.Header().Set("Access-Control-Allow-Origin", "*")
	w.Header().Set("Referrer-Policy", "no-referrer")
	j, ok := s.passedJob(r.PathValue("id"), r.PathValue("pass"))
	if !ok {
		http.Error(w, "This address has expired. Open the result from its job's page.", http.StatusNotFound)
		return
	}
	name := r.PathValue("path")
	err := s.results(j).serve(w, r, name)
	if errors.Is(err, fs.ErrNotExist) && job.Kind(j.Kind) == job.Sky && strings.HasPrefix(name, "pyramid/") {
		w.WriteHeader(http.StatusNoContent) // a tile without data; browsers log each "not found" as an error
	} else if err != nil {
		status, message := s.explain(r, err)
		http.Error(w, message, status)
	}
}

func (s *server) passedJob(id, given string) (store.Job, bool) {
	j, err := s.store.Job(id)
	if err != nil {
		return j, false
	}
	u, err := s.store.User(j.User)
	digits, _, _ := strings.Cut(given, "-")
	expires, _ := strconv.ParseInt(digits, 10, 64)
	return j, err == nil && time.Now().Unix() < expires && hmac.Equal([]byte(given), []byte(pass(u, id, expires)))
}
