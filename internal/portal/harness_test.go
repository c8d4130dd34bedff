package portal_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"mime/multipart"
	"net"
	"net/http"
	"net/textproto"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	portaljob "github.com/terasweep/terasweep/internal/portal/job"
	"github.com/terasweep/terasweep/internal/testkit"
)

// A site is a portal that serves its folder data as /data.
type site struct {
	*testing.T
	top, work, data string
	options         []string
	command         func(args ...string) *exec.Cmd
	server          *testkit.Process
	address         string // with no slash at its end
}

func newSite(t *testing.T, options ...string) *site {
	t.Helper()
	if out, err := exec.Command("bwrap", "--unshare-all", "--hostname", "sandbox", "--ro-bind", "/", "/", "--proc", "/proc", "true").CombinedOutput(); err != nil {
		t.Skipf("needs privileges: bubblewrap cannot make a sandbox here: %s", out)
	}
	top := t.TempDir()
	s := &site{T: t, top: top, work: top + "/portal", data: top + "/data", options: options}
	s.command = func(args ...string) *exec.Cmd { return testkit.Command(t, 0, args...) }
	s.sh("mkdir data")
	return s
}

var greeting = regexp.MustCompile(`The portal is at (\S+)/ `)

func (s *site) start() *site {
	s.Helper()
	args := []string{"serve", "--work", s.work, "--data", s.data + ":/data", "--listen", "127.0.0.1:0"}
	s.server = testkit.Start(s, s.command(append(args, s.options...)...))
	s.server.Await(s, "the portal listens", func() bool { return greeting.MatchString(s.server.Stderr()) })
	s.address = greeting.FindStringSubmatch(s.server.Stderr())[1]
	return s
}

func (s *site) restart(signal syscall.Signal) {
	s.Helper()
	s.server.Signal(signal)
	s.server.Wait()
	s.start()
}

// sh runs a script in the top folder, with terasweep on the PATH.
func (s *site) sh(script string, args ...string) string {
	s.Helper()
	cmd := exec.Command("bash", append([]string{"-euo", "pipefail", "-c", `terasweep() { "$TERASWEEP" "$@"; }` + "\n" + script, "-"}, args...)...)
	cmd.Dir, cmd.Env = s.top, append(os.Environ(), "TERASWEEP="+testkit.Binary(s))
	return testkit.Finish(s, cmd).Expect(s, 0).Stdout
}

func (s *site) write(name, text string) string {
	s.Helper()
	path := filepath.Join(s.top, name)
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		s.Fatal(err)
	}
	return path
}

// seed makes data/seed.nc, in which v has four records of 0, 1, 2 and 3.
func (s *site) seed() *site {
	s.sh(`ncap2 -h -s 'defdim("time",4,0); v[$time]={0.f,1.f,2.f,3.f}' data/seed.nc`)
	return s
}

// gated is a line that holds a script until the test calls open.
const gated = "sh -c 'until [ -e /data/open ]; do sleep 0.05; done'\n"

func (s *site) open() { s.write("data/open", "") }

type user struct {
	*site
	name, token string
}

func (s *site) user(name string, options ...string) user {
	s.Helper()
	printed := testkit.Run(s, 0, append([]string{"serve", "--work", s.work, "--add-user", name}, options...)...).Expect(s, 0).Stdout
	return user{s, name, strings.TrimSuffix(printed, "\n")}
}

// url is an address that signs the user in.
func (u user) url(route string) string {
	return strings.Replace(u.address, "://", "://"+u.name+":"+u.token+"@", 1) + route
}

type answer struct {
	*testing.T
	status int
	header http.Header
	body   string
}

// ask takes headers as names and values in turn. A user without a name does not sign in.
func (u user) ask(method, route string, body io.Reader, headers ...string) answer {
	u.Helper()
	request, err := http.NewRequest(method, u.address+route, body)
	if err != nil {
		u.Fatal(err)
	}
	if u.name != "" {
		request.SetBasicAuth(u.name, u.token)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		u.Fatalf("%s %.200s: %v\n%s", method, route, err, u.server.Stderr())
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		u.Fatal(err)
	}
	return answer{u.T, response.StatusCode, response.Header, string(text)}
}

func (u user) get(route string, headers ...string) answer {
	u.Helper()
	return u.ask(http.MethodGet, route, nil, headers...)
}

func (a answer) expect(status int, phrases ...string) answer {
	a.Helper()
	if a.status != status {
		a.Fatalf("status %d, want %d: %.2000s", a.status, status, a.body)
	}
	for _, phrase := range phrases {
		if !strings.Contains(a.body, phrase) {
			a.Fatalf("no %q in: %.2000s", phrase, a.body)
		}
	}
	return a
}

type job struct{ ID, State, Message string }

func decode[T any](a answer) (value T) {
	a.Helper()
	if err := json.Unmarshal([]byte(a.body), &value); err != nil {
		a.Fatalf("%v: %s", err, a.body)
	}
	return value
}

