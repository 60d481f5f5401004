//! What each line of the story claims is looked up in the recorded events, and in raft-rs's own log.

use super::random;
use raftlab::run::Run;
use raftlab::scenario::{MessageKind as Kind, Time};
use raftlab::story::{Line, Topic};
use raftlab::trace::{Event, Message, NodeId, ProcessStatus, Record, State, View};
use regex::Regex;

/// A line, and the record of the run around it.
struct Evidence<'a> {
    run: &'a Run,
    line: &'a Line,
    /// The node that the line's text names first.
    subject: NodeId,
    before: &'a State,
    records: &'a [Record],
    /// Each message with the cursor and the time of its delivery.
    deliveries: &'a [(u32, Time, Message)],
}

impl Evidence<'_> {
    fn nodes(&self, names: &str) -> Vec<NodeId> {
        let words = names.split([' ', ',']);
        words.filter_map(|word| self.run.trace.node_named(word)).collect()
    }

    fn node(&self, name: &str) -> NodeId {
        self.nodes(name)[0]
    }

    /// The events of this instant, from the line's own on.
    fn rest_of_instant(&self) -> impl Iterator<Item = &Event> {
        let rest = self.records[self.line.cursor as usize - 1..].iter();
        let same_time = rest.take_while(|record| record.time == self.line.time);
        let events = same_time.map(|record| &record.event);
        events.take_while(|event| !matches!(event, Event::Statement(_)))
    }

    fn sends(&self, from: NodeId, kind: Kind, to: Option<NodeId>) -> bool {
        self.rest_of_instant().any(|event| {
            matches!(event, Event::Sent { message, .. }
                if (message.from, message.kind) == (from, kind) && to.is_none_or(|to| to == message.to))
        })
    }

    /// Whether the subject logs this text now. It is always true for etcd, whose model rewords
    /// raft-rs's lines.
    fn logs(&self, text: &str) -> bool {
        self.before.has_servers()
            || self.rest_of_instant().any(|event| {
                matches!(event, Event::Logged { node, text: logged, .. }
                    if *node == self.subject && logged.contains(text))
            })
    }

    /// What the subject has been given so far, the latest first.
    fn received(&self) -> impl Iterator<Item = (Time, &Message)> {
        let earlier =
            self.deliveries.iter().rev().filter(|(cursor, ..)| *cursor < self.line.cursor);
        earlier
            .map(|(_, time, message)| (*time, message))
            .filter(|(_, message)| message.to == self.subject)
    }

    fn has_received(&self, senders: &str, wanted: impl Fn(&Message) -> bool) -> bool {
        let has_sent =
            |from| self.received().any(|(_, message)| message.from == from && wanted(message));
        self.nodes(senders).into_iter().filter(|node| *node != self.subject).all(has_sent)
    }

    fn has_on_disk(&self, node: NodeId, index: &str) -> bool {
        let logs = &self.run.trace.logs;
        let entry = logs.ancestor(self.before[self.subject].log.last, number(index));
        logs.holds(self.before[node].disk.last, entry)
    }

    fn client_node(&self) -> NodeId {
        self.line.nodes.iter().next().unwrap()
    }
}

fn number(text: &str) -> u32 {
    text.parse().unwrap()
}

type Check = fn(&Evidence, &[&str]) -> bool;

