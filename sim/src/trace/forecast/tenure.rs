//! Decides whether a leader is sure to stay leader for a while. It is if no quorum check fails, and
//! no higher term reaches it or the followers that it needs.

use super::routes::{HEARTBEAT, PRE_VOTE, VOTE};
use super::{Doubt, Forecast, times};
use crate::scenario::{MessageKind, Time, Timers};
use crate::trace::{Flight, NodeId, NodeSet, ProcessStatus, Role, Transit};

/// One leader's term, from now until `end`.
#[derive(Clone, Copy)]
struct Tenure<'a> {
    forecast: Forecast<'a>,
    leader: NodeId,
    end: Time,
}

/// What may happen in that time.
struct Unrest {
    /// The nodes that may campaign.
    restless: NodeSet,
    /// The nodes that have or may get a higher term.
    raised: NodeSet,
    /// The first node that may start such a disruption.
    rival: Option<NodeId>,
}

/// A deadline that each of a stream of messages moves to `window` after its arrival.
struct Watchdog {
    deadline: Time,
    window: Time,
}

impl Watchdog {
    fn feed(&mut self, earliest: Time, latest: Time) {
        if latest < self.deadline {
            self.deadline = self.deadline.max(earliest + self.window);
        }
    }

    /// Whether the deadline never passes before `end`, given that one more message arrives by
    /// `next` and later ones are at most `gap` apart.
    fn lasts_until(&self, end: Time, next: Time, gap: Time) -> bool {
        self.deadline > end || next < self.deadline && gap < self.window
    }
}

impl Forecast<'_> {
    /// What may depose `leader` within `span`, or cost it its majority among `supporters`.
    pub(super) fn threat(self, leader: NodeId, supporters: NodeSet, span: Time) -> Option<Doubt> {
        let tenure = Tenure { forecast: self, leader, end: self.now + span };
        let Unrest { raised, rival, .. } = tenure.unrest();
        let config = &self.state[leader].config;
        let needs_all = self.state[leader].tuning.commits_by_groups;
        if raised.contains(leader)
            || !config.is_quorum(supporters - raised)
            || needs_all && !(supporters & raised).is_empty()
        {
            return rival.map(Doubt::Rival);
        }
        (!tenure.passes_checks(raised)).then_some(Doubt::CheckQuorum)
    }

    /// Whether the leader's heartbeats keep every other voter from campaigning.
    pub fn keeps_office(self, leader: NodeId) -> bool {
        self.state[leader].status == ProcessStatus::Up
            && (self.may_stand(leader) & self.successors()).is_empty()
    }

    /// The nodes that may campaign while a client waits, although `leader` leads now.
    pub(super) fn may_stand(self, leader: NodeId) -> NodeSet {
        let tenure = Tenure { forecast: self, leader, end: self.now + self.patience() };
        let Unrest { restless, raised, .. } = tenure.unrest();
        let stays = !raised.contains(leader)
            && tenure.passes_checks(raised)
            && self.state[leader].raft_state.transferee.is_none()
            && self.unapplied_change(leader).is_none();
        if stays { restless | raised } else { NodeSet::EVERY }
    }
}

impl<'a> Tenure<'a> {
    fn unrest(self) -> Unrest {
        let Tenure { forecast, leader, .. } = self;
        let (state, term) = (forecast.state, forecast.state[leader].raft_state.term);
        let others = state.awake().without(leader);
        let restless = others.filter(|node| forecast.is_standing(node) || self.may_time_out(node));
        let mut shielded = state.awake().filter(|node| self.keeps_lease(node));
        let mut raised = others.filter(|node| {
            state[node].raft_state.term > term
                || state[node].is_leader() && state[node].raft_state.term == term
        });
        let mut rival = None;
        for message in forecast.flying().map(|flight| &flight.message) {
            let raises = match message.kind {
                MessageKind::PreVote => false,
                MessageKind::PreVoteResponse => message.reject.is_some(),
                MessageKind::Vote => message.transfer || !shielded.contains(message.to),
                _ => true,
            };
            if raises && message.term > term && !raised.contains(message.to) {
                raised = raised.with(message.to);
                rival.get_or_insert(message.from);
            }
        }
        loop {
            shielded = shielded - raised;
            let wins = |node: NodeId, exchange| {
                let open = (state.awake() - shielded)
                    .filter(|voter| forecast.exchange_barrier(node, voter, exchange).is_none());
                let promised = forecast.promised(node, exchange);
                state[node].config.is_quorum(open.with(node) | promised)
                    || forecast.may_reconfigure(node)
                    || forecast.is_handed_over_to(node)
            };
            let standing = (restless - raised).filter(|node| {
                !state[node].tuning.pre_vote
                    || state[node].raft_state.role == Role::Candidate
                    || wins(node, PRE_VOTE)
            });
            let sources = raised | standing;
            let spreads = |from: NodeId, to: NodeId| {
                let node = &state[from];
                // A node that gets a new term follows no leader, so its restarted timer may run
                // out.
                let speaks = restless.contains(from)
                    || node.is_leader()
                    || node.is_syncing()
                    || self.may_run_out(from);
                let answers_leader = to == leader
                    && state[leader].config.members().contains(from)
                    && forecast.barrier(leader, from, None).is_none();
                forecast.barrier(from, to, None).is_none()
                    && (answers_leader
                        || restless.contains(to) && !shielded.contains(to)
                        || speaks
                            && (!shielded.contains(to) || node.is_leader() || wins(from, VOTE)))
            };
            let mut grown = sources;
            for to in (state.awake() - sources).iter() {
                if let Some(from) = sources.iter().find(|from| spreads(*from, to)) {
                    grown = grown.with(to);
                    rival.get_or_insert(from);
                }
            }
            if grown == raised {
                return Unrest { restless, raised, rival: rival.or(raised.iter().next()) };
            }
            raised = grown;
        }
    }

