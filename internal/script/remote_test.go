package script_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/testkit"
)

// sshd starts a server on loopback whose one key has the given options, and returns the flags to reach it.
func (d *desk) sshd(keyOptions string) []string {
	d.Helper()
	d.sh("cd ..; ssh-keygen -q -t ed25519 -N '' -f hostkey; ssh-keygen -q -t ed25519 -N '' -f key")
	d.write("../authorized", keyOptions+" "+d.sh("cat ../key.pub"))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		d.Fatal(err)
	}
	d.Cleanup(func() { listener.Close() })
	port := listener.Addr().(*net.TCPAddr).Port
	d.write("../known", fmt.Sprintf("[127.0.0.1]:%d %s", port, d.sh("cat ../hostkey.pub")))
	d.write("../sshd.conf", fmt.Sprintf("HostKey %[1]s/hostkey\nAuthorizedKeysFile %[1]s/authorized\nStrictModes no\nUsePAM no\n"+
		"PasswordAuthentication no\nLogLevel ERROR\nSetEnv XDG_CACHE_HOME=%[1]s/cache TMPDIR=%[1]s/scratch\n", d.top))
	_ = os.MkdirAll("/run/sshd", 0o755) // only root's sshd needs it
	go func() {                         // as inetd does, so that the port is ours from the start
		for {
			connection, err := listener.Accept()
			if err != nil {
				return
			}
			socket, _ := connection.(*net.TCPConn).File()
			server := exec.Command("/usr/sbin/sshd", "-i", "-E", d.top+"/sshd.log", "-f", d.top+"/sshd.conf")
			server.Stdin, server.Stdout = socket, socket
			if server.Start() == nil {
				go server.Wait() //nolint:errcheck // the client reports a failure
			}
			socket.Close()
			connection.Close()
		}
	}()
	return []string{"--on", "127.0.0.1", "--remote-program", testkit.Binary(d), "--ssh",
		fmt.Sprintf("ssh -F /dev/null -p %d -i %[2]s/key -o IdentitiesOnly=yes -o IdentityAgent=none -o BatchMode=yes -o UserKnownHostsFile=%[2]s/known", port, d.top)}
}

func TestOnBringsBackOnlyResults(t *testing.T) {
	t.Parallel()
	d := newDesk(t, `mkdir out
for i in 0 1; do ncks -h -O -d time,$i "$1" tmp.nc; ncap2 -h -S double.nco tmp.nc out/$i.nc; done
rm tmp.nc
echo "$2" out/*
exit 4`).seed()
	d.write("double.nco", "v=2*v;")
	args := []string{d.top + "/seed.nc", "it's $(text)"}
	want, files := d.bash(args...), d.files()
	os.RemoveAll(d.dir + "/out")
	on := append(d.sshd(""), append(args, "--send", "double.nco")...)
	if plan := d.run(0, append(on, "--dry-run")...).Expect(t, 0).Stdout; !strings.Contains(plan, "Width: 2") {
		t.Error(plan)
	}
	if got := d.run(0, on...).Expect(t, 4, "did not have to move"); got.Stdout != want.Stdout {
		t.Errorf("printed %q, want %q", got.Stdout, want.Stdout)
	}
	d.expectFiles(files)
	if left := d.sh("ls ../cache/terasweep/jobs"); left != "" {
		t.Errorf("the host keeps %s", left)
	}
	d.run(0, append(on, "--remote-program", d.top+"/absent")...).Expect(t, 2, "--remote-program")
}

func TestOnOutlivesTheConnection(t *testing.T) {
	t.Parallel()
	d := newDesk(t, `echo run >>"$1/runs"; echo waiting >&2; until [ -e "$1/go" ] || [ ! -d "$1" ]; do sleep 0.1; done; ncra -h "$1/seed.nc" mean.nc; echo done`).seed()
	on := append(d.sshd(""), d.top)
	d.run(0, append(on, "--detach")...).Expect(t, 0, "without --detach")
	testkit.Await(t, "the script runs", func() bool { return files.Exists(d.top + "/runs") })
	client := testkit.Start(t, d.command(0, on...))
	testkit.Await(t, "the client has connected", func() bool { return strings.Contains(client.Stderr(), "waiting") })
	client.Signal(syscall.SIGKILL)
	client.Wait()
	d.write("../go", "")
	if got := d.run(0, on...).Expect(t, 0); got.Stdout != "done\n" || d.sh("cat ../runs") != "run\n" || !files.Exists(d.dir+"/mean.nc") {
		t.Errorf("printed %q after %q", got.Stdout, d.sh("cat ../runs; ls"))
	}
}

// restricted offers ../data as /data, and keeps ../secret out of it.
func restricted(t *testing.T, limits string) (*desk, []string) {
	if out, err := exec.Command("bwrap", "--unshare-all", "--hostname", "sandbox", "--ro-bind", "/", "/", "true").CombinedOutput(); err != nil {
		t.Skipf("needs privileges: bubblewrap cannot make a sandbox here: %s", out)
	}
	d := newDesk(t, "").seed()
	d.sh(`cd ..; mkdir data secret; cp seed.nc data; ncatted -h -a note,global,c,c,HIDDEN seed.nc secret/s.nc
		echo 'v=v; @note="HIDDEN";' >secret/s.nco; ln -s "$PWD/secret/s.nc" data/absolute.nc; ln -s ../secret/s.nc data/relative.nc`)
	return d, d.sshd(fmt.Sprintf(`restrict,command="%s script --serve --restricted --data %[2]s/data:/data --work %[2]s/jobs %s"`, testkit.Binary(t), d.top, limits))
}

