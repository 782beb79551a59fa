package pace

import (
	"maps"
	"math"
)

// Limits has the fields of the public type of that name, which explains them.
type Limits struct {
	Rate                         float64
	HostRates                    map[string]float64
	HostConcurrency, Concurrency int
	AddressRate                  float64
	AddressConcurrency           int
	MaxStalled                   int
	BytesPerSecond               int64
}

// normalised has a rate of 0 and the largest count for "no limit". An address is
// never allowed less than one host.
func (l Limits) normalised() Limits {
	l.HostRates = maps.Clone(l.HostRates)
	l.Rate, l.AddressRate = rateOrNone(l.Rate), rateOrNone(l.AddressRate)
	if l.AddressRate > 0 {
		l.AddressRate = max(l.AddressRate, l.Rate)
	}
	if l.AddressConcurrency > 0 {
		l.AddressConcurrency = max(l.AddressConcurrency, l.HostConcurrency)
	}
	for _, count := range []*int{&l.HostConcurrency, &l.AddressConcurrency, &l.Concurrency} {
		if *count <= 0 {
			*count = math.MaxInt
		}
	}
	return l
}

func rateOrNone(rate float64) float64 {
	if rate < 0 || math.IsNaN(rate) || math.IsInf(rate, 0) {
		return 0
	}
	return rate
}

func (l *Limits) rateOf(host string) float64 {
	if rate, overridden := l.HostRates[host]; overridden {
		return rateOrNone(rate)
	}
	return l.Rate
}

// limitsAddressOf is false for a host whose own rate is above any that its address allows.
func (l *Limits) limitsAddressOf(host string) bool {
	if l.AddressRate == 0 {
		return l.AddressConcurrency < math.MaxInt
	}
	rate, overridden := l.HostRates[host]
	return !overridden || 0 < rate && rate <= l.AddressRate
}
