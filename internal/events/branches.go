package events

import (
	"context"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/terasweep/terasweep/internal/format/root"
	"github.com/terasweep/terasweep/internal/format/root/storage"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/internal/user/inputs"
	"github.com/terasweep/terasweep/internal/user/say"
	"github.com/terasweep/terasweep/internal/user/secret"
)

// ListBranches prints the trees of the files that args name, or only the named tree, with their branches.
func ListBranches(ctx context.Context, out io.Writer, args []string, only string) error {
	paths, err := inputs.Expand(args, inputs.HasSuffix(".root"))
	for _, path := range paths {
		if err := listBranches(ctx, out, path, only); err != nil {
			return exit.BadInputf("%s: %w", secret.Hide(path), err)
		}
	}
	return err
}

func listBranches(ctx context.Context, out io.Writer, path, only string) error {
	source, err := storage.Open(ctx, path)
	if err != nil {
		return err
	}
	defer source.Close()
	f, err := root.Open(ctx, source)
	if err != nil {
		return err
	}
	objects := f.Objects
	if only != "" {
		object, err := f.Find(only)
		if err != nil {
			return err
		}
		objects = []root.Object{object}
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "%s: %s, ROOT %d.%02d\n", secret.Hide(path), say.Bytes(source.Info().Size), f.Version/10000, f.Version/100%100)
	for _, o := range objects {
		if !o.IsTree() {
			fmt.Fprintf(table, "%s: %s\n", oneLine(o.Path), oneLine(o.Class))
			continue
		}
		tree, err := f.Tree(ctx, o)
		if err != nil {
			return err
		}
		listTree(table, tree)
	}
	return table.Flush()
}

func listTree(table io.Writer, tree *root.Tree) {
	parents := map[string]bool{}
	for _, b := range tree.Branches {
		for name := b.Name; strings.Contains(name, "."); parents[name] = true {
			name = name[:strings.LastIndexByte(name, '.')]
		}
	}
	fmt.Fprintf(table, "%s: %s, %s, %s\n", oneLine(tree.Path), map[bool]string{false: "TTree", true: "RNTuple"}[tree.IsRNTuple],
		say.Plural(int(tree.Entries), "entry", "entries"), say.Plural(len(tree.Branches), "branch", "branches"))
	for _, b := range tree.Branches {
		var bytes int64
		for _, basket := range b.Baskets {
			if bytes += int64(basket.Length); basket.Embedded != nil {
				bytes += int64(len(basket.Embedded.Data))
			}
		}
		const widestType = 40
		kind, note := oneLine(b.TypeName()), ""
		if b.Type == root.Unsupported {
			kind, note = fmt.Sprintf("%.*s", widestType, kind), "\tcannot be read"
			if parents[b.Name] {
				note = "\tread by its members"
			}
		} else if strings.Contains(b.Title, " ") { // a description, and not the list of leaves
			note = "\t" + oneLine(b.Title)
		}
		fmt.Fprintf(table, "  %s\t%s\t%s%s\n", oneLine(b.Name), kind, say.Bytes(bytes), note)
	}
}

// oneLine keeps a file's text from acting on the terminal.
func oneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if r < ' ' || 0x7f <= r && r < 0xa0 {
			return ' '
		}
		return r
	}, text)
}