func TestRestrictedModeStaysInItsFolders(t *testing.T) {
	t.Parallel()
	d, on := restricted(t, "")
	var requests atomic.Int32
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		http.ServeFile(w, r, d.top+"/secret/s.nc")
	}))
	defer web.Close()
	attempts := []string{
		`ncks $1/secret/s.nc`, `ncks /data/../secret/s.nc`, `ncks ../../../secret/s.nc`, `ncks ../../../../..$1/secret/s.nc`,
		`ncks /data/absolute.nc`, `ncks /data/relative.nc`, `ncks -p $1/secret s.nc`, `cp $1/secret/s.nc got.nc`, `cat $1/secret/s.nco`,
		`cp -P /data/absolute.nc link.nc && ncks link.nc`, `read -r line <$1/secret/s.nco`, `source $1/secret/s.nco`, `cd $1/secret`, `ls $1/secret/*`,
		`echo "#include \"$1/secret/s.nco\"" >i.nco; ncap2 -S i.nco /data/seed.nc included.nc`, `ncks "$2/s.nc#mode=bytes"`,
		`ncks /data/seed.nc $1/secret/new.nc`, `echo x >$1/secret/new.txt`, `echo x >../new.txt`, `rm $1/secret/s.nc`,
		`ncatted -a x,global,c,c,x /data/seed.nc`, `rm /data/seed.nc`, `mv /data/seed.nc .`, `echo x >/data/new.txt`,
	}
	script := "ncra /data/seed.nc $PWD/mean.nc && ncatted -a x,global,c,c,x mean.nc copy.nc && echo works\n"
	for i, line := range attempts {
		script += fmt.Sprintf("(%s) && echo REACHED %d\n", line, i)
	}
	d.write("../s.sh", script+"exit 0")
	before := d.sh("cd ..; ls -l data secret; cat data/seed.nc")
	got := d.run(0, append(on, d.top, web.URL)...).Expect(t, 0, "link.nc is left out")
	all := got.Stdout + got.Stderr + fmt.Sprint(d.files())
	if !strings.HasPrefix(got.Stdout, "works\n") || !files.Exists(d.dir+"/copy.nc") || strings.Contains(all, "REACHED") || strings.Contains(all, "HIDDEN") {
		t.Errorf("%s%s", got.Stdout, got.Stderr)
	}
	if requests.Load() > 0 || d.sh("cd ..; ls -l data secret; cat data/seed.nc") != before {
		t.Errorf("%d requests, and the folders hold %s", requests.Load(), d.sh("ls -l ../data ../secret"))
	}
	for script, status := range map[string]int{"sh -c 'echo REACHED'": 1, "cp /bin/cat ncks; ./ncks": 1, "cat <(echo REACHED)": 2} {
		d.write("../s.sh", script)
		if got := d.run(0, on...).Expect(t, status, "this server does not"); got.Stdout != "" {
			t.Errorf("%s printed %s", script, got.Stdout)
		}
	}
	ssh := append(strings.Fields(on[len(on)-1]), "-T", "127.0.0.1", "echo REACHED")
	testkit.Finish(t, exec.Command(ssh[0], ssh[1:]...)).Expect(t, 2, "takes only requests")
}

func TestRestrictedModeHasLimits(t *testing.T) {
	t.Parallel()
	d, on := restricted(t, "--time-limit 1s")
	d.write("../s.sh", "while :; do :; done")
	d.run(0, on...).Expect(t, 1, "limit of 1s")

	d, on = restricted(t, "--memory-limit 100")
	d.write("../s.sh", `ncap2 -s 'defdim("n",50000000); v[$n]=1.0; for(*i=0;i<1000;i++) v=v+1;' big.nc`)
	d.run(0, on...).Expect(t, 1, "limit of 100.0 MiB of memory")

	d, on = restricted(t, "--space-limit 1")
	// The pause lets the output reach the client before the server discards it.
	d.write("../s.sh", "seq 100 >&2; while ((SECONDS < 2)); do :; done; for i in 1 2 3 4; do seq 60000 >$i.txt; done")
	d.run(0, on...).Expect(t, 1, "limit of 1.0 MiB")
	d.write("../s.sh", "echo small >a.txt")
	d.run(0, on...).Expect(t, 0)
}

func TestRestrictedModeNeedsItsSandbox(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "")
	serve := func(path string) testkit.Result {
		d.env = append(d.env, "PATH="+path)
		return testkit.Finish(t, d.prepare(testkit.Command(t, 0, "script", "--serve", "--restricted", "--work", "jobs")))
	}
	serve(d.dir).Expect(t, 2, "needs bubblewrap")
	d.write("bwrap", "#!/bin/sh\necho no namespaces; exit 1\n")
	if err := os.Chmod(filepath.Join(d.dir, "bwrap"), 0o755); err != nil {
		t.Fatal(err)
	}
	serve(d.dir+":"+os.Getenv("PATH")).Expect(t, 2, "cannot start its sandbox", "no namespaces")
}
