//! The strict reconfiguration check rejects an add or a remove.

use super::surroundings::is_unexplained;
use super::{Account, Finding, Layer, NO_RISK, Rule, Strength, quorum};
use crate::report::case::Case;
use crate::report::cluster::{Member, Who};
use crate::report::facts::{Change, Event, Id, Key, Symptom, Voice, What};
use crate::report::pattern::Pattern;
use crate::report::plan::{Action, Look, Plan};
use crate::report::script::Script;
use crate::report::url::Url;

pub(super) static RULE: Rule = Rule {
    id: "reconfig-refused",
    layer: Layer::Reconfiguration,
    symptoms: &[PRECHECK, STALE_MEMBER, JOIN_FAILS, LATER_JOINER],
    find,
};

/// kubeadm and Talos ask every listed member for its status, and give up before etcd would refuse.
/// RKE leaves etcd's reason out.
const PRECHECK: Symptom = Symptom::new(&[
    "etcd cluster is not healthy",
    "is not started, all members must be running",
    "is not healthy; all members must be healthy",
    "is insufficient to maintain quorum if upgrade",
    "Failed to add etcd member",
])
.said_by(Voice::Client);

const STALE_MEMBER: Symptom = Symptom::new(&[
    "still",
    "remain",
    "not remov",
    "without remov",
    "never remov",
    "stale",
    "orphan",
])
.only_if(|text| {
    static SAID: Pattern = Pattern::new(
        r"(?ix) \b(?:still|remains?)\ (?:\w+\ ){0,3}(?:in|as)
              \ (?:\w+\ ){0,2}(?:member\ list|etcd\ member)
            | \b(?:not|without|never)\ remov\w+\ (?:\w+\ ){0,3}from\ (?:the\ )?etcd
            | \b(?:stale|orphan\w*)\ (?:etcd\ )?member",
    );
    SAID.is_in(text)
})
.about(&[&[
    "member*",
    "still listed|still in|still there|still present|still shows|left behind|leftover|\
         not removed|n't removed|not cleaned|stale|orphan*",
]]);

pub(super) const JOIN_FAILS: Symptom =
    Symptom::new(&["cant ", "not ", "n't ", "unable", "fail", "stuck"])
        .only_if(|text| {
            static SAID: Pattern = Pattern::new(
                r"(?ix) (?:\bnot|n't|\bcant|cannot|unable\ to|fail\w*\ to|stuck)
              \ (?:\w+\ ){0,2}(?:re-?)?(?:join|add)
            | \bjoin\w*\ (?:\w+\ ){0,4}(?:fail|stuck)",
            );
            SAID.is_in(text)
        })
        .about(&[&[
            "join*|rejoin*|re-join*|add|adding|replacement",
            "fail*|hang*|hung|stuck|cannot|can't|cant|unable|timeout|times out|timed out|error",
        ]]);

/// A joiner that comes after others have joined, so the network and the token are right.
const LATER_JOINER: Symptom =
    Symptom::new(&["third", "3rd", "fourth", "4th", "replac", "not ", "n't "])
        .only_if(|text| {
            static SAID: Pattern = Pattern::new(
                r"(?ix) \b(?:third|3rd|fourth|4th|replac(?:e|ed|ing|ement))\ (?:[\w-]+\ ){0,3}
            (?:master|server|control|member|etcd|node)",
            );
            SAID.is_in(text)
        })
        .about(&[
            &[
                "new|another",
                "master|server|control plane|control-plane|member|node",
                "after delet*|after remov*|after terminat*|old one|failed one|dead|replac*",
            ],
            &["replacement"],
        ]);

const SETTLE: &str = "Look in the log of the member that was asked for `not healthy for \
                      reconfigure` or `rejecting member`.";

/// The change that was refused, and the member that stands in its way.
struct Refused {
    change: Change,
    subject: Member,
    blocker: Option<Who>,
    /// The client URL that an installer could not reach.
    silent: Option<Url>,
    by_v2: bool,
    /// Whether the refusal is about members that never started, as opposed to disconnected ones.
    counts_unstarted: bool,
}