// form takes further parts as names and values in turn. A name that starts with @ is an upload's.
func form(kind, text string, parts ...string) (body *bytes.Buffer, contentType string) {
	body = new(bytes.Buffer)
	out := multipart.NewWriter(body)
	parts = append([]string{"kind", kind, "job", text}, parts...)
	for i := 0; i < len(parts); i += 2 {
		if name, isFile := strings.CutPrefix(parts[i], "@"); isFile {
			part, _ := out.CreateFormFile("file", name)
			_, _ = io.WriteString(part, parts[i+1])
		} else {
			_ = out.WriteField(name, parts[i+1])
		}
	}
	out.Close()
	return body, out.FormDataContentType()
}

func (u user) post(kind, text string, parts ...string) answer {
	u.Helper()
	body, contentType := form(kind, text, parts...)
	return u.ask(http.MethodPost, "/api/jobs", body, "Content-Type", contentType)
}

// checked repeats a request that took so long that the portal may have given up its check, which it leaves to the run on a busy machine.
func (u user) checked(request func() answer) (a answer) {
	u.Helper()
	testkit.Await(u, "a check ends in time", func() bool {
		before, began := u.get("/api/jobs").body, time.Now()
		if a = request(); a.status == http.StatusBadRequest || time.Since(began) < portaljob.CheckTime {
			return true
		}
		for _, j := range decode[[]job](u.get("/api/jobs")) {
			for !strings.Contains(before, j.ID) && u.get("/api/jobs/"+j.ID).status == http.StatusOK {
				u.ask(http.MethodDelete, "/api/jobs/"+j.ID, nil)
			}
		}
		return false
	})
	return a
}

func (u user) submit(kind, text string, parts ...string) string {
	u.Helper()
	return decode[job](u.post(kind, text, parts...).expect(http.StatusCreated)).ID
}

func (u user) state(id string) string { return decode[job](u.get("/api/jobs/" + id)).State }

func (u user) stdout(id string) string { return u.get("/api/jobs/" + id + "/stdout").body }

func (u user) awaitOutput(id, text string) {
	u.Helper()
	testkit.Await(u, "the job prints "+text, func() bool {
		j := decode[job](u.get("/api/jobs/" + id))
		printed := strings.Contains(u.stdout(id), text)
		if !printed && j.State != "queued" && j.State != "running" {
			u.Fatalf("%+v", j)
		}
		return printed
	})
}

// finish waits for a job, and expects a state and a message.
func (u user) finish(id, state, message string) string {
	u.Helper()
	var j job
	testkit.Await(u, "the job ends", func() bool {
		j = decode[job](u.get("/api/jobs/" + id + "?wait=5").expect(http.StatusOK))
		return j.State != "queued" && j.State != "running"
	})
	if j.State != state || !strings.Contains(j.Message, message) {
		u.Fatalf("%+v, want %s and %q\n%s%s", j, state, message, u.stdout(id), u.get("/api/jobs/"+id+"/stderr").body)
	}
	return id
}

func (u user) run(kind, text string, parts ...string) string {
	u.Helper()
	return u.finish(u.submit(kind, text, parts...), "done", "")
}

// download unpacks all of a job's results, and returns their folder.
func (u user) download(id string) string {
	u.Helper()
	archive := u.get("/api/jobs/" + id + "/results.tar").expect(http.StatusOK).body
	u.sh(`tar xf "$1"`, u.write(id+".tar", archive))
	return filepath.Join(u.top, id)
}

// A mailbox is an SMTP server on loopback.
type mailbox struct {
	address string
	mu      sync.Mutex
	letters []string
}

func newMailbox(t *testing.T) *mailbox {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	m := &mailbox{address: listener.Addr().String()}
	go func() {
		for {
			connection, err := listener.Accept()
			if err != nil {
				return
			}
			go m.converse(textproto.NewConn(connection))
		}
	}()
	return m
}

func (m *mailbox) converse(c *textproto.Conn) {
	defer c.Close()
	var envelope string
	for reply := "220 ready"; c.PrintfLine("%s", reply) == nil; {
		line, err := c.ReadLine()
		switch reply = "250 ok"; {
		case err != nil:
			return
		case strings.HasPrefix(line, "RCPT TO:<full@"):
			reply = "452 the mailbox is full"
		case line == "QUIT":
			reply = "221 bye"
		case line == "DATA":
			_ = c.PrintfLine("354 go on")
			letter, err := c.ReadDotBytes()
			if err != nil {
				return
			}
			m.mu.Lock()
			m.letters = append(m.letters, fmt.Sprint(envelope, strings.ReplaceAll(string(letter), "=\n", "")))
			m.mu.Unlock()
		default:
			envelope += line + "\n"
		}
	}
}

// about returns the letters that name a job, once there is one.
func (m *mailbox) about(t *testing.T, id string) (found []string) {
	t.Helper()
	testkit.Await(t, "the mail has come", func() bool {
		m.mu.Lock()
		defer m.mu.Unlock()
		for _, letter := range m.letters {
			if strings.Contains(letter, "/jobs/"+id) {
				found = append(found, letter)
			}
		}
		return found != nil
	})
	return found
}
