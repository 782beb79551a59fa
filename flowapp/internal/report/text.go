package report

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/urlflow/urlflow/adapters/results"
)

// WriteJSON writes the report for a script.
func (r *Report) WriteJSON(w io.Writer) error {
	encoder := results.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(r)
}

// WriteText writes the report for a terminal.
func (r *Report) WriteText(w io.Writer) error {
	out := bufio.NewWriter(w) // it keeps the first error for Flush
	fmt.Fprintf(out, "%s: %s, %s failed, %s. Hosts: %s.\n%s\n",
		r.Dir, plural(r.Results, "result"), number(r.Failed), size(r.Bytes), r.hostCount(), r.summary())
	for _, t := range []table{r.outcomeTable(), r.statusTable(), r.slowestTable(), r.failingTable()} {
		t.write(out)
	}
	if r.workLeft() {
		fmt.Fprintf(out, "\nPending: %s\n", plural(r.Pending.Rows, "URL"))
		for _, input := range r.Pending.UnreadInputs {
			fmt.Fprintf(out, "  and the rest of %s, which has not been read to its end\n", input)
		}
		r.pendingTable().write(out)
	}
	for _, note := range r.Notes {
		fmt.Fprintf(out, "\nNote: %s\n", note)
	}
	return out.Flush()
}

func (r *Report) outcomeTable() table {
	t := table{head: []string{"Outcomes", "results", "share"}}
	for _, o := range r.Outcomes {
		t.add(nil, o.Outcome, number(o.Results), percent(o.Results, r.Results))
	}
	return t
}

func (r *Report) statusTable() table {
	t := table{head: []string{"HTTP statuses", "results", "share"}}
	for _, s := range r.Statuses {
		t.add(nil, statusName(s.Status), number(s.Results), percent(s.Results, r.Results))
	}
	return t
}

func statusName(status int) string {
	return strings.TrimSpace(fmt.Sprintf("%d %s", status, http.StatusText(status)))
}

func (r *Report) slowestTable() table {
	t := table{head: []string{r.topTitle("Slowest hosts", r.SlowestHosts), "mean", "longest", "results"}}
	for _, h := range r.SlowestHosts {
		t.add(nil, h.Host, latency(h.MeanMS), latency(h.MaxMS), number(h.Results))
	}
	return t
}

func (r *Report) failingTable() table {
	t := table{head: []string{r.topTitle("Most failing hosts", r.FailingHosts), "failed", "results", "share"}}
	for _, h := range r.FailingHosts {
		sample := []string{h.Sample.URL, strings.TrimSuffix(h.Sample.Outcome+": "+h.Sample.Error, ": ")}
		t.add(sample, h.Host, number(h.Failed), number(h.Results), percent(h.Failed, h.Results))
	}
	return t
}

func (r *Report) topTitle(title string, hosts []Host) string {
	switch {
	case r.HostsApproximate:
		return fmt.Sprintf("%s (top %d, approximate)", title, len(hosts))
	case len(hosts) == topHosts && r.HostCount > topHosts:
		return fmt.Sprintf("%s (top %d)", title, topHosts)
	default:
		return title
	}
}

func (r *Report) pendingTable() table {
	t := table{head: []string{"Hosts that need longest", "pending"}}
	for _, h := range r.Pending.Hosts {
		var pause []string
		if wait := h.Wait(); wait != "" {
			pause = []string{wait}
		}
		t.add(pause, h.Host, number(h.Rows))
	}
	return t
}

// table has a column of names and columns of figures. A row's remarks go on lines
// of their own, so that a long one spoils no column.
type table struct {
	head []string
	rows []row
}

type row struct{ cells, remarks []string }

func (t *table) add(remarks []string, name string, figures ...string) {
	t.rows = append(t.rows, row{append([]string{"  " + name}, figures...), remarks})
}

func (t table) write(out *bufio.Writer) {
	if len(t.rows) == 0 {
		return
	}
	const leastName, mostName, leastFigure = 26, 48, 7
	rows := append([]row{{cells: t.head}}, t.rows...)
	widths := make([]int, len(t.head))
	for _, row := range rows {
		for i, cell := range row.cells {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell), leastFigure)
		}
	}
	fmt.Fprintln(out)
	for _, row := range rows {
		fmt.Fprintf(out, "%-*s", min(max(widths[0], leastName), mostName), row.cells[0])
		for i, cell := range row.cells[1:] {
			fmt.Fprintf(out, "  %*s", widths[i+1], cell)
		}
		fmt.Fprintln(out)
		for _, remark := range row.remarks {
			fmt.Fprintf(out, "      %s\n", remark)
		}
	}
}