/// The v2 client's "has no leader", as the answer to a membership command in a cluster that works.
fn disguised<'a>(case: &Case<'a>) -> Option<&'a Event> {
    let mut pairs = case.facts.events.windows(2);
    let answer = pairs.find(|pair| {
        matches!(pair[0].what, What::Asked { .. }) && pair[1].what == What::V2NoLeader
    })?;
    Some(&answer[1]).filter(|_| {
        case.health.campaign.is_empty()
            && (case.health.working.is_some() || case.voters.is_some_and(|voters| voters > 2))
    })
}

fn find<'a>(case: &'a Case<'a>) -> Option<Finding> {
    let by_server =
        case.first(|what| matches!(what, What::ReconfigRefused { change: Some(_), .. }));
    let by_client = case.first(|what| matches!(what, What::ReconfigRefused { change: None, .. }));
    let precheck = || case.first(|what| PRECHECK.is(what));
    let Some(refusal) = by_server.or(by_client).or_else(|| disguised(case)).or_else(precheck)
    else {
        return leftover(case);
    };
    let is_precheck = PRECHECK.is(&refusal.what);
    let refused = Refused::new(case, refusal);
    let verb = if refused.change == Change::Remove { "remove" } else { "add" };

    let mut account = Account::default();
    if refused.by_v2 {
        account.say(
            "The v2 client words any server error as “has no leader” [], and so it does when etcd \
             refuses a membership change.",
            &[refusal.origin],
        );
    } else if is_precheck {
        account.say(
            "The installer gives up on a change of members []. It does so when a listed member does \
             not answer, or too few would be left.",
            &[refusal.origin],
        );
    } else {
        account.say(format!("etcd refuses to {verb} a member []."), &[refusal.origin]);
    }
    if let Some(answer) = by_client.filter(|answer| answer.origin != refusal.origin) {
        account.say(
            "The client's message [] is about that, and not about reads or writes.",
            &[answer.origin],
        );
    }
    account.say(
        if refused.change == Change::Remove {
            "A removal is allowed only if the members that have been connected for 5 s would still \
             be a quorum."
        } else {
            "An add raises the quorum, so it is allowed only when every voter has been connected \
             for 5 s. The latest releases ask that only of a quorum of the larger cluster."
        },
        &[],
    );
    if let Some(who) = refused.blocker {
        let (name, failure) = (
            case.title(Some(who)),
            case.health.unreachable.get(&who).map(|failures| failures[0].origin),
        );
        match (case.member(who).unstarted, failure.or(case.health.down.get(&who).copied())) {
            (Some(row), _) => {
                account.say(format!("{name} is registered, and has not started []."), &[row])
            }
            (None, Some(line)) => account.say(format!("{name} is not connected []."), &[line]),
            (None, None) => {}
        }
    }
    let last = case.all(|what| what.same_kind(&refusal.what)).next_back()?;
    let success = case
        .all(|what| {
            matches!(
                what,
                What::AddAccepted { .. } | What::MemberAdded { .. } | What::MemberRemoved { .. }
            )
        })
        .rfind(|event| !refused.by_v2 && event.is_after(last));
    if let Some(success) = success {
        account.say("A later change went through [], so this may be over.", &[success.origin]);
    }
    let returned =
        case.all(|what| matches!(what, What::PeerActive { .. })).next_back().filter(|it| {
            success.is_none()
                && it.stream == last.stream
                && it.is_after(last)
                && case.health.unreachable.is_empty()
        });
    if let Some(returned) = returned {
        account.say("A member has connected since [], so this may be over.", &[returned.origin]);
    }
    // Without a quorum every change is refused, and that is only a symptom.
    let is_short =
        case.voters.is_some_and(|voters| case.count_down() > voters.saturating_sub(quorum(voters)));
    let is_outage = case.health.working.is_none() && (is_short || case.health.campaign.len() > 1);
    let strength = match success.or(returned) {
        _ if is_outage => Strength::Conceivable,
        _ if refused.by_v2 || is_precheck || refusal.hearsay => Strength::Likely,
        None => Strength::Proven,
        Some(_) => Strength::Over,
    };
    let title = if refused.by_v2 {
        "“has no leader” is misleading here: the change was refused".into()
    } else if is_precheck {
        "A listed member that does not answer blocks the change".into()
    } else {
        format!("etcd refuses to {verb} a member while another is missing")
    };
    account.conclude(strength, title, NO_RISK, SETTLE, refused.script(case))
}

