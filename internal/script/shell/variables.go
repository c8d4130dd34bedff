package shell

import (
	"cmp"
	"hash/fnv"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
)

// A variable is a scalar, which has one value or none, or an array.
type variable struct {
	values  []string
	indexes []int // of an array's values; nil if they count from 0 without gaps
	entries map[string]entry

	array, associative          bool
	exported, readOnly, integer bool
	scope                       int // the subshell that may change it in place
}

type entry struct {
	value string
	age   int
}

// variables is one table for all scopes. Subshells and functions take turns, so each notes what to put back.
type variables struct {
	table  map[string]*variable
	scope  int
	trail  []saved   // what subshells have replaced
	frames [][]saved // what each function's locals hide
	env    []string  // nil when out of date
}

type saved struct {
	name string
	old  *variable
}

func (v *variables) enterScope() int {
	v.scope++
	return len(v.trail)
}

func (v *variables) leaveScope(mark int) {
	for _, s := range slices.Backward(v.trail[mark:]) {
		v.put(s.name, s.old)
	}
	v.trail = v.trail[:mark]
	v.scope--
}

func (v *variables) enterFrame() (leave func()) {
	v.frames = append(v.frames, nil)
	return func() {
		for _, s := range v.frames[len(v.frames)-1] {
			v.store(s.name, s.old)
		}
		v.frames = v.frames[:len(v.frames)-1]
	}
}

func (v *variables) makeLocal(name string) {
	frame := &v.frames[len(v.frames)-1]
	if slices.ContainsFunc(*frame, func(s saved) bool { return s.name == name }) {
		return
	}
	old := v.table[name]
	*frame = append(*frame, saved{name, old})
	v.store(name, &variable{exported: old != nil && old.exported, scope: v.scope})
}

// store replaces a variable, or removes it if value is nil.
func (v *variables) store(name string, value *variable) {
	if v.scope > 1 { // the script itself is the first scope, and is never undone
		v.trail = append(v.trail, saved{name, v.table[name]})
	}
	v.put(name, value)
}

func (v *variables) put(name string, value *variable) {
	if old := v.table[name]; old != nil && old.exported || value != nil && value.exported {
		v.env = nil
	}
	if v.table[name] = value; value == nil {
		delete(v.table, name)
	}
}

// writable returns the variable to change, which it makes if need be.
func (v *variables) writable(name string) *variable {
	old := v.table[name]
	if old != nil && old.scope == v.scope {
		if old.exported {
			v.env = nil
		}
		return old
	}
	var own variable
	if old != nil {
		own = *old
		own.values, own.indexes, own.entries = slices.Clone(old.values), slices.Clone(old.indexes), maps.Clone(old.entries)
	}
	own.scope = v.scope
	v.store(name, &own)
	return &own
}

func (v *variables) environment() []string {
	if v.env == nil {
		v.env = []string{}
		for name, value := range v.table {
			if value.exported && !value.array && len(value.values) > 0 {
				v.env = append(v.env, name+"="+value.values[0])
			}
		}
		slices.Sort(v.env)
	}
	return v.env
}

func (sh *shell) importEnvironment(env []string) {
	sh.table = map[string]*variable{}
	for _, pair := range env {
		name, value, _ := strings.Cut(pair, "=")
		sh.table[name] = &variable{values: []string{value}, exported: true}
		// This is how sites hand down such functions as module.
		if function, ok := strings.CutPrefix(name, "BASH_FUNC_"); ok {
			sh.importFunction(strings.TrimRight(function, "%()"), value)
		}
	}
	host, _ := os.Hostname()
	for name, value := range map[string]string{
		"IFS": " \t\n", "OPTIND": "1", "HOSTNAME": host, "OSTYPE": "linux-gnu", "BASH": "/bin/bash", "BASH_VERSION": "5.2.0(1)-release",
		"UID": strconv.Itoa(os.Getuid()), "EUID": strconv.Itoa(os.Geteuid()), "PPID": strconv.Itoa(os.Getppid()),
	} {
		sh.table[name] = &variable{values: []string{value}}
	}
	sh.table["BASH_VERSINFO"] = &variable{values: []string{"5", "2", "0"}, array: true}
	sh.table["PWD"] = &variable{values: []string{sh.dir}, exported: true}
}

