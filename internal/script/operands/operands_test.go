package operands

import (
	"strings"
	"testing"
)

// Each case is "COMMAND => READS > WRITES", with ? for a command that is not understood.
var cases = []string{
	"ncks -a in out => in > out",
	"ncwa -a lat in out => in > out",
	"ncap2 -v in out -s x=1 => in > out",
	"ncra -v x in out => in > out",
	"ncwa -n in out => in > out",
	"ncatted -t -a a,,d,, in => in > in",
	"ncks -t 2 -m in => in > ",
	"ncks -b dump in out => in > dump out",
	"ncwa -b -m mask -M 1 in out => in > out",
	"ncks --map=m in --out=o => m in > o",
	"ncrcat -Oho out -p dir a b => dir/a dir/b > out",
	"ncra -n 3,2,1 85.nc o => 85.nc 86.nc 87.nc > o",
	"ncra -n 3,2,1,12 x8512.nc o => x8512.nc x8501.nc x8502.nc > o",
	"ncra -n 3,6,1,12,1,yyyymm 198512.nc o => 198512.nc 198601.nc 198602.nc > o",
	"ncrcat out => listed > out",
	"ncks --rgr grid=g in out => ?",
	"ncbo a b => ?",
	"cdo timmean in out => in > out",
	"cdo -s -f nc4 -z zip_6 -b F32 -sub -selname,tas a -ymonmean -selyear,1980/1989 b out => a b > out",
	"cdo -O --percentile nist -merge [ -apply,-fldmean [ a b ] c ] out => a b c > out",
	"cdo trend in a b => in > a b",
	"cdo -s ntime -mergetime a b => a b > ",
	"cdo -const,1,r4x2 out =>  > out",
	"cdo splitmon in base => ?",
	"cdo -fldmean -tee,copy in out => ?",
	"cdo -g grid timmean in out => ?",
	"cdo mergetime a*.nc out => ?",
	"cdo remapbil,~/grid in out => ?",
	"cdo remapbil,/grids/t63* in out => ?",
	"cdo -expr,a=b*2 -setattribute,*@a=b -select,name=t* in out => in > out",
	"cdo -V => ?",
	"grep -e x a b => a b > ",
	"sed -n s/a/b/p f => f > ",
	"sed -i s/a/b/ f => ?",
	"sed s/a/b/wfile => ?",
	"awk $1>2 f => f > ",
	`awk {print>"f"} => ?`,
	"sort -o f g => ?",
	"uniq a b => ?",
	"date => ?",
}

func listed() (string, bool) { return "listed\n", true }

func TestOf(t *testing.T) {
	for _, c := range cases {
		line, want, _ := strings.Cut(c, " => ")
		use, got := Of(strings.Fields(line), listed), "?"
		if use.Kind != Unknown {
			got = strings.Join(use.Reads, " ") + " > " + strings.Join(use.Writes, " ")
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}
