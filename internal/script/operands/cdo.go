package operands

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// cdoOptions are those of CDO 2 that reach no further files. They come before the first operator.
var cdoOptions = grammar{
	short: "ab:cf:k:Lm:MOP:QrRswz:Z",
	long: longOptions(`a=absolute_taxis b=default_datatype c=check_data_range f=format k=chunktype L=lock_io m=set_missval M=has_missval
		O=overwrite P=num_threads Q=sortname r=relative_taxis R=regular s=silent w=disable_warnings z=compression_type Z=compress
		flag=no_history,history,no_warnings,reduce_dim,double,single,float,eccodes,cmor,pedantic,sortparam,shuffle,no_remap_weights,ignore_time_bounds,use_time_bounds
		value:=percentile,precision,timestat_date,netcdf_hdr_pad,hdr_pad,header_pad,chunksize,gridsearchradius,remap_weights,seed,worker`),
}

// A cdoFamily is operators that treat files alike.
type cdoFamily struct {
	names   *regexp.Regexp
	outputs int
	asks    bool // it replaces an output only under -O
	opens   bool // its parameters may name files that it reads
}

// cdoFamilies leaves out the operators whose outputs the data name (split*, distgrid, intyear), that read standard
// input or files named in other files (input*, import_*), or that write to a parameter (tee) or to fixed names (gradsdes).
var cdoFamilies = sync.OnceValue(func() []cdoFamily {
	const (
		statistic = `(min|max|range|sum|mean|avg|std1?|var1?|pctl|median|skew|kurt|count)`
		over      = `(tim|timsel|run|hour|day|mon|seas|year|yhour|dhour|yday|ydrun|ymon|yseas|fld|zon|mer|gridbox|vert|vars)`
	)
	names := func(list string) *regexp.Regexp {
		return regexp.MustCompile(`^(` + strings.Join(strings.Fields(list), "|") + `)$`)
	}
	return []cdoFamily{
		{outputs: 1, opens: true, names: names(`remap(bil|bic|nn|dis|con2?|[sy]con|laf|` + statistic + `)? gen(bil|bic|nn|dis|con2?|[sy]con|laf)
			setgrid(area|mask)? setzaxis setpartab[cnpv]? setcodetab setattribute enlarge const topo a?exprf (mask|sel)region reducegrid`)},
		{outputs: 1, asks: true, names: names(`merge mergetime collgrid ens` + statistic)},
		{outputs: 1, names: names(over + statistic + ` (day|mon|year|yhour|yday|ymon|yseas)?(add|sub|mul|div) (add|sub|mul|div|min|max)c (mul|div)(dp[my]|coslat)
			min max atan2 abs n?int pow sqrt? exp ln log10 a?(sin|cos|tan) reci not (eq|ne|le|lt|ge|gt)c? if(not)?thenc? ifthenelse a?expr
			copy cat select delete replace mergegrid duplicate (un)?pack del(code|name|var|param|29feb|gridcell)
			sel(code|name|var|param|stdname|level|levidx|grid|zaxis|ltype|timestep|time|hour|day|mon|month|year|seas|season|date|smon|lonlatbox|indexbox|gridcell|circle)
			set(code|param|name|unit|level|ltype|date|time|day|mon|year|tunits|taxis|tbounds|reftime|calendar|gridtype|halo|vals|vrange|rtoc2?|clonlatbox|cindexbox)
			set(missval|ctomiss|misstoc|rtomiss|misstonn|misstodis) ch(code|param|name|var|unit|level) shift(time|x|y) invert(lat|lon|lev) mask(lonlat|index)box
			(tim|fld)(cor|covar) (fld|vert)int timcumsum timsort (tim|year)(min|max)idx yearmon(mean|avg) consec(sum|ts) detrend regres (add|sub)trend deltat
			int(level|n?time) (ml|ap)2[ph]l grid(area|weights) fillmiss2? smooth9? sort(name|code|level|taxis) (band|low|high)pass (sp2gp|gp2sp|dv2uv|uv2dv)l? eca_\w+ etccdi_\w+`)},
		{outputs: 2, names: names(`trend eof(time|spatial|3d)?`)},
		{outputs: 0, names: names(`s?info[nv]? diff[nv]? n(par|var|level|year|mon|date|time|gridpoints|grids) griddes zaxisdes partab output(f|int|tab)?
			show(format|code|name|var|stdname|level|ltype|year|mon|date|time|timestamp|unit|attribute)`)},
	}
})

