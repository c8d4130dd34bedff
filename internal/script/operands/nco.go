package operands

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// commonOptions are the long options that mean the same in every operator that has them.
// Those that reach further files in ways not modelled here (--rgr, --hpss, --lcl) are left out, and so
// are those that NCO's manual gives as flags while its tables make them take a value (--data, --prn, --upk).
const commonOptions = `3=3,classic 4=4,netcdf4 5=5,64bit_data 6=64bit_offset 7=7,netcdf4_classic
	A=apn,append C=no_crd,xcl_ass_var,no-coords c=crd,xtr_ass_var,coords D=dbg_lvl,dbg,debug d=dmn,dimension
	F=ftn,fortran G=gpe g=grp,group H=fl_lst_in,file_list h=hst,history,no_history L=dfl_lvl,deflate
	O=ovr,overwrite o=out,output,fl_out p=pth,path t=thr_nbr,threads,omp_num_threads v=variable
	X=auxiliary x=xcl,exclude y=op_typ,operation
	value:=bfr_sz,buffer_size,cmp,cnk_byt,chunk_byte,cnk_csh,chunk_cache,cnk_dmn,chunk_dimension,cnk_map,chunk_map
	value:=cnk_min,chunk_min,cnk_plc,chunk_policy,cnk_scl,chunk_scalar,fl_fmt,file_format,glb_att_add,gaa,hdr_pad,header_pad,ppc
	flag=no_tmp_fl,ram_all,diskless_all,uio,share_all,unn,union,msa,msa_usr_rdr,no_cll_msr,no_cll_mth,no_frm_trm
	flag=dbl,rth_dbl,rth_flt,hdf_upk,hdf_unpack,md5_dgs,md5_digest`

type operator struct {
	grammar
	inputs int // how many it needs before its output; 0 means any number
}

func newOperator(inputs int, short, long string) operator {
	return operator{grammar{short: short, long: longOptions(commonOptions, long)}, inputs}
}

// The letters are those that NCO 5.1 gives to getopt, less -l and -R, which keep downloads, and -r.
var (
	recordOperator = newOperator(0, "34567ACcD:d:FG:g:HhL:Nn:Oo:p:P:t:v:w:X:xy:",
		"n=nintap w=wgt_var,weight N=no_nrm_by_wgt A=rec_apn,record_append flag=flt,mro,prm_int,prm_ntg,prw,nsm_fl,nsm_grp value:=nsm_sfx,cb,clm_bnd")
	binaryOperator = newOperator(2, "34567ACcD:d:FG:g:HhL:Oo:p:t:v:X:xy:", "")

	operators = map[string]operator{
		"ncks": newOperator(1, "34567aABb:CcD:d:FG:g:HhL:MmOo:Pp:qQs:t:uVv:X:x",
			`a=abc,alphabetize b=fl_bnr,binary-file H=hieronymus M=Mtd,Metadata m=mtd,metadata Q=quiet q=quench
			s=sng_fmt,string u=units V=var_val file:=map,rgr_map value:=fix_rec_dmn,mk_rec_dmn,jsn_fmt,dt_fmt,date_format,rnr_thr
			flag=trd,traditional,cdl,xml,jsn,json,cal,cln,hdn,hidden,no_blank,no_abc,no_alphabetize,no_nm_prn,orphan,rph_dmn`),
		"ncap2": newOperator(1, "34567ACcD:FHhL:Oo:p:s:S:t:v", "s=spt,script S=fl_spt,script-file,nco_script"),
		"ncwa": newOperator(1, "34567Aa:B:bCcD:d:Fg:G:HhIL:M:m:nNOo:p:T:t:v:Ww:xy:",
			`a=avg,average B=msk_cnd,mask_condition b=rdd,retain-degenerate-dimensions I=wgt_msk_crd_var M=msk_val,mask-value,mask_value
			m=msk_nm,msk_var,mask-variable,mask_variable N=nmr,numerator T=mask_comparator,msk_cmp_typ,op_rlt w=wgt_var,weight flag=flt`),
		"ncpdq": newOperator(1, "34567Aa:CcD:d:Fg:G:HhL:M:Oo:P:p:t:v:UxZ",
			"a=arrange,permute,reorder,rdr M=pck_map,pack_map,map P=pck_plc,pack_policy U=unpack"),
		"ncatted":  newOperator(1, "a:D:HhOo:p:t", "a=attribute t=typ_mch,type_match"),
		"ncrename": newOperator(1, "a:D:d:g:HhOo:p:v:", "a=attribute"),
		"ncflint":  newOperator(2, "34567ACcD:d:Fg:G:Hhi:L:NOo:p:t:v:X:xw:", "i=ntp,interpolate w=wgt_var,weight flag=fix_rec_crd"),
		"ncecat": newOperator(0, "34567ACcD:d:Fg:G:HhL:Mn:Oo:p:t:u:v:X:x",
			"n=nintap u=ulm_nm,rcd_nm M=no_glb_mtd flag=gag,aggregate_group"),
		"ncra": recordOperator, "ncrcat": recordOperator, "nces": recordOperator, "ncea": recordOperator,
		"ncbo": binaryOperator, "ncdiff": binaryOperator,
	}
)

