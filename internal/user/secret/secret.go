// Package secret keeps tokens, passwords and signed queries out of messages and records.
package secret

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const mask = "REDACTED"

// A name that ends in one of these words, in any letter case, holds a secret.
const secretWords = `token|passw(?:or)?d|passphrase|secret|(?:api|access|secret|private)[-_]?key|credentials?|authz`

// The shortest values that count as secrets without a name that says so.
const shortestInQuery, shortestInEnvironment = 16, 8

type patterns struct {
	address, parameter, secretName, secretParameter, secretFlag *regexp.Regexp
	// In each of these the first group stays, and the rest of the match is the secret.
	introduced []*regexp.Regexp
}

var compiled = sync.OnceValue(func() patterns {
	const value = `(?:"[^"]*"|'[^']*'|[^\s"',;&$<{](?:[^\s"',;&]*[^\s"',;&:])?)`
	return patterns{
		address:         regexp.MustCompile(`([a-zA-Z][a-zA-Z0-9+.-]*://)([^\s/?#"'<>]*@)?([^\s?#"'<>]*)([?#][^\s"'<>]*)?`),
		parameter:       regexp.MustCompile(`[^?#&;]+`),
		secretName:      regexp.MustCompile(`(?i)(?:` + secretWords + `)$`),
		secretParameter: regexp.MustCompile(`(?i)token|sig|key|secret|pass|pwd|auth|credential|policy|session|jwt|ticket`),
		secretFlag:      regexp.MustCompile(`(?i)^--[\w-]*(?:` + secretWords + `)$`),
		introduced: []*regexp.Regexp{
			regexp.MustCompile(`(?i)((?:authorization|cookie|[\w-]*-(?:token|key)): *(?:bearer |basic |token )?)[^\s"'$][^\s"']{7,}`),
			regexp.MustCompile(`(?i)((?:` + secretWords + `|[,_-]pass)=)` + value),
			regexp.MustCompile(`(?i)(--[\w-]*(?:` + secretWords + `|bearer) +)` + value),
			regexp.MustCompile(`(\bcurl\b[^|;&]* (?:-u|--user)[ =]*["']?[^\s:"']+:)[^\s"'$]+`),
		},
	}
})

// inEnvironment returns the values of variables such as BEARER_TOKEN.
var inEnvironment = sync.OnceValue(func() (values []string) {
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		if len(value) >= shortestInEnvironment && value[0] != '/' && compiled().secretName.MatchString(name) {
			values = append(values, value)
		}
	}
	return values
})

// Hide returns text without the secrets that it holds: passwords and signed queries in addresses,
// values given as a token or password, and the values of variables that are named so.
func Hide(text string) string {
	// Task names pass here by the million, and few have any of these.
	if strings.ContainsAny(text, ":=") || strings.Contains(text, "--") {
		for _, pattern := range compiled().introduced {
			text = pattern.ReplaceAllString(text, "${1}"+mask)
		}
	}
	return HideQuoted(text)
}

// HideQuoted is the part of Hide that is quick enough for all that a program prints: addresses, and the
// values of variables.
func HideQuoted(text string) string {
	for _, value := range inEnvironment() {
		text = strings.ReplaceAll(text, value, mask)
	}
	if !strings.Contains(text, "://") {
		return text
	}
	return compiled().address.ReplaceAllStringFunc(text, hideInAddress)
}

func hideInAddress(address string) string {
	p := compiled()
	// A sentence's punctuation is not part of its address.
	trimmed := strings.TrimRight(address, ".,:;)")
	parts := p.address.FindStringSubmatch(trimmed)
	if parts == nil {
		return address
	}
	scheme, user, path, query := parts[1], parts[2], parts[3], parts[4]
	if strings.Contains(user, ":") || len(user) > shortestInQuery {
		user = mask + "@"
	}
	return scheme + user + path + p.parameter.ReplaceAllStringFunc(query, hideInParameter) + address[len(trimmed):]
}

// hideInParameter keeps short, plain values, which tell one task from another.
func hideInParameter(parameter string) string {
	name, value, named := strings.Cut(parameter, "=")
	switch {
	case named && (len(value) >= shortestInQuery || compiled().secretParameter.MatchString(name)):
		return name + "=" + mask
	case !named && len(name) >= shortestInQuery && !strings.ContainsAny(name, "[,"): // not an OPeNDAP constraint
		return mask
	}
	return parameter
}

// HideAll is Hide for the words of a command line, or a list of names.
func HideAll(words []string) []string {
	hidden := slices.Clone(words)
	for i, word := range words {
		hidden[i] = Hide(word)
		if i > 0 && strings.HasPrefix(words[i-1], "--") && compiled().secretFlag.MatchString(words[i-1]) {
			hidden[i] = mask
		}
	}
	return hidden
}
