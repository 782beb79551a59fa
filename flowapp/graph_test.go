package flowapp

import (
	"testing"

	"go.uber.org/fx"

	"github.com/urlflow/urlflow/flowapp/internal/settings"
)

func TestEveryGraphIsComplete(t *testing.T) {
	p := &program{}
	for name, graph := range map[string]fx.Option{
		"fetch and demo": downloadGraph(new(*embedded)),
		"companion":      companionGraph(1, new(*service)),
		"flow spec":      fx.Populate(new(*backends)),
	} {
		if err := fx.ValidateApp(p.graph(settings.Settings{}, graph)); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	if fx.ValidateApp(p.graph(settings.Settings{}, fx.Options(progressModule(), fx.Populate(new(*embedded))))) == nil {
		t.Error("a graph that lacks a module passed")
	}
}
