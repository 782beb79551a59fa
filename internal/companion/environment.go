package companion

import (
	"fmt"
	"math"

	"github.com/urlflow/urlflow/internal/yson"
)

// The variables through which a worker starts its companion.
const (
	ModeVariable   = "YT_FLOW_MODE"
	ConfigVariable = "YT_FLOW_COMPANION_CONFIG"
)

// Port returns the port that a worker wants its companion on, or 0 if no worker
// started this process. The config may hold credentials, so no error quotes it.
func Port(lookupEnv func(string) (string, bool)) (int, error) {
	mode, hasMode := lookupEnv(ModeVariable)
	text, hasConfig := lookupEnv(ConfigVariable)
	switch {
	case !hasMode && !hasConfig:
		return 0, nil
	case mode != "Worker" || text == "":
		return 0, fmt.Errorf("a Flow companion needs %s=Worker and a config in %s; unset both for any other use", ModeVariable, ConfigVariable)
	}
	var config struct {
		Port int `yson:"port"`
	}
	if err := yson.Unmarshal([]byte(text), &config); err != nil {
		return 0, fmt.Errorf("%s: %w", ConfigVariable, err)
	}
	if config.Port < 1 || config.Port > math.MaxUint16 {
		return 0, fmt.Errorf("%s: port must be from 1 to %d", ConfigVariable, math.MaxUint16)
	}
	return config.Port, nil
}
