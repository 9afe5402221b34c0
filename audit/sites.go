package audit

import "github.com/bridgectl/bridgectl/analyzers/allowlist"

// A place is what one entry allows: a site of a file.
type place struct {
	file string
	site allowlist.Site
}

func (f *Finding) place() place { return place{f.File, f.Site} }

// perSite returns the first finding of each place.
func perSite(groups ...[]Finding) (first []*Finding) {
	seen := map[place]bool{}
	for _, findings := range groups {
		for i := range findings {
			f := &findings[i]
			if !seen[f.place()] {
				seen[f.place()] = true
				first = append(first, f)
			}
		}
	}
	return first
}

// number returns the findings' sites as new entries are to hold them, and
// whether those entries are sure to match them. See [allowlist.List.Number].
func (r *Result) number(findings []*Finding) (numbered map[place]allowlist.Site, exact bool) {
	numbered = map[place]allowlist.Site{}
	files := map[string]bool{}
	for _, f := range findings {
		numbered[f.place()] = f.Site
		files[f.File] = true
	}
	exact = true
	for _, v := range r.verdicts {
		if !files[v.rel] {
			continue
		}
		sites := v.sites()
		var added []int
		for i, site := range sites {
			if _, ok := numbered[place{v.rel, site}]; ok {
				added = append(added, i)
			}
		}
		list, _ := v.policy.List(v.Kind)
		lines, ok := list.Number(v.Path, sites, added)
		exact = exact && ok
		for i, index := range added {
			site := sites[index]
			site.Line = lines[i]
			numbered[place{v.rel, sites[index]}] = site
		}
	}
	return numbered, exact
}

// sites returns the file's sites in line order.
func (v *verdict) sites() (sites []allowlist.Site) {
	seen := map[allowlist.Site]bool{}
	for _, f := range v.Findings {
		if !seen[f.Site] {
			seen[f.Site] = true
			sites = append(sites, f.Site)
		}
	}
	return sites
}