/// A listed voter that does not run, where no line shows the refusal itself.
fn leftover<'a>(case: &'a Case<'a>) -> Option<Finding> {
    if case.health.outage.is_some() {
        return None;
    }
    let is_small = case.voters.is_some_and(|voters| voters < 3);
    let mut listed = case.cluster.listed.iter().filter(|&&who| case.is_voter(who));
    let unstarted = listed.find_map(|&who| Some((who, case.member(who).unstarted?)));
    let mut account = Account::default();
    let stale = case.first(|what| STALE_MEMBER.is(what)).filter(|_| !is_small);
    let unstarted = unstarted.filter(|_| !is_small);
    let mut strength = Strength::Conceivable;
    let title = if let Some((who, row)) = unstarted {
        let name = case.title(Some(who));
        account.say(format!("{name} is listed as a voter, and has never started []."), &[row]);
        format!("{name} was added and never started, which blocks further joins")
    } else if let Some(stale) = stale {
        let join = case.first(|what| JOIN_FAILS.is(what))?;
        account.say(
            "By your account, a member that is gone is still listed [], and another cannot join \
             [].",
            &[stale.origin, join.origin],
        );
        "A member that is gone is still listed, which blocks further joins".into()
    } else {
        let join = case.first(|what| JOIN_FAILS.is(what)).filter(|_| is_unexplained(case))?;
        let later = case.first(|what| LATER_JOINER.is(what))?;
        account.say(
            "By your account, a member cannot join [], though others did before it []. No line \
             says why. The usual reason is an entry that an earlier machine or attempt has left.",
            &[join.origin, later.origin],
        );
        strength = Strength::Usual;
        "A listed member that does not run may block the join".into()
    };
    account.say(
        "While a voter is missing, etcd refuses to add another member, and installers wait \
            for it.",
        &[],
    );
    let refused = Refused {
        change: Change::Add,
        subject: Member::default(),
        blocker: unstarted.map(|(who, _)| who),
        silent: None,
        by_v2: false,
        counts_unstarted: false,
    };
    account.conclude(strength, title, NO_RISK, SETTLE, refused.script(case))
}

impl Refused {
    fn new(case: &Case<'_>, refusal: &Event) -> Self {
        let asked = case
            .all(|what| matches!(what, What::Asked { .. }))
            .rfind(|asked| asked.origin < refusal.origin);
        let (mut change, mut subject) = (Change::Add, Member::default());
        if let Some(What::Asked { change: asked, name, url, .. }) = asked.map(|asked| &asked.what) {
            let id = Id::from_hex(name).filter(|_| *asked == Change::Remove);
            (change, subject) = (
                *asked,
                Member {
                    id,
                    name: Some(name.clone()).filter(|_| *asked == Change::Add),
                    peer: url.clone(),
                    ..subject
                },
            );
        }
        if let What::ReconfigRefused { change: Some(logged), url, id } = &refusal.what {
            (change, subject) = (
                *logged,
                Member { id: id.or(subject.id), peer: url.clone().or(subject.peer), ..subject },
            );
        }
        let candidates = || {
            (0..case.cluster.members.len()).filter(|&who| {
                !case.member(who).removed
                    && (subject.id.is_none() || case.member(who).id != subject.id)
            })
        };
        let is_missing = |who: &Who| {
            case.health.down.contains_key(who) || case.health.unreachable.contains_key(who)
        };
        let blocker = candidates()
            .find(|&who| case.member(who).unstarted.is_some())
            .or_else(|| candidates().find(is_missing))
            .or_else(|| {
                case.facts.events.iter().find_map(|event| match &event.what {
                    What::Endpoint { url: Some(url), healthy: false } => case.cluster.at(url),
                    _ => None,
                })
            });
        let counts_unstarted = change == Change::Add && refusal.message.contains("started member");
        let silent = Url::find(&refusal.message).filter(|_| PRECHECK.is(&refusal.what));
        let blocker = silent.as_ref().map_or(blocker, |url| case.cluster.at(url));
        Self {
            change,
            subject,
            blocker,
            silent,
            by_v2: refusal.what == What::V2NoLeader,
            counts_unstarted,
        }
    }

