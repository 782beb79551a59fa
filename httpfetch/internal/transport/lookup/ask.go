package lookup

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/netip"
	"sync"
	"time"
)

const (
	// maxAddresses is for each family.
	maxAddresses    = 16
	otherFamilyWait = 500 * time.Millisecond
)

// Answers reports whether the name server gives addresses for a host now, whatever
// the cache and the throttle say.
func (r *Resolver) Answers(ctx context.Context, host string) bool {
	addresses, _ := r.ask(ctx, host, r.config.Timeout)
	return len(addresses) > 0
}

// ask returns an error beside the addresses if one family failed. It puts the two
// questions apart: asked together, a failure of one can be reported as the other's
// "no such name".
func (r *Resolver) ask(ctx context.Context, host string, timeout time.Duration) (addresses []netip.Addr, err error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var (
		found  [2][]netip.Addr
		errs   [2]error
		timers [2]*time.Timer
		asking sync.WaitGroup
	)
	askFor := func(i int, family string) {
		if found[i], errs[i] = lookUp(ctx, r.config.Resolver, family, host); errs[i] == nil {
			timers[i] = time.AfterFunc(otherFamilyWait, cancel)
		}
	}
	asking.Go(func() { askFor(1, "ip6") })
	askFor(0, "ip4")
	asking.Wait()

	for i, timer := range timers {
		if timer != nil {
			timer.Stop()
		} else if !isNoSuchName(errs[i]) {
			err = cmp.Or(err, errs[i])
		}
	}
	for i := range maxAddresses {
		for _, family := range found {
			if i < len(family) {
				addresses = append(addresses, family[i].Unmap())
			}
		}
	}
	if len(addresses) == 0 {
		err = cmp.Or(err, errs[0])
	}
	return addresses, err
}

func isNoSuchName(err error) bool {
	dnsErr, ok := errors.AsType[*net.DNSError](err)
	// An AddrError says that the hosts file has the name in the other family only.
	_, otherFamily := errors.AsType[*net.AddrError](err)
	return ok && dnsErr.IsNotFound || otherFamily
}
