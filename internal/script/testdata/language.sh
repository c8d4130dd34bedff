# Each paragraph is a script whose output and status must be bash's.

a="x  y"; echo $a "$a" '$a' \$a "${a}z" ${#a} "${a:1:2}" "${a: -1}"; printf '[%s]' $a "$a" "" $none; echo

f=/a/b/tas.1979.nc; echo ${f##*/} ${f%/*} ${f%%.*} ${f#*.} ${f/a/X} ${f//a/X} ${f/#\/a/Y} ${f/%nc/h5} ${f^^} "${f//[0-9]/}"

e=; echo ${u:-d} ${e:-d} ${e-d}. ${u:+p}. ${f:=set} $f; n=f; echo ${!n}; (: ${u:?gone}) 2>/dev/null; echo $?

echo {1979..1982} {01..03} {a,b}{1,2} {10..0..5} {a..c} x{,y} {1} "{a,b}"; y=3; echo {1..$y}

echo $((7/2)) $((-7%3)) $((2**10)) $((10#08+1)) $((010)) $((0x1f)) $((1<2?5:6)); i=1; ((i+=2, i++)); let "j=i*2" k=1; echo $i $j $k $[i+1]

m=08; echo $((m+1))
echo after $?

a=(x "y z" w); a+=(q); a[7]=s; echo ${#a[@]} ${!a[@]} "${a[-1]}" "${a[@]:1:2}" ${#a[1]}; printf '[%s]' "${a[@]}" "${a[*]}" ${a[@]} "${a[@]/y/Y}"; unset 'a[0]'; echo "${a[@]}"

declare -A m=([one]=1 [two]=2 [three]=3); m["f g"]=4; for k in "${!m[@]}"; do echo "$k=${m[$k]}"; done; [[ -v m[one] ]] && echo has

set -- a "b c" d; echo $# "$2"; for x; do echo $x; done; shift; printf '[%s]' "$@" "$*" "${@:2}" "${@: -1}"; IFS=,; echo "$*"

printf '%02d %5.2f %-4s| %x %e %b %c %%\n' 7 3.14159 ab 255 1234.5 'a\tb' xyz; printf '%s-%s\n' 1 2 3; printf -v v %03d 5; echo $v; printf '%d\n' "'A"; printf '%g %q\n' 0.00001 'a b'

echo -n a; echo -e 'b\tc\n'; echo -E 'd\te' -n; echo $'x\ty'; echo -- -n

IFS=: read a b c <<<"1:2:3:4"; echo $a $b $c; read -a w <<<" p  q "; echo ${#w[@]}; printf 'l1\nl2' | while read l; do echo $l; done; mapfile -t r < <(seq 3); echo ${r[@]}

n=0; seq 3 | while read x; do n=$x; done; echo $n; while read x; do n=$x; done < <(seq 3); echo $n

for i in 1 2 3; do for j in 1 2 3; do [ $j = 2 ] && continue 2; [ $i = 3 ] && break 2; echo $i$j; done; done; i=0; until ((i++ > 1)); do echo $i; done

for x in a.nc b.txt C ''; do case $x in *.nc | *.h5) echo data ;; [A-Z]) echo upper ;& *.txt) echo text ;; *) echo other ;; esac; done

f() { local x=$1; g; return 3; }; g() { echo $x $FUNCNAME; x=in; }; x=out; f arg; echo $? $x; function h { echo "$@"; }; V=1 h a b; echo "[$V]"

set -e; false || echo or; ! true; if false; then :; fi; f() { false; echo in; }; f && echo ok; x=$(false; echo sub); echo $x; false && true; (false); echo no

set -o pipefail; false | true; echo $? ${PIPESTATUS[@]}; set +o pipefail; false | true; echo $?; yes | head -1

set -u; echo ${a:-ok} "${b[@]}"; echo $missing; echo no

trap 'echo bye $?' EXIT; trap 'echo err' ERR; false; (exit 2); exit 5

[ 1 -lt 2 -a a != b ]; echo $?; [ -z "" -o x ]; echo $?; [ a -lt 1 ] 2>/dev/null; echo $?; [[ ab == a* && ! b < a ]]; echo $?; [[ tas_1979 =~ _([0-9]{4})$ ]] && echo ${BASH_REMATCH[1]}

: >b.nc; : >a.nc; : >.h.nc; mkdir -p d/e; : >d/e/f.nc; echo *.nc ?.n[a-c] */ d/*/*.nc none* "*".nc [!a].nc; shopt -s nullglob; echo none* end

x=1; cat <<END
$x \$x $(echo y) `echo z` "q" \\
END
cat <<'END' | tr a-z A-Z
$x lit
END

{ echo out; echo err >&2; } >o 2>e; cat o e; echo more >>o; { echo both; echo two >&2; } &>b; cat b; exec 4<o; read -u 4 l; read m <&4; echo $l $m; echo $(<o); echo x >no/such; echo $?

exec >log 2>&1; echo a; sh -c 'echo b >&2'; echo c; mv log moved; echo d; sh -c 'echo e'

x=$(echo a; sh -c 'echo b'; echo c); echo "$x" $(echo $(echo nested)) "$(printf 'x\n\n')"; y=$(exit 3); echo $?

export A=1; B=2; C=3 sh -c 'echo $A.$B.$C'; unset A; sh -c 'echo "[$A]"'; readonly R=1; declare -i n=2+3; n+=1; echo $n; s=a; s+=b; echo $s

echo 'v=$1; return 2' >lib.sh; . ./lib.sh z; echo $? $v; y=1979; eval "f_$y=x; echo \$f_$y"; c="echo hi"; $c

set -- -a -b val rest; while getopts ab:c o; do echo $o $OPTARG; done; shift $((OPTIND - 1)); echo $@

nosuchprogram 2>/dev/null; echo $?; command -v cd; type -t ls; printf 'echo plain $1\n' >p; chmod +x p; ./p q; ./precious.txt 2>/dev/null; echo $?

mkdir -p a/b; ln -s a/b l; cd l; basename $PWD; basename $(pwd -P); echo x >../up; cd ..; ls a; cd nowhere 2>/dev/null || echo stay; rm l; ls -d */

umask 077; echo x >f; mkdir d; cp f g; ulimit -s 4096; sh -c 'ulimit -s'

echo a >f; ln f g; echo b >>f; cat g; echo c >f; cat g; echo x >/dev/null; cp precious.txt g; cat f

seq -w 8 10; seq -f %03g 2; expr 3 \* 4; echo "scale=2; 1/3" | awk '{ print $2 }'; date -u -d 2000-03-01 +%j; printf '1\n2\n3\n' | { read a; cat; }

(echo bg >f; exit 3) & p=$!; wait $p; echo $?; cat f; echo $LINENO ~/x | wc -w

mv precious.txt a; echo new >precious.txt; mv a b; cat b precious.txt; mkdir a; mv b a; rm precious.txt; mkdir precious.txt; rmdir a 2>/dev/null; echo $?; ls a
