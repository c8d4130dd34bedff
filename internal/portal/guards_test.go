package portal_test

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/terasweep/terasweep/internal/testkit"
)

// session signs in as a browser does, and returns the cookie.
func (u user) session() string {
	u.Helper()
	fields := url.Values{"name": {u.name}, "token": {u.token}}
	signedIn := user{site: u.site}.ask(http.MethodPost, "/signin", strings.NewReader(fields.Encode()), "Content-Type", "application/x-www-form-urlencoded")
	cookie, _, _ := strings.Cut(signedIn.expect(http.StatusSeeOther).header.Get("Set-Cookie"), ";")
	return cookie
}

func TestTokens(t *testing.T) {
	t.Parallel()
	s := newSite(t).seed().start()
	ana, ben, nobody := s.user("ana"), s.user("ben"), user{site: s}
	id := ana.run("script", "cp /data/seed.nc .")
	for _, route := range []string{"/api/jobs/" + id, "/api/jobs/" + id + "/files/seed.nc", "/api/jobs/" + id + "/stdout", "/api/jobs/" + id + "/results.tar", "/dap/jobs/" + id + "/seed.nc.dds"} {
		ana.get(route).expect(http.StatusOK)
		ben.get(route).expect(http.StatusNotFound)
		nobody.get(route).expect(http.StatusUnauthorized)
		user{s, "ana", ben.token}.get(route).expect(http.StatusUnauthorized)
	}
	ben.ask(http.MethodDelete, "/api/jobs/"+id, nil).expect(http.StatusNotFound)
	ben.post("script", "", "files_of", id).expect(http.StatusNotFound)
	ben.get("/jobs/" + id).expect(http.StatusNotFound)
	ben.get("/usage").expect(http.StatusForbidden)
	s.user("operator").get("/usage").expect(http.StatusOK, "ana")

	cookie, view := ana.session(), ana.get("/jobs/"+id+"/open/seed.nc").header.Get("Location")
	nobody.get("/api/jobs", "Cookie", cookie).expect(http.StatusOK, id)
	nobody.get(view).expect(http.StatusOK)
	nobody.get(strings.Replace(view, id, ana.run("script", "cp /data/seed.nc ."), 1)).expect(http.StatusNotFound)
	s.sh("terasweep serve --work portal --revoke ana")
	ana.get("/api/jobs").expect(http.StatusUnauthorized)
	nobody.get("/api/jobs", "Cookie", cookie).expect(http.StatusUnauthorized)
	nobody.get(view).expect(http.StatusNotFound)

	kept := s.server.Stderr() + s.sh("find portal -type f -exec cat {} +")
	for _, secret := range []string{ana.token, ben.token, strings.TrimPrefix(cookie, "terasweep=")} {
		if strings.Contains(kept, secret) {
			t.Errorf("the log or the folder holds %q", secret)
		}
	}
	if !strings.Contains(kept, "--add-user operator") {
		t.Errorf("the first start does not say how to sign in: %s", s.server.Stderr())
	}
}

func TestAMistypedWorkFolderIsPlain(t *testing.T) {
	t.Parallel()
	s := newSite(t).start()
	got := s.sh(`terasweep serve --work portal --add-user ana 2>&1 >token
terasweep serve --work protal --revoke ana 2>&1 || ls -d p*
terasweep serve --work protal --add-user ana 2>&1 >token`)
	lines := strings.Split(strings.TrimSpace(got), "\n")
	if len(lines) != 3 || !strings.Contains(lines[0], "protal is no portal's folder") || lines[1] != "portal" || !strings.Contains(lines[2], "no portal has run in") {
		t.Errorf("got %s", got)
	}
}