/// In a pattern, N is a node, L a list of nodes, K a number and T a duration.
const CLAIMS: &[(&str, Check)] = &[
    ("L ha(?:s|ve) #K on disk: ", |at, said| {
        at.nodes(said[0]).into_iter().all(|node| at.has_on_disk(node, said[1]))
    }),
    ("L ha(?:s|ve) acknowledged #K.* But L only said so", |at, said| {
        at.has_received(said[0], |ack| {
            ack.kind == Kind::AppendResponse && ack.index >= number(said[1])
        }) && at.nodes(said[2]).into_iter().all(|node| !at.has_on_disk(node, said[1]))
    }),
    ("and sends it to L", |at, said| {
        at.nodes(said[0]).into_iter().all(|to| at.sends(at.subject, Kind::Append, Some(to)))
    }),
    ("forwards the request to its leader, N", |at, said| {
        let to = Some(at.node(said[0]));
        [Kind::Propose, Kind::ReadIndex]
            .into_iter()
            .any(|kind| at.sends(at.client_node(), kind, to))
    }),
    ("with heartbeats to L", |at, said| {
        at.nodes(said[0])
            .into_iter()
            .all(|to| at.sends(at.client_node(), Kind::Heartbeat, Some(to)))
    }),
    ("asks nobody", |at, _| !at.sends(at.client_node(), Kind::Heartbeat, None)),
    ("drops the read and tells nobody", |at, _| {
        at.before[at.client_node()].raft_state.leader.is_none()
            && !at.sends(at.client_node(), Kind::ReadIndex, None)
    }),
    ("raft-rs lets it call no election", |at, _| at.logs("cannot campaign")),
    ("(?:runs out|to campaign)(?: again)?: it ", |at, _| at.logs("starting a new election")),
    ("(?:runs out|to campaign)\\. \\|", |at, _| at.logs("became leader") || at.logs("panic")),
    ("does not take over from N", |at, said| {
        let (_, latest) = at.received().next().unwrap();
        (latest.from, latest.kind) == (at.node(said[0]), Kind::TimeoutNow)
    }),
    (
        "Check-quorum: in the last election timeout \\(T\\) it has had answers from only K of K[,.]",
        |at, said| {
            let (leader, period) = (&at.before[at.subject], at.before[at.subject].tick().0);
            let began = at.line.time - Time(period * leader.tuning.election_ticks);
            let answered = leader.config.voters.filter(|voter| {
                voter == at.subject
                    || at.received().take_while(|(time, _)| *time > began).any(|(_, answer)| {
                        (answer.from, answer.term) == (voter, leader.raft_state.term)
                            && matches!(answer.kind, Kind::AppendResponse | Kind::HeartbeatResponse)
                    })
            });
            at.logs("quorum is not active")
                && (answered.len(), leader.config.voters.len())
                    == (number(said[1]) as usize, number(said[2]) as usize)
        },
    ),
    ("It has been refused by L", |at, said| {
        at.has_received(said[0], |answer| {
            matches!(answer.kind, Kind::VoteResponse | Kind::PreVoteResponse)
                && answer.reject.is_some()
        })
    }),
    ("learnt from N that the membership change #K", |at, said| {
        let (_, latest) = at.received().next().unwrap();
        latest.from == at.node(said[0])
            && latest.commit >= number(said[1])
            && at.logs("fast-forwarded commit")
    }),
    ("no heartbeat or append from its leader, N, for T\\.", |at, said| {
        let term = at.before[at.subject].raft_state.term;
        let latest = at.received().find(|(_, message)| {
            (message.from, message.term) == (at.node(said[0]), term)
                && matches!(message.kind, Kind::Heartbeat | Kind::Append | Kind::Snapshot)
        });
        latest.is_some_and(|(time, _)| (at.line.time - time).rounded().to_string() == said[1])
    }),
    ("L voted for it in term K", |at, said| {
        at.has_received(said[0], |vote| {
            (vote.kind, vote.term, vote.reject) == (Kind::VoteResponse, number(said[1]), None)
        })
    }),
    ("A message from N .* carried term K", |at, said| {
        let (_, latest) = at.received().next().unwrap();
        (latest.from, latest.term) == (at.node(said[0]), number(said[1]))
    }),
    (
        "log \\(last term K, index K\\) is (older than|at least as new as) N's \\(last term K, index K\\)",
        |at, said| {
            let (_, request) = at.received().next().unwrap();
            let [theirs, own] = [(said[0], said[1]), (said[4], said[5])]
                .map(|(term, index)| (number(term), number(index)));
            theirs == (request.log_term, request.index)
                && own == at.run.trace.logs.freshness(at.before[at.node(said[3])].log.last)
                && (theirs < own) == (said[2] == "older than")
        },
    ),
    ("Its priority is higher than N's", |at, said| {
        let (own, (_, request)) = (&at.before[at.subject], at.received().next().unwrap());
        let priority = |node| {
            let given = at.run.trace.settings_of(node).get("priority");
            given.map_or(0, |text| text.parse::<i64>().unwrap())
        };
        priority(at.subject) > priority(at.node(said[0])) && request.index <= own.log.last.index
    }),
    ("It (?:has|had) asked for a snapshot", |at, _| {
        let order = format!("{} tells raft-rs to ask", at.run.trace.name(at.subject));
        at.run.story.until(at.line.cursor).iter().any(|line| line.text.starts_with(&order))
    }),
    ("N has reached its limit of uncommitted entries", |at, said| {
        at.run.trace.settings_of(at.node(said[0])).get("max-uncommitted-size").is_some()
    }),
    ("^N (?:votes|would vote) for", |at, _| at.logs("cast vote")),
    ("Leader's lease", |at, _| at.logs("lease is not expired")),
    ("Its #K is of term K, and the leader's is of term K", |_, said| said[1] != said[2]),
    ("L (?:is|are) down\\.", |at, said| {
        at.nodes(said[0]).into_iter().all(|node| !at.before[node].is_running())
    }),
    ("L (?:is|are) paused\\.", |at, said| {
        at.nodes(said[0]).into_iter().all(|node| at.before[node].status == ProcessStatus::Paused)
    }),
    ("L (?:is|are) cut off from it", |at, said| {
        let (links, own) = (&at.before.links, at.client_node());
        at.nodes(said[0]).into_iter().all(|node| links.is_cut(own, node) || links.is_cut(node, own))
    }),
    ("to or from L are held \\(([^)]*)\\)", |at, said| {
        at.before.holds.iter().any(|hold| hold.written == said[1])
    }),
    ("^N crashes.* had not synced: #K", |at, said| !at.has_on_disk(at.subject, said[1])),
    ("It is committed as #K, and N has applied up to #K", |at, said| {
        let node = &at.before[at.node(said[1])];
        node.commit >= number(said[0]) && node.applied == number(said[2])
    }),
    // After a change of its clock, the trace does not show when a leader's last check was.
    ("The cause is not known\\.", |at, _| {
        let has_new_clock = at.before[at.subject].backlog.tick > Time::ZERO;
        at.line.text.contains("times out") || at.line.text.contains("steps down") && has_new_clock
    }),
    ("#K", |at, said| {
        let is_that = |record: &Record| match record.event {
            Event::Appended { index, .. } => index == number(said[0]),
            _ => false,
        };
        said[0] == "0" || at.records.iter().any(is_that)
    }),
    ("term K", |at, said| {
        let mut terms = at.records.iter().filter_map(|record| match record.event {
            Event::StateChanged { raft_state, .. } => Some(raft_state.term),
            _ => None,
        });
        // A pre-vote is for the next term.
        terms.any(|term| term + 1 >= number(said[0]))
    }),
    ("[ “]N[ ,.']", |at, said| at.nodes(said[0]).len() == 1),
];

