package secret

import (
	"slices"
	"testing"
)

func TestHide(t *testing.T) {
	for text, want := range map[string]string{
		"https://ana:pw@host/a.root: not found":                          "https://REDACTED@host/a.root: not found",
		"root://door//a.root?authz=x1: denied":                           "root://door//a.root?authz=REDACTED: denied",
		"https://b/k?X-Amz-Signature=ab12&X-Amz-Expires=60":              "https://b/k?X-Amz-Signature=REDACTED&X-Amz-Expires=60",
		"https://b/k?sv=2020&sig=a%2Bb, or":                              "https://b/k?sv=2020&sig=REDACTED, or",
		"https://b/k?h=0123456789abcdef":                                 "https://b/k?h=REDACTED",
		"https://b/k?0123456789abcdef":                                   "https://b/k?REDACTED",
		"curl -H 'Authorization: Bearer abcdefgh.ijk' {}":                "curl -H 'Authorization: Bearer REDACTED' {}",
		"curl -sS -u ana:pw {} > {out}":                                  "curl -sS -u ana:REDACTED {} > {out}",
		"wget --password pw --user ana":                                  "wget --password REDACTED --user ana",
		"API_KEY='a b' ./get":                                            "API_KEY=REDACTED ./get",
		":sftp,host=h,pass=obscured:/data":                               ":sftp,host=h,pass=REDACTED",
		"https://host/opendap/a.nc?tas[0:1:11][0:1:63],lat":              "",
		"rsync://ana@host/data?id=7":                                     "",
		`curl -H "Authorization: Bearer $TOKEN" --password=$PW --pass 2`: "",
		"row 3, column 5: line 2: sort -u a:b":                           "",
	} {
		if want == "" {
			want = text
		}
		if got := Hide(text); got != want || Hide(got) != got {
			t.Errorf("Hide(%q) = %q, want %q", text, got, want)
		}
	}
	got := HideAll([]string{"get", "--api-key", "k", "--user", "ana"})
	if want := []string{"get", "--api-key", "REDACTED", "--user", "ana"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
