package status

import "slices"

// catchUp brings the last snapshot of a killed run up to its journal, which is written more often.
func (s *Snapshot) catchUp() error {
	history, err := OpenHistory(s.Dir)
	if err != nil {
		return err
	}
	defer history.Close()
	var index Index
	if err := history.Scan(index.Visit); err != nil {
		return err
	}
	for _, p := range index.Phases {
		if p.ListedAt > index.session().Offset {
			if err := s.recount(history, p, index.session()); err != nil {
				return err
			}
		}
	}
	s.Counts = Counts{}
	for i := range s.Phases {
		s.Phases[i].Running = 0
		s.Add(s.Phases[i].Counts)
	}
	return nil
}

func (s *Snapshot) recount(history *History, p *PhaseIndex, session *SessionIndex) error {
	i := slices.IndexFunc(s.Phases, func(known Phase) bool { return known.Name == p.Name })
	if i < 0 {
		i, s.Phases = len(s.Phases), append(s.Phases, Phase{Name: p.Name})
	}
	s.Failures = slices.DeleteFunc(s.Failures, func(f Failure) bool { return f.Phase == p.Name })
	counts := Counts{Total: len(p.Listed), Retries: s.Phases[i].Retries}
	for _, slot := range p.Listed {
		switch entry := p.Tasks[slot]; {
		case entry.Succeeded():
			if counts.Done++; entry.Offset() < session.Offset {
				counts.Reused++
			}
		case entry.Offset() > session.Offset:
			a, err := ReadAttempt(history, entry.Offset())
			if err != nil {
				return err
			}
			if a.Ending == Retried || a.Ending == Succeeded {
				continue
			}
			if counts.Failed++; len(s.Failures) < MaxFailures {
				s.Failures = append(s.Failures, a.Failure(session.NodeOf(a.Rank)))
			}
		}
	}
	s.Phases[i].Counts = counts
	return nil
}