fn compiled(pattern: &str) -> Regex {
    let placeholder = Regex::new("(?-u)\\b[NLKT]\\b").unwrap();
    let pattern = placeholder.replace_all(pattern, |found: &regex::Captures| match &found[0] {
        "N" => "(n[0-9]+)",
        "L" => "(n[0-9]+(?:(?:, | and )n[0-9]+)*)",
        "K" => "([0-9]+)",
        _ => "([0-9.]+[a-z]+)",
    });
    Regex::new(&pattern).unwrap()
}

fn record_of(run: &Run) -> (Vec<Record>, Vec<(u32, Time, Message)>) {
    let (mut view, mut records, mut deliveries) = (run.trace.view(0), Vec::new(), Vec::new());
    while let Some(record) = view.step(&run.trace) {
        if let (Event::Delivered(_), Some((flight, _))) = (&record.event, view.state.landed) {
            deliveries.push((record.cursor, record.time, flight.message));
        }
        records.push(record);
    }
    (records, deliveries)
}

#[test]
fn all_that_a_reason_names_is_in_the_trace() {
    let patterns: Vec<Regex> = CLAIMS.iter().map(|(pattern, _)| compiled(pattern)).collect();
    let (name, mut uses, mut wrong) = (compiled("N"), vec![0; CLAIMS.len()], Vec::new());
    for seed in random::seeds(3_000) {
        let (text, run) = random::run(seed);
        // Small appends that overtake each other can set off a storm that is slow to check.
        if run.trace.state.cursor > 500_000 {
            continue;
        }
        let (records, deliveries) = record_of(&run);
        let mut view = View::default();
        for line in run.story.lines.iter().filter(|line| line.topic != Topic::Violation) {
            view.seek(&run.trace, line.cursor - 1);
            let first = name.find(&line.text).and_then(|name| run.trace.node_named(name.as_str()));
            let (subject, before) = (first.unwrap_or(NodeId(0)), &view.state);
            let at = Evidence {
                run: &run,
                line,
                subject,
                before,
                records: &records,
                deliveries: &deliveries,
            };
            let whole = format!("{} | {}", line.text, line.why);
            for (place, pattern) in patterns.iter().enumerate() {
                for found in pattern.captures_iter(&whole) {
                    let said: Vec<&str> =
                        found.iter().skip(1).flatten().map(|part| part.as_str()).collect();
                    uses[place] += 1;
                    if !CLAIMS[place].1(&at, &said) {
                        wrong.push((
                            place,
                            format!("{text}=> at {} “{}”: {whole}\n", line.time.clock(), &found[0]),
                        ));
                    }
                }
            }
        }
        let refusals =
            run.trace.log_lines.iter().filter(|line| line.text.starts_with("cannot campaign"));
        let told = run.story.lines.iter().filter(|line| line.why.contains("call no election"));
        assert!(run.trace.state.has_servers() || refusals.count() == told.count(), "{text}");
    }
    let count = wrong.len();
    wrong.sort_by_key(|(place, text)| (*place, text.len()));
    wrong.dedup_by_key(|(place, _)| *place);
    let shortest: Vec<String> = wrong.into_iter().map(|(_, text)| text).collect();
    assert!(count == 0, "{count} claims are wrong, such as:\n{}", shortest.join("\n"));
    println!("{} claims checked", uses.iter().sum::<u64>());
    let unused = CLAIMS.iter().zip(&uses).filter(|(_, uses)| **uses == 0);
    assert_eq!(unused.map(|((pattern, _), _)| *pattern).collect::<Vec<_>>(), [""; 0]);
}
