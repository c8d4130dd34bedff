package manifest

import (
	"path"
	"strings"
)

// ShortNames returns the sources' names without the folders that they all share.
func (s *Sky) ShortNames() []string {
	if len(s.Sources) == 0 {
		return nil
	}
	shared, _ := path.Split(s.Sources[0].Name)
	for _, source := range s.Sources {
		for !strings.HasPrefix(source.Name, shared) {
			shared, _ = path.Split(shared[:len(shared)-1])
		}
	}
	names := make([]string, len(s.Sources))
	for i, source := range s.Sources {
		names[i] = source.Name[len(shared):]
	}
	return names
}