// Operators returns the names of NCO's operators.
func Operators() []string { return slices.Sorted(maps.Keys(operators)) }

func ofOperator(name string, args []string, input func() (string, bool)) Use {
	op := operators[name]
	options, operands, ok := op.parse(args)
	if !ok || togglesBack(options) {
		return Use{}
	}
	return op.use(name, args, options, operands, input)
}

// togglesBack reports whether switches undo each other: to NCO, a second -O or -h cancels the first.
func togglesBack(options []option) bool {
	counts := map[string]int{}
	for _, o := range options {
		counts[o.name]++
	}
	return counts["O"]+counts["A"] > 1 || counts["h"] > 1
}

func (op operator) use(name string, args []string, options []option, operands []int, input func() (string, bool)) Use {
	use := Use{Kind: Operator, Records: true}
	var output, prefix, series string
	regrids := false
	for _, o := range options {
		switch {
		case o.name == "o":
			output = o.value
		case o.name == "p":
			prefix = strings.TrimSuffix(o.value, "/") + "/"
		case o.name == "file:":
			use.Reads, regrids = append(use.Reads, o.value), true
		case o.name == "S":
			use.Reads, use.Scripts = append(use.Reads, o.value), append(use.Scripts, o.value)
		case o.name == "b" && name == "ncks":
			use.Writes = append(use.Writes, o.value)
		default:
			use.Edits = use.Edits || o.name == "A"
			use.Overwrites = use.Overwrites || o.name == "O"
			use.Records = use.Records && o.name != "h"
			if o.name == "n" && op.inputs == 0 {
				series = o.value
			} else if o.name == "s" && name == "ncap2" {
				use.Included = append(use.Included, Includes(o.value)...)
			}
			continue
		}
		use.Places = append(use.Places, o.at)
	}
	use.Records = use.Records || regrids
	use.CanWriteDirectly = !use.Records && !use.Edits && name != "ncatted" && name != "ncrename" && !slices.Contains(args, "--") &&
		!slices.ContainsFunc(options, func(o option) bool { return o.name == "D" })
	if last := len(operands) - 1; output == "" && last >= op.inputs && last >= 0 {
		output, use.Places = args[operands[last]], append(use.Places, Place{Word: operands[last]})
		operands = operands[:last]
	}
	if name == "ncap2" && output == "" && len(operands) == 1 && prefix == "" { // it makes the file, or changes it
		use.Writes, use.Places, use.Edits = []string{args[operands[0]]}, append(use.Places, Place{Word: operands[0]}), true
		return use
	}
	var inputs []string
	for _, i := range operands {
		if inputs = append(inputs, args[i]); prefix == "" {
			use.Places = append(use.Places, Place{Word: i})
		}
	}
	if len(inputs) == 0 && op.inputs == 0 {
		text, known := input()
		if !known || prefix != "" {
			return Use{}
		}
		inputs, use.ReadsInput = strings.Fields(text), true
	}
	if series != "" && len(inputs) == 1 {
		inputs = expandSeries(inputs[0], series)
	}
	if len(inputs) == 0 || op.inputs > 0 && len(inputs) != op.inputs {
		return Use{}
	}
	for _, name := range inputs {
		use.Reads = append(use.Reads, prefix+name)
	}
	switch {
	case output != "":
		use.Writes = append(use.Writes, output)
	case (name == "ncatted" || name == "ncrename") && prefix == "":
		use.Writes, use.Edits = append(use.Writes, inputs[0]), true
	case name != "ncks":
		return Use{}
	}
	return use
}

var numbered = regexp.MustCompile(`^(.*?)(\d+)(\.(?:nc4?|cdf|hdf|hd5|h5|he5))?$`)

// expandSeries lists the files that -n count,digits,step,max,min,yyyymm implies, or returns nil.
func expandSeries(first, series string) (names []string) {
	const most = 1_000_000
	fields := strings.Split(series, ",")
	monthly := len(fields) == 6 && fields[5] == "yyyymm"
	if monthly {
		fields = fields[:5]
	}
	values := []int{0, 3, 1, 0, 1}
	parts := numbered.FindStringSubmatch(first)
	if parts == nil || len(fields) > len(values) {
		return nil
	}
	for i, field := range fields {
		var err error
		if values[i], err = strconv.Atoi(field); err != nil || values[i] < 0 {
			return nil
		}
	}
	count, digits, step, highest, lowest := values[0], values[1], values[2], values[3], values[4]
	cut := len(parts[2]) - digits
	if cut < 0 || count > most {
		return nil
	}
	number, _ := strconv.Atoi(parts[2][cut:])
	for range count {
		names = append(names, fmt.Sprintf("%s%s%0*d%s", parts[1], parts[2][:cut], digits, number, parts[3]))
		switch number += step; {
		case monthly && number%100 > highest:
			number = (number/100+1)*100 + lowest
		case !monthly && highest > 0 && number > highest:
			number = lowest
		}
	}
	return names
}

var include = regexp.MustCompile(`#include\s*"([^"]*)"`)

// Includes returns the files that ncap2 code includes.
func Includes(code string) (names []string) {
	for _, match := range include.FindAllStringSubmatch(code, -1) {
		names = append(names, match[1])
	}
	return names
}
