package report

import (
	"fmt"
	"math"
	"strconv"
	"time"
)

const (
	// A stretch without results is cut out if it is over longGap steps. Those
	// that are drawn widen the chart, at worst longGap times.
	longGap = 20
	// Bars stand apart in a chart of at most fewColumns; in another they would blur.
	fewColumns = 60
)

// chart places intervals in columns. Heights are percentages.
type chart struct {
	Title    string
	Columns  int64
	BarWidth float64
	Top, Mid string
	Bars     []bar
	Gaps     []gap
	From, To string
}

type bar struct {
	X                    int64
	Height, FailedHeight float64
	Label                string
}

type gap struct {
	X, Width int64
	Label    string
}

// charts draws results and bytes over time, or nothing if no result has a time.
func (t Throughput) charts() []chart {
	if len(t.Intervals) == 0 {
		return nil
	}
	charts := []chart{t.chart("Results a second",
		func(c Counts) (int64, int64) { return c.Results, c.Failed },
		roundUp,
		func(rate float64) string { return strconv.FormatFloat(math.Round(rate*1e6)/1e6, 'f', -1, 64) })}
	for _, interval := range t.Intervals {
		if interval.Bytes > 0 {
			return append(charts, t.chart("Bytes a second",
				func(c Counts) (int64, int64) { return c.Bytes, 0 },
				func(rate float64) float64 { return max(math.Exp2(math.Ceil(math.Log2(rate))), 2) },
				func(rate float64) string { return size(int64(rate)) }))
		}
	}
	return charts
}

func (t Throughput) chart(title string, measure func(Counts) (all, failed int64), ceiling func(float64) float64, format func(float64) string) chart {
	var most int64
	for _, interval := range t.Intervals {
		all, _ := measure(interval.Counts)
		most = max(most, all)
	}
	step := float64(t.StepSeconds)
	top := ceiling(float64(most) / step)
	height := func(n int64) float64 { return math.Round(1e4*float64(n)/step/top) / 100 }

	c := chart{Title: title, Top: format(top), Mid: format(top / 2), From: moment(t.Intervals[0].Start)}
	end := t.Intervals[0].Start.Unix()
	for _, interval := range t.Intervals {
		idle := interval.Start.Unix() - end
		columns := idle / t.StepSeconds
		if columns > longGap {
			columns = 1 + int64(len(t.Intervals))/40
			c.Gaps = append(c.Gaps, gap{c.Columns, columns, fmt.Sprintf("%s, until %s", span(idle), moment(interval.Start))})
		}
		c.Columns += columns
		all, failed := measure(interval.Counts)
		c.Bars = append(c.Bars, bar{
			X: c.Columns, Height: height(all), FailedHeight: height(failed),
			Label: fmt.Sprintf("%s: %s, %s failed, %s",
				moment(interval.Start), plural(interval.Results, "result"), number(interval.Failed), size(interval.Bytes)),
		})
		c.Columns++
		end = interval.Start.Unix() + t.StepSeconds
	}
	c.To, c.BarWidth = moment(time.Unix(end, 0)), 1
	if c.Columns <= fewColumns {
		c.BarWidth = 0.9
	}
	return c
}

// roundUp is the next round number whose half is round too.
func roundUp(x float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(x)))
	for _, digit := range []float64{1, 2, 4, 6, 8} {
		if digit*power >= x {
			return digit * power
		}
	}
	return 10 * power
}
