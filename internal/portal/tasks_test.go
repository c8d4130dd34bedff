package portal_test

import (
	"net/http"
	"testing"
)

// The table of tasks and the last task's output are both over a MiB.
func TestTheEndOfALongJobIsShown(t *testing.T) {
	t.Parallel()
	u := newSite(t).start().user("ana")
	id := u.run("script", "true")
	folder := u.work + "/jobs/" + id + "/work"
	u.sh(`rm -r "$1"/.terasweep; mkdir in; pad=$(printf %0200d 0); deep=in/$pad/$pad/$pad/$pad/$pad/$pad/$pad/$pad/$pad/$pad/$pad/$pad/$pad/$pad
		mkdir -p $deep; (cd $deep; touch $(seq 400)); touch last
		terasweep sweep --retries 0 --run 'test {} != last || { seq 300000; exit 1; }' $deep last -o "$1" || true`, folder)
	u.get("/jobs/"+id).expect(http.StatusOK, `task?name=last"`, "200 of the 401 tasks")
	u.get("/jobs/"+id+"/task?name=last").expect(http.StatusOK, "This is the last 1.0 MiB of 1.9 MiB", "\n300000\n")
}
