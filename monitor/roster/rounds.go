package roster

// calendar says when to crawl. The rests run from the end of one round to the
// start of the next, so they hold for every address that a round may have
// reached, in whatever order, with nothing to remember for each.
type calendar struct {
	crawling  bool
	nextRound Time
	nextFull  Time
}

// NextRound returns the earliest time at which a crawl may begin.
func (r *Roster) NextRound() Time { return max(r.nextRound, r.wokeAt) }

// BeginRound returns a round if one is due. It must come back through [Roster.EndRound].
func (r *Roster) BeginRound(now Time) (Round, bool) {
	if r.crawling || now < r.NextRound() {
		return Round{}, false
	}
	r.crawling = true
	return Round{Started: now, Full: r.config.Full && now >= r.nextFull, Result: Unfinished}, true
}

// EndRound takes a round's counts and result, after its last sighting.
func (r *Roster) EndRound(now Time, round Round) {
	r.advance(now)
	r.crawling = false
	round.Ended = now
	if z := r.mainZone(); round.Result == Finished && (z.inGap() || z.backAt > round.Started) {
		round.Result = Cut
	}
	if round.Whole() {
		r.sweep(round.Started)
	}
	r.remember(round)
	r.nextRound = max(r.nextRound, round.Started.Add(r.config.Every))
	r.config.Record(round)
}

// sweep notes a whole crawl: a node that it missed was not there. That says
// nothing of a zone that never answered, to which this host may have had no route.
func (r *Roster) sweep(from Time) {
	for z := range r.zones {
		if r.zones[z].reached {
			r.zones[z].sweptFrom = from
		}
	}
}

// remember takes in a round of this run or an earlier one.
func (r *Roster) remember(round Round) {
	if round.Whole() {
		r.nextRound = max(r.nextRound, round.Started.Add(r.config.Every))
	}
	if round.Result != Unfinished && round.Connected == 0 { // no servent counted it
		return
	}
	if r.config.Every >= CrawlRest {
		r.nextRound = max(r.nextRound, round.Ended.Add(CrawlRest))
	}
	if round.Full {
		r.nextFull = round.Ended.Add(BrowseRest)
	}
}
