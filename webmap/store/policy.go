package store

import (
	"database/sql"
	"fmt"
	"maps"
	"slices"

	"github.com/netcrawl/netcrawl/frontier"
	"github.com/netcrawl/netcrawl/internal/sqlitefile"
)

// Policy is a map's address policy.
type Policy map[RuleKind][]frontier.Range

// RuleKind tells why a range is in the policy.
type RuleKind string

// The kinds of rule.
const (
	Home     RuleKind = "home"     // a start opened it for good
	Inferred RuleKind = "inferred" // a start opened it while nothing public is allowed
	Allow    RuleKind = "allow"
	Deny     RuleKind = "deny"
)

// Rules returns what the policy adds up to.
func (p Policy) Rules() frontier.Rules {
	firm := slices.Concat(p[Home], p[Allow])
	inferred := slices.DeleteFunc(slices.Clone(p[Inferred]), func(r frontier.Range) bool { return slices.Contains(firm, r) })
	return frontier.Rules{Allow: append(firm, inferred...), Inferred: inferred, Deny: p[Deny]}
}

// Policy returns the map's policy, which is never nil.
func (s *Store) Policy() (Policy, error) {
	policy := Policy{}
	return policy, s.file.Transact(func(tx *sql.Tx) error {
		return sqlitefile.Each(tx, `SELECT rule, addresses FROM policy`, func(rows *sql.Rows) error {
			var kind, addresses string
			if err := rows.Scan(&kind, &addresses); err != nil {
				return err
			}
			r, err := frontier.ParseRange(addresses)
			if err != nil {
				return fmt.Errorf("table policy: %w", err)
			}
			if !slices.Contains([]RuleKind{Home, Inferred, Allow, Deny}, RuleKind(kind)) {
				return fmt.Errorf("table policy: %q is no rule; write home, inferred, allow or deny", kind)
			}
			policy[RuleKind(kind)] = append(policy[RuleKind(kind)], r)
			return nil
		})
	})
}

// SetPolicy replaces the map's policy. It reports whether that gained an allowance or lost a denial.
func (s *Store) SetPolicy(policy Policy) (widened bool, err error) {
	before, err := s.Policy()
	if err != nil {
		return false, err
	}
	was, is := before.rows(), policy.rows()
	if maps.Equal(was, is) {
		return false, nil
	}
	for r := range was {
		widened = widened || r.kind == Deny && !is[r]
	}
	err = s.file.Fill(func(b *sqlitefile.Batch) {
		b.Exec(`DELETE FROM policy`)
		for r := range is {
			b.Exec(`INSERT INTO policy VALUES (?, ?)`, r.kind, r.addresses.String())
			widened = widened || r.kind != Deny && !was[r]
		}
	})
	return widened, err
}

type policyRow struct {
	kind      RuleKind
	addresses frontier.Range
}

func (p Policy) rows() map[policyRow]bool {
	rows := map[policyRow]bool{}
	for kind, ranges := range p {
		for _, r := range ranges {
			rows[policyRow{kind, r}] = true
		}
	}
	return rows
}