func TestNothingReachesOutsideItsJob(t *testing.T) {
	t.Parallel()
	s := newSite(t).seed()
	s.sh(`echo HIDDEN >secret; cp data/seed.nc secret.nc; ln -s ../secret data/link; ln -s "$PWD/secret.nc" data/link.nc`)
	u := s.start().user("ana")
	attempts := []string{
		"cat $1/secret", "cat /data/link", "ls $1/portal", "cat ../order.json", "touch /data/new", "touch /usr/new", "touch ../script/new",
		"echo >/dev/tcp/127.0.0.1/$2", "unshare -rm mount -t tmpfs none /tmp", "ipcmk -M 4096", "printenv TERASWEEP",
	}
	script := "cat /data/seed.nc >copy.nc && echo works\n"
	for _, line := range attempts {
		script += fmt.Sprintf("bash -c '%s' - \"$@\" && echo REACHED '%[1]s'\n", line)
	}
	script += "ln -s $1/secret absolute; ln -s ../order.json relative; ln -s $1 folder; ln -s $1/secret.nc linked.nc; mkfifo pipe"
	id := u.run("script", script, "args", s.top+" "+s.address[strings.LastIndexByte(s.address, ':')+1:])
	if printed := u.stdout(id); printed != "works\n" {
		t.Error(printed)
	}
	for _, name := range []string{"absolute", "relative", "folder/secret", "folder/", "pipe", "..%2forder.json", "%2e%2e/order.json", ".terasweep/status.json"} {
		u.get("/api/jobs/" + id + "/files/" + name).expect(http.StatusNotFound)
	}
	for _, route := range []string{"data/data/link", "data/data/link.nc.dds", "data/data/..%2fsecret.nc.dds", "jobs/" + id + "/linked.nc.dods"} {
		u.get("/dap/" + route).expect(http.StatusNotFound)
	}
	if names := s.sh(`ls "$1"`, u.download(id)); names != "copy.nc\n" {
		t.Errorf("the archive has %q", names)
	}
	for _, name := range []string{"../up", s.top + "/new", "a/../../up", ".terasweep/journal", ""} {
		u.post("script", "", "@"+name, "text").expect(http.StatusBadRequest, "cannot name a file")
	}
}

func TestOtherSitesCannotActForAUser(t *testing.T) {
	t.Parallel()
	s := newSite(t).start()
	u, browser := s.user("ana"), user{site: s}
	cookie := u.session()
	for _, c := range []struct {
		header, value string
		status        int
	}{
		{"Sec-Fetch-Site", "cross-site", http.StatusForbidden}, {"Sec-Fetch-Site", "same-site", http.StatusForbidden},
		{"Origin", "null", http.StatusForbidden}, {"Origin", "https://example.org", http.StatusForbidden}, {"Origin", s.address, http.StatusCreated},
	} {
		body, contentType := form("script", "")
		browser.ask(http.MethodPost, "/api/jobs", body, "Content-Type", contentType, "Cookie", cookie, c.header, c.value).expect(c.status)
	}
	browser.get(runRoute("true", "a.nc.dds"), "Cookie", cookie).expect(http.StatusUnauthorized)
	u.get(runRoute("true", "a.nc.dds"), "Sec-Fetch-Site", "cross-site").expect(http.StatusForbidden)
	if jobs := decode[[]job](u.get("/api/jobs")); len(jobs) != 1 {
		t.Errorf("%+v", jobs)
	}
}

func TestLimitsOnRequests(t *testing.T) {
	t.Parallel()
	s := newSite(t, "--upload-limit", "100KiB").seed().start()
	u := s.user("ana")
	u.post("script", "", "@big", strings.Repeat("x", 101<<10)).expect(http.StatusRequestEntityTooLarge, "100.0 KiB")
	u.post("script", strings.Repeat("#", 1<<20+1)).expect(http.StatusRequestEntityTooLarge, "1.0 MiB")
	u.ask(http.MethodPost, "/api/jobs", strings.NewReader("{}")).expect(http.StatusBadRequest, "multipart")
	u.get("/dap/data/data/seed.nc.dods?"+strings.Repeat("v,", 9000)).expect(http.StatusRequestURITooLong, "16.0 KiB")
	u.get(runRoute(strings.Repeat("#", 17<<10), "a.nc.dds")).expect(http.StatusRequestURITooLong, "16.0 KiB")
	u.get("/dap/run/a+b!/a.nc.dds").expect(http.StatusBadRequest, "base64url")

	wrong := user{s, "ana", "wrong"}
	testkit.Await(t, "wrong tokens are refused", func() bool {
		for range 30 {
			wrong.get("/api/jobs")
		}
		return wrong.get("/api/jobs").status == http.StatusTooManyRequests
	})
	u.get("/api/jobs").expect(http.StatusOK)
	testkit.Await(t, "submissions are refused", func() bool {
		for range 100 {
			u.post("", "")
		}
		return u.post("", "").status == http.StatusTooManyRequests
	})
	s.user("ben").submit("script", "")
}