// cdoFileKeys are the KEY=VALUE parameters that name a file, as in select, intlevel and setattribute.
var cdoFileKeys = []string{"timestepmask", "zdescription", "file", "FILE"}

func cdoFamilyOf(name string) (cdoFamily, bool) {
	i := slices.IndexFunc(cdoFamilies(), func(f cdoFamily) bool { return f.names.MatchString(name) })
	if i < 0 {
		return cdoFamily{}, false
	}
	return cdoFamilies()[i], true
}

// firstOperator finds where the options end.
func firstOperator(args []string) int {
	for i := 1; i < len(args); i++ {
		name, _, _ := strings.Cut(strings.TrimPrefix(args[i], "-"), ",")
		if _, known := cdoFamilyOf(name); known || !strings.HasPrefix(args[i], "-") {
			return i
		}
		if _, _, whole := cdoOptions.parse([]string{"", args[i]}); !whole { // its value follows
			i++
		}
	}
	return len(args)
}

// ofCDO reads a chain of operators. The first says how many of the last words are outputs, and each other word that
// is no operator is an input, whichever operator takes it.
func ofCDO(args []string) Use {
	first := firstOperator(args)
	options, rest, ok := cdoOptions.parse(args[:first])
	if !ok || rest != nil || first == len(args) {
		return Use{}
	}
	name, _, _ := strings.Cut(strings.TrimPrefix(args[first], "-"), ",")
	head, known := cdoFamilyOf(name)
	end := len(args) - head.outputs
	if !known || end <= first {
		return Use{}
	}
	use := Use{Kind: CDO, Records: true, Edits: name == "cat", Overwrites: !head.asks}
	for _, o := range options {
		use.Overwrites = use.Overwrites || o.name == "O"
		if o.name == "f" && o.value == "nczarr" { // a folder
			return Use{}
		}
	}
	for i := first; i < len(args); i++ {
		word := args[i]
		isOperator := i == first || strings.HasPrefix(word, "-")
		switch {
		case isOperator && (i >= end || !use.addCDOOperator(word, i)):
			return Use{}
		case isOperator || i < end && (word == "[" || word == "]" || word == ":"):
		case strings.ContainsAny(word, "*?[ "): // CDO expands wildcards itself
			return Use{}
		case i < end:
			use.Reads, use.Places = append(use.Reads, word), append(use.Places, Place{Word: i})
		default:
			use.Writes, use.Places = append(use.Writes, word), append(use.Places, Place{Word: i})
		}
	}
	return use
}

// addCDOOperator reports whether an operator is known, and notes its parameters that may be files.
func (use *Use) addCDOOperator(word string, index int) bool {
	name, parameters, _ := strings.Cut(strings.TrimPrefix(word, "-"), ",")
	if name == "apply" { // its parameter is more operators
		for inner := range strings.FieldsSeq(parameters) {
			var nested Use
			if !nested.addCDOOperator(inner, index) || nested.MayRead != nil {
				return false
			}
		}
		return true
	}
	family, known := cdoFamilyOf(name)
	if !known || parameters == "" {
		return known
	}
	offset := len(word) - len(parameters)
	for parameter := range strings.SplitSeq(parameters, ",") {
		offset += len(parameter) + 1
		key, path, keyed := strings.Cut(parameter, "=")
		switch {
		case keyed && slices.Contains(cdoFileKeys, key):
		case !family.opens || name == "setattribute":
			continue
		case !keyed || strings.Contains(key, "/"): // as in /data/run=1/grid
			path = parameter
		}
		if strings.HasPrefix(path, "~") || strings.ContainsAny(path, "*?[") { // CDO expands these itself
			return false
		}
		at := Place{index, offset - 1 - len(path)}
		use.MayRead = append(use.MayRead, Mention{path, at})
		if file, _, numbered := strings.Cut(path, ":"); numbered { // one of a file's grids
			use.MayRead = append(use.MayRead, Mention{file, at})
		}
	}
	return true
}
