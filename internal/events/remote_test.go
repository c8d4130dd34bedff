package events_test

import (
	"encoding/binary"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/terasweep/terasweep/internal/testkit"
)

func listen(t *testing.T) *net.TCPListener {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	return listener
}

type counter struct{ atomic.Int64 }

func (c *counter) Write(p []byte) (int, error) {
	c.Add(int64(len(p)))
	return len(p), nil
}

// metered returns an address that leads to server, and counts the bytes that pass either way.
func metered(t *testing.T, server string) (string, *counter) {
	listener, moved := listen(t), new(counter)
	pass := func(to, from net.Conn) {
		_, _ = io.Copy(to, io.TeeReader(from, moved))
		to.Close()
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			upstream, err := net.Dial("tcp", server)
			if err != nil {
				client.Close()
				continue
			}
			go pass(client, upstream)
			go pass(upstream, client)
		}
	}()
	return listener.Addr().String(), moved
}

// xrootd serves copies of files, and returns its address and their folder. It is handed a socket as
// by systemd, since it has no option to listen on loopback alone.
func xrootd(t *testing.T, settings string, files ...string) (address, dir string) {
	if _, err := exec.LookPath("xrootd"); err != nil {
		t.Skip("no xrootd server; run scripts/setup.sh test")
	}
	dir, err := os.MkdirTemp("", "xrootd") //nolint:usetesting // the server cannot enter a test's own folder, once it is nobody
	if err != nil || os.Chmod(dir, 0o777) != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	for _, file := range files {
		write(t, filepath.Join(dir, filepath.Base(file)), read(t, file))
	}
	listener := listen(t)
	socket, err := listener.File()
	if err != nil {
		t.Fatal(err)
	}
	defer socket.Close()
	config := write(t, filepath.Join(dir, "config"), fmt.Sprintf("all.export %s r/o\nall.adminpath %[1]s\nall.pidpath %[1]s\n%[2]s\n", dir, settings))
	cmd := exec.Command("sh", "-c", `LISTEN_FDS=1 LISTEN_PID=$$ exec xrootd -I v4 -c "$0" -p "$1"`, config, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	cmd.Dir, cmd.ExtraFiles = dir, []*os.File{socket}
	if os.Getuid() == 0 { // it refuses to run as root
		const nobody = 65534
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	server := testkit.Start(t, cmd)
	t.Cleanup(func() { server.Signal(syscall.SIGKILL); server.Wait() })
	testkit.Await(t, "xrootd has started", func() bool { return server.Ended() || strings.Contains(server.Stderr(), "initialization completed") })
	if server.Ended() {
		t.Fatal(server.Stderr())
	}
	return listener.Addr().String(), dir
}

func TestServersMoveLittleMoreThanTheBaskets(t *testing.T) {
	t.Parallel()
	files := synth(t, "--events=40000", "--cluster=4000", "--data-only")
	file := filepath.Join(files, "data_1.root")
	a := analysis(t, "hist m(100, 0, 200) = mass(combinations(Muon, 2) where charge == 0)\nhist met(100, 0, 200) = MET_pt")
	local := succeed(t, 0, a, file, "--split-size=0.2")
	needed, err := strconv.ParseFloat(strings.TrimSpace(testkit.Python(t, `
import sys, uproot
tree = uproot.open(sys.argv[1])["Events"]
print(sum(tree[name].compressed_bytes for name in "MET_pt nMuon Muon_pt Muon_eta Muon_phi Muon_mass Muon_charge".split()))`, file)), 64)
	if err != nil {
		t.Fatal(err)
	}
	check := func(t *testing.T, scheme, server, folder string) {
		address, moved := metered(t, server)
		url := scheme + "://" + address + "/" + folder
		dir := succeed(t, 0, a, url+"data_1.root", "--split-size=0.2")
		testkit.SameFiles(t, local, dir, "histograms.root")
		ratio := float64(moved.Load()) / needed
		if t.Logf("%d bytes moved, %.3f times the baskets", moved.Load(), ratio); ratio < 1 || ratio > 1.2 {
			t.Error("want 1 to 1.2")
		}
		_, result := analyse(t, 0, a, url+"gone.root")
		result.Expect(t, 2, "gone.root: cannot be read")
	}
	t.Run("http", func(t *testing.T) {
		server := httptest.NewServer(http.FileServer(http.Dir(files)))
		defer server.Close()
		check(t, "http", server.Listener.Addr().String(), "")
	})
	t.Run("xrootd", func(t *testing.T) {
		server, dir := xrootd(t, "", file)
		check(t, "root", server, dir+"/")
		target, moved := metered(t, server)
		redirector, _ := xrootd(t, fmt.Sprintf("all.export %s r/o\nxrootd.redirect %s %[1]s", dir, target))
		testkit.SameFiles(t, local, succeed(t, 0, a, "root://"+redirector+"/"+dir+"/data_1.root", "--split-size=0.2"), "histograms.root")
		if float64(moved.Load()) < needed {
			t.Error("the baskets did not come from the server that was redirected to")
		}
	})
}

func TestHTTPServersThatMisbehave(t *testing.T) {
	t.Parallel()
	var file atomic.Value
	var requests atomic.Int64
	file.Store(numbered(t, "a.root", 0, 5))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/whole.root" {
			r.Header.Del("Range")
		} else if requests.Add(1) == 3 {
			http.Error(w, "busy", http.StatusServiceUnavailable)
			return
		}
		http.ServeFile(w, r, file.Load().(string))
	}))
	defer server.Close()
	a := analysis(t, skimAll)
	dir := succeed(t, 0, a, server.URL+"/a.root")
	equal(t, "the entries, though the server was busy once", histograms(t, dir)["x"].Entries, 5)
	file.Store(numbered(t, "a.root", 0, 70))
	testkit.Run(t, 0, "events", a, server.URL+"/a.root", "-o", dir).Expect(t, 0)
	equal(t, "the entries once the file has changed", histograms(t, dir)["x"].Entries, 70)
	_, result := analyse(t, 0, a, server.URL+"/whole.root")
	result.Expect(t, 2, "does not serve byte ranges")
}

