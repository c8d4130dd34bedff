package web

import (
	"cmp"
	"net/http"
	"time"

	"github.com/terasweep/terasweep/internal/page"
	"github.com/terasweep/terasweep/internal/portal/store"
	"github.com/terasweep/terasweep/internal/user/say"
)

const shownDays = 60

func (s *server) usagePage(w http.ResponseWriter, _ *http.Request, u store.User) error {
	if !u.Operator {
		return refuse(http.StatusForbidden, "only an operator sees this page")
	}
	firstDay := int(time.Now().Unix()/86400) - shownDays + 1
	users, err := s.store.Users()
	days, daysErr := s.store.UsageByDay(firstDay)
	if err := cmp.Or(err, daysErr); err != nil {
		return err
	}
	var rows [][]string
	for _, user := range users {
		usage, err := s.store.UsageOf(user.Name)
		if err != nil {
			return err
		}
		role := "user"
		if user.TokenHash == nil {
			role = "revoked"
		} else if user.Operator {
			role = "operator"
		}
		rows = append(rows, []string{user.Name, role, user.Email, say.Count(usage.Jobs), say.Count(usage.Queued), say.Count(usage.Running),
			say.Count(usage.Failed), say.Seconds(usage.Seconds), say.Bytes(usage.Bytes)})
	}
	return show(w, u, "Usage", "Removed and expired jobs count too, but not their files.",
		section("By user", page.Table([]string{"User", "Role", "Mail", "Jobs", "Queued", "Running", "Failed", "Run time", "Files"}, rows)),
		section("By day", page.Grid(
			stackedByUser(page.Axis{Label: "Jobs", Whole: true}, days, firstDay, func(u store.Usage) float64 { return float64(u.Jobs) }),
			stackedByUser(page.Axis{Label: "Minutes of run time"}, days, firstDay, func(u store.Usage) float64 { return u.Seconds / 60 }))))
}

// stackedByUser draws a histogram of days, which come sorted by user.
func stackedByUser(y page.Axis, days []store.Usage, firstDay int, value func(store.Usage) float64) page.HTML {
	chart := page.Chart{Title: y.Label, X: page.Axis{Label: "Day (UTC)", Dates: true}, Y: y}
	edges := make([]float64, shownDays+1)
	for i := range edges {
		edges[i] = float64(firstDay + i)
	}
	var daily []float64
	for i, usage := range days {
		if i == 0 || usage.User != days[i-1].User {
			daily = make([]float64, shownDays)
			chart.Series = append(chart.Series, page.Series{Name: usage.User, Style: page.Filled, X: edges, Y: daily})
		}
		daily[min(usage.Day-firstDay, shownDays-1)] += value(usage)
	}
	return chart.HTML()
}