// lookup returns a variable or special parameter, or nil.
func (sh *shell) lookup(name string) *variable {
	number := func(n int) *variable { return &variable{values: []string{strconv.Itoa(n)}} }
	switch name {
	case "@", "*":
		return &variable{values: sh.args, array: true}
	case "#":
		return number(len(sh.args))
	case "?":
		return number(sh.status)
	case "$":
		return number(sh.opts.PID)
	case "!":
		return number(firstJob + len(sh.jobs) - 1)
	case "-":
		return &variable{values: []string{sh.optionLetters()}}
	case "0":
		return &variable{values: []string{sh.name}}
	case "LINENO":
		return number(sh.line)
	case "RANDOM":
		return number(sh.random.IntN(32768))
	case "SECONDS":
		return number(int(sh.host.Now(sh.line).Sub(sh.opts.Start).Seconds()))
	case "EPOCHSECONDS":
		return number(int(sh.host.Now(sh.line).Unix()))
	case "BASH_SOURCE":
		return &variable{values: []string{sh.script.Name}, array: true}
	case "FUNCNAME":
		return &variable{values: sh.callers, array: true}
	case "PIPESTATUS":
		statuses := &variable{array: true}
		for _, status := range sh.pipeStatus {
			statuses.values = append(statuses.values, strconv.Itoa(status))
		}
		return statuses
	}
	if name != "" && name[0] <= '9' {
		if n, err := strconv.Atoi(name); err == nil && n > 0 && n <= len(sh.args) {
			return &variable{values: sh.args[n-1 : n]}
		}
	}
	return sh.table[name]
}

func (sh *shell) get(name string) string {
	value, _ := sh.lookup(name).at("0")
	return value
}

// position finds an index among the values, or else where it would go.
func (v *variable) position(index int) (int, bool) {
	if v.indexes == nil {
		return min(index, len(v.values)), index >= 0 && index < len(v.values)
	}
	return slices.BinarySearch(v.indexes, index)
}

// end is one more than the largest index.
func (v *variable) end() int {
	if v == nil {
		return 0
	}
	if len(v.indexes) > 0 {
		return v.indexes[len(v.indexes)-1] + 1
	}
	return len(v.values)
}

// at returns the element for a key, which is a number unless the array is associative.
func (v *variable) at(key string) (string, bool) {
	if v == nil {
		return "", false
	}
	if v.associative {
		e, ok := v.entries[key]
		return e.value, ok
	}
	index, _ := strconv.Atoi(key)
	if i, ok := v.position(index); ok {
		return v.values[i], true
	}
	return "", false
}

func (v *variable) setAt(key, value string) {
	if v.associative {
		e, ok := v.entries[key]
		if !ok {
			e.age = len(v.entries)
		}
		v.entries[key] = entry{value, e.age}
		return
	}
	index, _ := strconv.Atoi(key)
	i, ok := v.position(index)
	if ok {
		v.values[i] = value
		return
	}
	if v.indexes != nil || index != len(v.values) {
		v.indexes = slices.Insert(v.numbered(), i, index)
	}
	v.values = slices.Insert(v.values, i, value)
}

func (v *variable) unsetAt(key string) {
	index, _ := strconv.Atoi(key)
	if v.associative {
		delete(v.entries, key)
	} else if i, ok := v.position(index); ok {
		v.indexes = slices.Delete(v.numbered(), i, i+1)
		v.values = slices.Delete(v.values, i, i+1)
	}
}

func (v *variable) numbered() []int {
	if v.indexes != nil {
		return v.indexes
	}
	indexes := make([]int, len(v.values))
	for i := range indexes {
		indexes[i] = i
	}
	return indexes
}

// keys lists an associative array in the order of bash's hash table, which loops over it make visible.
func (v *variable) keys() (keys []string) {
	if v == nil {
		return nil
	}
	if !v.associative {
		for _, index := range v.numbered() {
			keys = append(keys, strconv.Itoa(index))
		}
		return keys
	}
	bucket := func(key string) uint32 {
		hash := fnv.New32()
		hash.Write([]byte(key))
		return hash.Sum32() % 1024
	}
	return slices.SortedFunc(maps.Keys(v.entries), func(a, b string) int {
		return cmp.Or(cmp.Compare(bucket(a), bucket(b)), cmp.Compare(v.entries[b].age, v.entries[a].age), cmp.Compare(a, b))
	})
}

func (v *variable) all() (values []string) {
	if v == nil {
		return nil
	}
	if !v.associative {
		return v.values
	}
	for _, key := range v.keys() {
		values = append(values, v.entries[key].value)
	}
	return values
}
