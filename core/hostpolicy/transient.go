package hostpolicy

const (
	statusRequestTimeout      = 408
	statusTooManyRequests     = 429
	statusNotImplemented      = 501
	statusServiceUnavailable  = 503
	statusVersionNotSupported = 505
)

// IsRefusal reports whether a status asks us to come less often.
func IsRefusal(status int) bool {
	return status == statusTooManyRequests || status == statusServiceUnavailable
}

// IsTransient reports whether another attempt may get a better status than this.
func IsTransient(status int) bool {
	return mayPass(status) && status != statusNotImplemented && status != statusVersionNotSupported
}

// MayPass reports whether a later run may get a better result than one with this
// outcome, as package core names it, and this status.
func MayPass(outcome string, status int) bool {
	switch outcome {
	case "timeout", "truncated", "dns_error", "connect_error", "robots_unreachable", "throttled", "host_down":
		return true
	case "http_error":
		return mayPass(status)
	}
	return false
}

func mayPass(status int) bool {
	return status == statusRequestTimeout || status == statusTooManyRequests || status/100 == 5
}