    fn script<'a>(&self, case: &'a Case<'a>) -> Script<'a> {
        let mut script = Script::new(case);
        // Until 3.1 the check is off by default, and counts only members that never started.
        let is_old = script.minor < (3, 1);
        if is_old {
            script.set(Key::StrictReconfig, "true");
        }
        let is_unstarted = is_old
            || self.counts_unstarted
            || self.blocker.is_some_and(|who| case.member(who).unstarted.is_some());
        let blocker = match (self.blocker, &self.silent) {
            (None, Some(url)) => {
                script.cast_as(None, &Member { client: Some(url.clone()), ..Member::default() })
            }
            (who, _) => script.machine(who),
        };
        let known = case
            .cluster
            .find(self.subject.id, self.subject.peer.as_ref())
            .filter(|&who| Some(who) != self.blocker);
        let subject = if known.is_some() {
            script.machine(known)
        } else {
            script.cast_as(None, &self.subject)
        };
        let is_removal = self.change == Change::Remove;
        // With more than three voters, a removal leaves a quorum and goes through.
        let count =
            if is_removal || is_old || self.counts_unstarted { 3 } else { script.voters(3) };
        let mut running = script.others(count - 1 - usize::from(is_removal));
        running.extend(is_removal.then(|| subject.clone()));
        let (via, all) = (running[0].clone(), [running.clone(), vec![blocker.clone()]].concat());
        if self.blocker.is_none() && self.silent.is_none() {
            script.assume(format!(
                "A member, {blocker}, is missing. One that connected less than 5 s ago has the \
                 same effect."
            ));
        }
        if is_unstarted {
            script.boot(&running, &running);
            script.member_add(&via, &blocker);
        } else {
            script.boot_with_follower(&blocker, &running, &all);
            script.crash(&blocker);
        }
        script.line("wait 10s");
        script.say(format!(
            "While {blocker} is missing the change is refused, though writes succeed."
        ));
        let removal = format!("member remove {}", subject.id());
        let change = |script: &mut Script<'_>| {
            if is_removal { script.ctl(&via, &removal) } else { script.member_add(&via, &subject) }
        };
        if self.by_v2 && script.minor < (3, 4) && !is_removal {
            script.ask(&via, &format!("member add {subject} {}", subject.peer()), true);
        } else {
            change(&mut script);
        }
        script.line("expect not exit 0");
        script.put(&via, "meanwhile");
        script.line("expect exit 0");

        // The fix leaves the change itself to the operator, who knows it better than the report
        // does. Here it only proves that the fix works.
        let proof = script.captured(|script| {
            script.line("wait 6s");
            change(script);
            script.line("expect exit 0");
        });
        let (look, start) = if is_unstarted {
            let expected = format!("The row of {blocker} says `unstarted`.");
            (Look::Members { expected }, Action::Join(blocker.clone()))
        } else {
            let expected = format!("It lists {blocker}, which does not serve.");
            (Look::Members { expected }, Action::Start(blocker.clone()))
        };
        let summary = format!("Start {blocker} first, and then make the change.");
        let revival = Plan::new(summary, look.clone(), &running, [start], &all);
        let summary = format!("Remove {blocker} first, and then make the change.");
        let removal =
            Plan::new(summary, look, &running, [Action::Remove(blocker.clone())], &running)
                .when(format!("If {blocker} is gone for good, or was added by mistake"));
        for plan in [revival, removal] {
            let plan = plan.advising("Wait 5 s, and then repeat the change that was refused.");
            script.plan(plan.proving("the change is accepted", &proof));
        }
        script
    }
}