    fn has_timers(self) -> bool {
        self.forecast.trace.settings.timers == Timers::Auto
    }

    /// The shortest time for which a node waits for its leader, since the first tick may come at once.
    fn shortest_timeout(self, id: NodeId) -> Time {
        let node = &self.forecast.state[id];
        times(node.tuning.election_ticks.saturating_sub(1), node.tick())
    }

    /// Whether a timer that starts now may run out before the end.
    fn may_run_out(self, id: NodeId) -> bool {
        self.has_timers() && self.forecast.now + self.shortest_timeout(id) <= self.end
    }

    fn may_time_out(self, id: NodeId) -> bool {
        let Forecast { state, now, .. } = self.forecast;
        let node = &state[id];
        let deadline = match node.timer {
            Some((due, _)) => due,
            // It may step down, and then its timer starts.
            None if node.is_leader() => now + self.shortest_timeout(id),
            // A node that is not a voter still counts ticks, and may become a voter.
            None if self.forecast.may_reconfigure(id) => self.lease_end(id),
            None => return false,
        };
        self.has_timers() && !self.hears_leader(id, deadline.min(now + self.shortest_timeout(id)))
    }

    /// The time until which a follower is sure to ignore vote requests.
    fn lease_end(self, id: NodeId) -> Time {
        let node = &self.forecast.state[id];
        let heard = node.heard_from(self.leader).filter(|heard| {
            // If the clock's rate has changed since then, the ticks that have passed are not known.
            node.raft_state.leader == Some(self.leader) && *heard >= node.backlog.tick
        });
        heard.map_or(Time::ZERO, |heard| heard + self.shortest_timeout(id))
    }

    fn keeps_lease(self, id: NodeId) -> bool {
        self.forecast.state[id].tuning.check_quorum
            && (id == self.leader || self.hears_leader(id, self.lease_end(id)))
    }

    /// Whether the leader's heartbeats, each of which renews the node's deadline, are sure to keep
    /// it from passing before `end`.
    fn hears_leader(self, id: NodeId, deadline: Time) -> bool {
        let Tenure { forecast, leader, end } = self;
        if !self.beats(id) || forecast.risk(leader, id, MessageKind::Heartbeat).is_some() {
            return deadline > end;
        }
        let mut watchdog = Watchdog { deadline, window: self.shortest_timeout(id) };
        for flight in self.sure_flights(leader, id, MessageKind::Heartbeat) {
            watchdog.feed(flight.due, flight.due);
        }
        let (latency, beat) = (forecast.latency(leader, id), forecast.next_beat(leader));
        watchdog.lasts_until(
            end,
            forecast.now + beat + latency.max,
            beat + (latency.max - latency.min),
        )
    }

    /// Whether the leader sends the node heartbeats, and the node accepts them.
    fn beats(self, id: NodeId) -> bool {
        let state = self.forecast.state;
        let (leader, node) = (&state[self.leader], &state[id]);
        leader.config.members().contains(id)
            && node.raft_state.term <= leader.raft_state.term
            && leader.progress_of(id).matched <= node.log.last.index
    }

    /// Whether answers from a majority keep coming, so that no quorum check fails.
    fn passes_checks(self, raised: NodeSet) -> bool {
        let Tenure { forecast, leader: id, end } = self;
        let (leader, now) = (&forecast.state[id], forecast.now);
        let window = self.shortest_timeout(id);
        let keeps_answering = |voter: NodeId| {
            let heard = leader.heard_from(voter).unwrap_or_default().max(leader.since);
            // If the clock's rate has changed since then, the next quorum check may come at the
            // very next tick.
            let deadline = if heard >= leader.backlog.tick {
                heard + window
            } else {
                leader.backlog.tick.min(heard + window)
            };
            let mut watchdog = Watchdog { deadline, window };
            if raised.contains(voter)
                || !self.beats(voter)
                || forecast.exchange_risk(id, voter, HEARTBEAT).is_some()
            {
                return deadline > end;
            }
            let (there, back) = (forecast.latency(id, voter), forecast.latency(voter, id));
            let answer = forecast.longest_sync(voter) + back.max;
            for flight in self.sure_flights(voter, id, MessageKind::HeartbeatResponse) {
                watchdog.feed(flight.due, flight.due);
            }
            for flight in self.sure_flights(id, voter, MessageKind::Heartbeat) {
                watchdog.feed(flight.due + back.min, flight.due + answer);
            }
            let latest = forecast.next_beat(id) + there.max + answer;
            watchdog.lasts_until(end, now + latest, latest - (there.min + back.min))
        };
        let active =
            leader.config.all_voters().filter(|voter| voter == id || keeps_answering(voter));
        !(leader.tuning.check_quorum && self.has_timers()) || leader.config.is_quorum(active)
    }

    /// The messages of the leader's term that are sure to arrive, on a link that loses none now.
    fn sure_flights(
        self,
        from: NodeId,
        to: NodeId,
        kind: MessageKind,
    ) -> impl Iterator<Item = &'a Flight> {
        let state = self.forecast.state;
        let wanted = (from, to, kind, state[self.leader].raft_state.term);
        state.flights.values().filter(move |Flight { message, sent, transit, .. }| {
            (message.from, message.to, message.kind, message.term) == wanted
                && *transit == Transit::Flying
                && *sent > state.loss_changed
        })
    }
}
