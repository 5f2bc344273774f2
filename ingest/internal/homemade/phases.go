package homemade

import (
	"strings"

	"github.com/tokgate/tokgate/ingest/internal/lexicon"
	"github.com/tokgate/tokgate/ingest/internal/reading"
	"github.com/tokgate/tokgate/ingest/internal/syntax"
	"github.com/tokgate/tokgate/internal/lists"
	"github.com/tokgate/tokgate/schema"
)

// This file lets a row's own name say which phase its rate is of.

// findPhases is for a part with a single rate of one user.
func (p *part) findPhases(s *sheet) {
	rates := lists.Where(p.measures, func(c *column) bool { return c.target.Dimension == schema.UnitTokensPerSecond })
	if len(rates) != 1 || rates[0].mapped || rates[0].meaning.Scope != "" || s.of(schema.Concurrency) != nil || s.of("test") != nil {
		return
	}
	p.rate = rates[0]
	p.phases = s.find(func(c *column) bool {
		return c.target.Kind != reading.ToFigure && c.holds(func(text string) bool { return p.rateNamedBy(text, c) != "" })
	})
}

// rateNamedBy returns the family that a cell gives its row's rate, or "". A test's name outranks even the column's.
func (p *part) rateNamedBy(cell string, c *column) string {
	isBare := p.rate.target.Name == schema.OutputTPS && p.rate.isVague()
	isOfOnePhase := p.rate.family() == schema.PrefillTPS && p.rate.meaning.Test == "" && c.index == 0
	switch {
	case isBare && c.distinct["prefill"] > 0 && c.distinct["prefill"]+c.distinct["decode"] == c.filled && cell != "":
		return cell + "_tps"
	case isBare && c.target.Kind == reading.ToLabel && syntax.ContainsAny(strings.ToLower(cell), "pure decode", "decode only", "decode-only", ", decode"):
		return schema.DecodeTPS
	case isOfOnePhase && strings.HasPrefix(cell, "tg"):
		if rest, _ := lexicon.CutTest(cell); rest == "" {
			return schema.DecodeTPS
		}
	}
	return ""
}

func (p *part) nameByRow(d *reading.Draft, row syntax.Row) {
	if p.phases == nil {
		return
	}
	if rate, family := d.Find(p.rate.target.Name), p.rateNamedBy(p.phases.cell(row), p.phases); rate != nil && family != "" {
		rate.Name = family
	}
}
