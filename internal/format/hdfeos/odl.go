package hdfeos

import (
	"errors"
	"fmt"
	"strings"
)

// MaxDepth limits the nesting of groups in metadata.
const MaxDepth = 32

// A Node is a GROUP or OBJECT of the Object Description Language, in which HDF-EOS
// writes its metadata.
type Node struct {
	Name     string
	Values   map[string][]string // by upper-case key, without quotes; a list is flattened
	Children []*Node
}

// ParseODL reads metadata text into a root node.
func ParseODL(text string) (*Node, error) {
	in := scanner{text: text}
	open := []*Node{{}}
	for {
		key, node := strings.ToUpper(in.next()), open[len(open)-1]
		if key == "" || key == "END" {
			if len(open) > 1 {
				return nil, fmt.Errorf("the text ends inside %.40q", node.Name)
			}
			return node, nil
		}
		values, err := in.assignment()
		closes := key == "END_GROUP" || key == "END_OBJECT"
		switch {
		case closes && len(open) > 1: // its name is optional
			open = open[:len(open)-1]
		case closes:
			return nil, in.errorf("%s closes nothing", key)
		case err != nil:
			return nil, in.errorf("%.40q %w", key, err)
		case key != "GROUP" && key != "OBJECT":
			if node.Values == nil {
				node.Values = map[string][]string{}
			}
			node.Values[key] = values
		case len(open) > MaxDepth:
			return nil, in.errorf("groups are nested more than %d deep", MaxDepth)
		default:
			child := &Node{Name: strings.Join(values, "")}
			node.Children, open = append(node.Children, child), append(open, child)
		}
	}
}

// Find returns the first node of that name below n, in any letter case, or an empty node.
func (n *Node) Find(name string) *Node {
	if found := n.find(name); found != nil {
		return found
	}
	return &Node{}
}

func (n *Node) find(name string) *Node {
	for _, child := range n.Children {
		if strings.EqualFold(child.Name, name) {
			return child
		}
		if found := child.find(name); found != nil {
			return found
		}
	}
	return nil
}

// Text is the first value of a key, in any letter case, or "".
func (n *Node) Text(key string) string {
	if values := n.Values[strings.ToUpper(key)]; len(values) > 0 {
		return values[0]
	}
	return ""
}

type scanner struct {
	text string
	at   int
}

func (s *scanner) errorf(format string, args ...any) error {
	return fmt.Errorf("line %d: %w", 1+strings.Count(s.text[:s.at], "\n"), fmt.Errorf(format, args...))
}

// next returns a word, a string with its quotes or a mark, and "" at the end.
func (s *scanner) next() string {
	const space, marks = " \t\r\n\x00;", "=(){},"
	rest := strings.TrimLeft(s.text[s.at:], space)
	for strings.HasPrefix(rest, "/*") {
		_, rest, _ = strings.Cut(rest, "*/")
		rest = strings.TrimLeft(rest, space)
	}
	n := strings.IndexAny(rest, space+marks)
	if strings.HasPrefix(rest, `"`) {
		if n = strings.IndexByte(rest[1:], '"'); n >= 0 {
			n += 2
		}
	}
	if n < 0 {
		n = len(rest)
	} else if n == 0 {
		n = 1
	}
	s.at = len(s.text) - len(rest) + n
	return rest[:n]
}

// assignment reads "= value", or nothing if no "=" follows.
func (s *scanner) assignment() (values []string, err error) {
	if before := s.at; s.next() != "=" {
		s.at = before
		return nil, errors.New("has no value")
	}
	for depth := 0; ; {
		switch token := s.next(); token {
		case "", "=":
			return nil, errors.New("has an unfinished value")
		case "(", "{":
			depth++
		case ")", "}":
			depth--
		case ",":
		default:
			values = append(values, strings.Trim(token, `"`))
		}
		if depth <= 0 {
			return values, nil
		}
	}
}
