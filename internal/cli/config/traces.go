package config

import (
	"crypto/tls"

	"al.essio.dev/pkg/shellescape"

	"github.com/mcp-conform/mcp-conform/spec"
)

// Recorder is what the flags of record say.
type Recorder struct {
	TLS            *tls.Config
	MaxMessageSize int
}

// ForRecorder reads the flags alone, since a client starts the recorder in any folder.
func (f *Flags) ForRecorder() (Recorder, error) {
	s := f.settings()
	if err := s.parse(); err != nil {
		return Recorder{}, err
	}
	if err := s.checkCompanions(); err != nil {
		return Recorder{}, err
	}
	config, err := s.tls.Config()
	return Recorder{config, s.Options.MaxMessageSize}, err
}

// JudgeFlags are those of run that also bear on traces.
var JudgeFlags = []string{"only", "skip", "fail-on", "require", "baseline", "update-baseline", "format", "report", "verbose", "timeout", "max-message-size"}

// ForTraces reads the flags alone. The configuration file describes a run, whose baseline and demands do not fit other traffic.
func (f *Flags) ForTraces(paths []string) (*Settings, error) {
	s := f.settings()
	s.Traces = paths
	if err := s.parse(); err != nil {
		return nil, err
	}
	return s, s.checkCompanions()
}

// Rejudge returns the command line that judges one requirement on the same traces.
func (s *Settings) Rejudge(side spec.Side, id string) string {
	words := []string{"mcp-conform", "judge", "--only", id}
	if side == spec.ClientSide {
		words = append(words, "--side", string(side))
	}
	for o := range options {
		for _, v := range s.given[o.name] {
			if o.reproduces {
				words = append(words, s.flagWords(o, v.text)...)
			}
		}
	}
	return shellescape.QuoteCommand(append(words, s.Traces...))
}