func TestUnsafeSettingsAreRefused(t *testing.T) {
	t.Parallel()
	s := newSite(t).start()
	serve := func(path string, options ...string) testkit.Result {
		cmd := testkit.Command(t, 0, append([]string{"serve", "--work", s.top + "/other", "--listen", "127.0.0.1:0"}, options...)...)
		cmd.Env = append(cmd.Env, "PATH="+path)
		return testkit.Finish(t, cmd)
	}
	path := os.Getenv("PATH")
	serve(path, "--listen", "0.0.0.0:0").Expect(t, 2, "--tls-cert")
	serve(path, "--behind-proxy").Expect(t, 2, "--url")
	serve(path, "--data", s.top+":/all").Expect(t, 2, "other users' jobs")
	serve(path, "--work", s.work).Expect(t, 2, "another portal")
	serve(s.top).Expect(t, 2, "needs bubblewrap")
	s.sh(`printf '#!/bin/sh\necho no namespaces; exit 1\n' >bwrap; chmod +x bwrap`)
	serve(s.top+":"+path).Expect(t, 2, "cannot start its sandbox", "no namespaces")
}

func TestBehindAProxy(t *testing.T) {
	t.Parallel()
	s := newSite(t, "--behind-proxy", "--url", "https://portal.example.org").start()
	s.address = "http://" + regexp.MustCompile(`listening on (\S+)`).FindStringSubmatch(s.server.Stderr())[1]
	cookie := s.user("ana").session()
	body, contentType := form("script", "")
	user{site: s}.ask(http.MethodPost, "/api/jobs", body, "Content-Type", contentType, "Cookie", cookie, "Origin", "https://portal.example.org").expect(http.StatusCreated)
	if !strings.HasPrefix(cookie, "__Host-") {
		t.Errorf("the cookie %q is not bound to https", cookie)
	}
}

func TestScriptOnAPortalOverTLS(t *testing.T) {
	t.Parallel()
	s := newSite(t).seed()
	lender := httptest.NewTLSServer(nil) // for its certificate
	lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	certificate := s.write("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw})))
	s.options = []string{"--tls-cert", certificate, "--tls-key", s.write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))}
	u := s.start().user("ana")
	s.write("s.sh", `mkdir out; ncap2 -h -S double.nco "$1" out/double.nc; echo "$2"; exit 4`)
	s.sh(`mkdir want got; cd want; echo 'v=2*v;' | tee double.nco >../got/double.nco; bash ../s.sh ../data/seed.nc || true`)
	send := func(token string) testkit.Result {
		cmd := testkit.Command(t, 0, "script", "../s.sh", "/data/seed.nc", "it's $(text)", "--send", "double.nco", "--on", s.address)
		cmd.Dir = s.top + "/got"
		cmd.Env = append(cmd.Env, "SSL_CERT_FILE="+certificate, "NETRC="+s.write("netrc", "machine 127.0.0.1 login ana password "+token))
		return testkit.Finish(t, cmd)
	}
	send("wrong").Expect(t, 2, "token is wrong")
	if got := send(u.token).Expect(t, 4, "results came back"); got.Stdout != "it's $(text)\n" {
		t.Errorf("printed %q", got.Stdout)
	}
	testkit.SameFiles(t, s.top+"/want", s.top+"/got", ".")
	if left := s.sh("ls portal/jobs"); left != "" {
		t.Errorf("the portal keeps %s", left)
	}
}