func TestNodesReadTheirOwnDisks(t *testing.T) {
	const nodes = 3
	cluster := testkit.Nodes(t, nodes)
	files := synth(t, "--events=6000", "--cluster=100", "--data-only", fmt.Sprint("--files=", nodes))
	a := analysis(t, "hist m(100, 0, 500) = mass(combinations(Jet, 3))\ncut MET_pt > 50\nskim \"s.root\": event, Jet_*\nemit event")
	want := succeed(t, 0, a, files, everyCluster)
	for node := range nodes {
		name := fmt.Sprintf("data_%d.root", node+1)
		if err := os.Rename(filepath.Join(files, name), filepath.Join(cluster.Disk(node), name)); err != nil {
			t.Fatal(err)
		}
	}
	// A node that runs ahead takes over the splits of others, so each waits until all have begun as many as it has.
	inStep := fmt.Sprintf(`echo >>%q; echo >>%q; own=$(wc -l <%[1]q)
		until all=$(wc -l <%[2]q); [ "$all" -ge $((own * %d)) ] || [ "$all" -ge %d ]; do sleep 0.02; done; cat`,
		filepath.Join(cluster.Local, "begun"), temp(t, "begun"), nodes, phase(t, want, "events").Total)
	cluster.Run(1, "events", a, filepath.Join(cluster.Local, "data*.root"), everyCluster, "--threads=1", "--mapper", inStep,
		"-o", filepath.Join(cluster.Local, "out"), "--scratch", cluster.Local).Expect(t, 0)
	dir := filepath.Join(cluster.Disk(0), "out")
	testkit.SameFiles(t, want, dir, "histograms.root", "s.root", "output.txt")
	reads := phase(t, dir, "events").Reads
	share := float64(reads.LocalBytes) / float64(reads.LocalBytes+reads.RemoteBytes)
	if t.Logf("%.1f%% of the bytes were read locally", 100*share); share < 0.9 {
		t.Error("want at least 90%")
	}
}

func TestSecretsStayWithTheNamedServer(t *testing.T) {
	t.Parallel()
	const token = "made-up-bearer"
	file := numbered(t, "a.root", 0, 5)
	var leaks atomic.Int64
	pool := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" || r.Referer() != "" {
			leaks.Add(1)
		}
		http.ServeFile(w, r, file)
	}))
	defer pool.Close()
	door := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+token || r.URL.Path != "/a.root" {
			http.Error(w, "no", http.StatusForbidden)
			return
		}
		http.Redirect(w, r, pool.URL+"/a.root", http.StatusFound)
	}))
	defer door.Close()
	certificate := write(t, temp(t, "door.pem"), string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: door.Certificate().Raw})))
	dir := temp(t, "out")
	cmd := testkit.Command(t, 0, "events", analysis(t, skimAll), door.URL+"/a.root?authz=made-up-1", door.URL+"/b.root?authz=made-up-2", "--skip-bad", "-o", dir)
	cmd.Env = append(cmd.Environ(), "BEARER_TOKEN="+token, "SSL_CERT_FILE="+certificate)
	result := testkit.Finish(t, cmd).Expect(t, 3)
	equal(t, "the entries and the leaks", []int{histograms(t, dir)["x"].Entries, int(leaks.Load())}, []int{5, 0})
	equal(t, "a secret in the messages", strings.Contains(result.Stderr, "made-up"), false)
	err := filepath.WalkDir(dir, func(path string, entry os.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.Contains(read(t, path), "made-up") {
			t.Errorf("%s has a secret", path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

// redirector sends a client to first, and to second once it says that it has tried a server.
func redirector(t *testing.T, first, second string) string {
	listener := listen(t)
	serve := func(client net.Conn) {
		defer client.Close()
		answer := func(status uint16, body []byte) {
			head := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint16([]byte{0, 0}, status), uint32(len(body)))
			_, _ = client.Write(append(head, body...))
		}
		receive := func(n uint32) []byte {
			data := make([]byte, n)
			_, _ = io.ReadFull(client, data)
			return data
		}
		request := func() string { return string(receive(binary.BigEndian.Uint32(receive(24)[20:]))) }
		receive(20) // the greeting
		answer(0, make([]byte, 8))
		request() // to log in
		answer(0, make([]byte, 16))
		server := netip.MustParseAddrPort(first)
		if strings.HasSuffix(request(), "?tried=127.0.0.1") {
			server = netip.MustParseAddrPort(second)
		}
		const redirect = 4004
		answer(redirect, append(binary.BigEndian.AppendUint32(nil, uint32(server.Port())), server.Addr().String()...))
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go serve(client)
		}
	}()
	return listener.Addr().String()
}

func TestXrootdAsksForAnotherServer(t *testing.T) {
	t.Parallel()
	lacking, _ := xrootd(t, "")
	having, dir := xrootd(t, "", numbered(t, "a.root", 0, 5))
	url := "root://" + redirector(t, lacking, having) + "/" + dir + "/a.root"
	equal(t, "the entries", histograms(t, succeed(t, 0, analysis(t, skimAll), url))["x"].Entries, 5)
	_, result := analyse(t, 0, analysis(t, skimAll), url+"?authz=made-up")
	result.Expect(t, 2, "would send the token unencrypted")
}
