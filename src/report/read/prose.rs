//! Reads what the reporter says in English: how many members there are, and what happened to them.

use super::spoken::is_denied;
use crate::report::answer::Origin;
use crate::report::facts::{Claim, ClaimKind};
use crate::report::pattern::{Groups, Pattern};
use crate::report::text::{head, tail};

static SMALL_WORD: Pattern = Pattern::new(concat!(
    r"(?i)(?:^|\s)(?:i|i'm|i've|we|we've|my|our|it|its|it's|the|an?|is|are|was|were|and|but",
    r"|with|this|that|have|has|had|see|get|got|says?|after|when|of|no|not|any)\s",
));
static CLAUSE_END: Pattern =
    Pattern::new(r"[.!?;] |[.!?;]$|, (?:and|but|so|while|only) | but | while |[()]");
static DENIAL: Pattern = Pattern::new(
    r"(?i)(?:\b(?:no|not|never|none|nor|neither|without|nothing|zero)\b|n't)[^.:;!?]*$",
);
/// Phrases that negate the verb after them. "Fails to rejoin" denies the rejoin, but "failed to
/// start: ..." does not deny what follows.
static FAILURE: Pattern = Pattern::new(r"\b(?:unable|cannot|fail(?:s|ed)? to|refuses? to)\b");
static SEARCH: Pattern = Pattern::new(r#"\b(?:e?grep|rg|findstr|Select-String)\b[^:]*$"#);

/// An issue template's list of choices, such as "Mode (standalone or cluster):". It says nothing
/// about the reporter's cluster.
pub(crate) static CHOICES: Pattern = Pattern::new(r"\([^()]*(?: or |/)[^()]*\) ?:");
static SIZE: Pattern = Pattern::new(concat!(
    r"\b(two|three|four|five|six|seven|nine|[2-9])(?:x? |-)(?:[a-z][a-z0-9.-]+ ){0,2}?(?:etcds",
    r"|etcd |node|member|master|server|control.?plane|vm|replica|host|machine|instance|pod)",
    r"|\b(?:cluster of|of(?: the| our| my)?) (two|three|four|five|six|seven|[2-9])\b",
    r"|^[\s+]*replica(?:s|count): *([1-9])\b",
));
/// Words that mark a count as a part of the cluster, as in "the two remaining nodes".
static PART: Pattern = Pattern::new(r"worker|\b(?:existing|remaining|surviving)\b");
static SINGLE: Pattern = Pattern::new(concat!(
    r"\b(?:single|one|1)-(?:node|member|replica)",
    r"|\bsingle (?:etcd )?(?:node|member|host|master|server|instance|replica|control)",
    r"|\bstandalone(?:$|[^ \w/]| [^o]| on)|\b(?:only|just) one (?:etcd )?(?:node|member|replica)",
));
static DOWN: Pattern = Pattern::new(concat!(
    r"\b(?:pulled the plug|died|dead|power(?:ed)?.(?:off|down)|lost power",
    r"|shut(?:ting)? ?(?:down|off)|(?:turned|switched) off|destroyed|uninstall(?:ed|ing)?",
    r"|terminate[ds]|(?:machine|node|instance|host|server|master) (?:has )?fail(?:ed|ure)",
    r"|reclaimed|preempted|retired|decommissioned|scrapped|offline|unplugged|burn(?:ed|t)",
    r"|(?:failed|broken|faulty|lost|lost a|lost the) (?:etcd )?(?:node|member|master|machine",
    r"|server|host|vm|instance)s?|(?:disk|ssd|hardware|psu|motherboard) fail(?:ed|ure)",
    r"|(?:was|were|got|been) deleted|killed|crashed|stopped|halted",
    r"|(?:stop(?:ping)?|kill(?:ing)?|destroy(?:ing)?) (?:etcd on )?(?:both|two|three|[2-4]",
    r"|the majority)|delet(?:ed?|ing) (?:\w+ ){0,3}(?:vm|node|instance|machine|server|master",
    r"|host)s?|(?:lost|took out) (?:both|two|three|one|[1-4])",
    r"|(?:is|are|was|were|went|still|both|been|stay|stays|remain) (?:down|gone|off)",
    r"|(?:shut|power(?:ed)?|turn(?:ed)?|took|take|bring|brought|switch(?:ed)?) (?:\S+ ){1,5}",
    r"(?:down|off)|(?:won't|will not|do not|don't|does not|doesn't|no longer) (?:boot|exist)",
    r"|(?:not|never) (?:coming|came|come) back)\b",
));
/// Things other than machines that can be down, stopped or dead while every member runs.
static NO_MACHINE: Pattern = Pattern::new(concat!(
    r"\b(?:api\w*|api server|kubectl|kubelet|(?:the|whole|my|our) cluster|apps?|application",
    r"|website|link|vpn|tunnel|network|interface|nic|port|firewalld?|selinux|iptables|ufw|swap",
    r"|tls|auth\w*|writes|everything|patroni|ntpd?|chronyd?|pre-?vote)(?: \w+)? (?:is |are ",
    r"|was |went |has |have |been )*(?:dead|died|down|off|gone|offline|stopped|crashed",
    r"|turned off|switched off|shut down)",
    r"|\b(?:stopped|killed|turned off|switched off|shut down) (?:the )?(?:\w+ing|firewalld?",
    r"|selinux|iptables|ufw|swap|tls|ntpd?|chronyd?|vpn|link|interface|nic)\b",
    r"|\bfailed (?:to|with)\b",
));
static PAIR: Pattern = Pattern::new(r"\d (?:and|&) (?:[a-z][\w.-]* ?)?\d\b");
static ANOTHER: Pattern = Pattern::new(r"\b(?:another|one more|a second)\b");
static UP: Pattern = Pattern::new(concat!(
    r"\b(?:(?:is|are|stays?|shows?|all|both|still|keeps?) (?:\w+ )?(?:up|running|alive|active",
    r"|listening)|(?:runs?|starts?|boots?|listens?) on (?:all|both|each|every)",
    r"|started (?:\w+ )?on (?:all|both|each|every)|can (?:log in|ssh|ping)",
    r"|pings? (?:works?|is fine))\b",
));
static FORMERLY: Pattern = Pattern::new(concat!(
    r"\b(?:until|before|used to|had been|initially|at first",
    r"|(?:was|were) (?:all |both )?(?:up|running))\b",
));
static OTHERS: Pattern = Pattern::new(r"\b(?:both|others?|peers?|they|remaining)\b");
static ALL: Pattern = Pattern::new(
    r"\b(?:all|each|every|everywhere|its|there|other (?:node|member|machine|host|server|side))\b",
);
static ADDED: Pattern = Pattern::new(concat!(
    r"\bmember add\b|\b(?:add(?:ed|ing)?|join(?:ed|ing)?|register(?:ed)?) (?:\w+ ){0,2}",
    r"(?:second|2nd|new|another)\b|\bsecond (?:\S+ ){0,2}join|\bkubeadm join\b",
    r"|\bscal(?:ed|ing) (?:\w+ ){0,3}from (?:1|one) to",
));
static SECOND: Pattern = Pattern::new(r"\b(?:second|2nd)\b");
static NETWORK: Pattern = Pattern::new(concat!(
    r"\b(?:firewalld?|iptables|nftables|ufw|security group|network ?policy|acl|vpn|wireguard",
    r"|dhcp|mtu|(?:ips?|address(?:es)?) (?:\w+ ){0,4}changed?",
    r"|chang(?:ed?|ing) (?:\S+ ){0,3}(?:ips?|address(?:es)?)",
    r"|(?:new|different|another) (?:ips?|subnets?|vlans?|networks?))\b",
));
static FOUNDING: Pattern = Pattern::new(concat!(
    r"\b(?:bootstrapping|setting up|trying to (?:set ?up|create|deploy|install|build|bootstrap)",
    r"|(?:fresh|clean|new) (?:install|setup|deployment)|first start)\b",
));
static BACK: Pattern = Pattern::new(concat!(
    r"\b(?:re-?join(?:s|ed|ing)?|re-?connect(?:s|ed|ing)?|unblock(?:ed|ing)?|ifup",
    r"|(?:comes?|came|is|are|was|were|plugged|brought|powered|turned) (?:\w+ )?back",
    r"|(?:network|link|nic|cable|partition|connection|connectivity|traffic) (?:\w+ ){0,2}",
    r"(?:recover(?:s|ed|y)?|restored|heal(?:s|ed)|returns))\b",
));
static ELECTION: Pattern = Pattern::new(concat!(
    r"\b(?:re-?elect(?:ion|ions|ed)|(?:trigger|caus|forc|lead)\w* (?:\w+ ){0,3}elections?",
    r"|(?:higher|greater|larger|bigger) term",
    r"|leader (?:\w+ ){0,2}(?:(?:steps?|stepped) down",
    r"|(?:to|becomes|became) (?:a |the )?follower)|(?:select|elect) (?:a )?(?:new )?leader)\b",
));
static QUORUM_LOST: Pattern = Pattern::new(concat!(
    r"\b(?:(?:lost|loses|losing) (?:its |the |etcd )?quorum",
    r"|quorum (?:is |was |has been )?(?:lost|loss|broken|gone)|(?:loss|lack) of quorum",
    r"|(?:no|broke|breaks|breaking) (?:the |etcd )?quorum",
    r"|majority of (?:\w+ ){1,4}(?:is|are|was|were|went) (?:down|unavailable|lost|gone|offline)",
    r"|scal\w+ (?:\w+ ){0,4}from (?:[235]|two|three|five) (?:\w+ ){0,2}to (?:1|one))\b",
));
static HOW_MANY: Pattern = Pattern::new(r"\b(both|two|three|four|[234])(?: of| [a-z]|$)");

/// A digit after these names a machine, and does not count machines.
static LABEL: Pattern = Pattern::new(
    r"(?:(?:node|member|server|master|host|machine|vm|pod|number)s? |\d (?:and|&) |[#.-])$",
);

const CLAIMS_MAX: usize = 200;

/// Whether the text reads like a sentence, not like a program's output.
pub(super) fn is_sentence(text: &str) -> bool {
    SMALL_WORD.is_in(head(text, 400))
}

/// Whether the text begins in the reporter's own words, though it may go on to quote a message.
pub(super) fn is_narration(text: &str) -> bool {
    let opening = text.split([':', '"', '{']).next().unwrap_or(text);
    SMALL_WORD.ranges(head(opening, 400)).count() > 1 && !text.contains(" at term ")
}

/// How a message is spoken of by the text before it on its line.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Mention {
    Pasted,
    Recalled,
    /// "I see no ...", or the argument of a `grep`.
    Absent,
}

pub(super) fn mention(before: &str) -> Mention {
    static SENTENCE_START: Pattern = Pattern::new(r#"[.!?]["'`)]? +[A-Z][a-z']* "#);
    let before = tail(before, 200);
    // An earlier sentence may have quoted a message, colon and all.
    let before = SENTENCE_START
        .ranges(before)
        .last()
        .filter(|start| is_sentence(&before[start.start..]))
        .map_or(before, |start| {
            before[start.start + 1..].trim_start_matches(['"', '\'', '`', ')'])
        });
    let sentence = before.rsplit(": ").next().unwrap_or(before);
    let is_quoted = sentence.contains(['"', '`', '\'']);
    let starts_like_prose = sentence.len() == before.len()
        && !before.trim_start().starts_with(['[', '{', '"'])
        && !before.starts_with("invalid value ");
    if SEARCH.is_in(before) {
        Mention::Absent
    } else if !starts_like_prose || !(is_sentence(sentence) || is_quoted) {
        Mention::Pasted
    } else if is_denied(sentence) {
        Mention::Absent
    } else if is_quoted || SMALL_WORD.ranges(sentence).count() > 1 {
        Mention::Recalled
    } else {
        Mention::Pasted
    }
}

fn number(word: &str) -> Option<usize> {
    let words = ["both", "two", "three", "four", "five", "six", "seven", "eight", "nine"];
    word.parse()
        .ok()
        .or_else(|| words.iter().position(|known| *known == word).map(|index| index.max(1) + 1))
}

pub(super) fn read(text: &str, origin: Origin, claims: &mut Vec<Claim>) {
    if claims.len() >= CLAIMS_MAX {
        return;
    }
    let text = head(text, 2000).replace("**", "").to_lowercase();
    let text = CHOICES.replace(&text, |_| String::new());
    let mut from = 0;
    for end in CLAUSE_END.ranges(&text).chain(std::iter::once(text.len()..text.len())) {
        let words = &text[from..end.start];
        let is_question =
            text[end.clone()].starts_with('?') || words.trim_start().starts_with("if ");
        from = end.end;
        let asserts = |pattern: &Pattern| {
            !is_question
                && pattern
                    .ranges(words)
                    .next()
                    .map(|found| tail(&words[..found.start], 20))
                    .is_some_and(|before| !DENIAL.is_in(before) && !FAILURE.is_in(before))
        };
        let was_any_down = claims.iter().any(|claim| matches!(claim.kind, ClaimKind::Down(_)));
        let mut claim = |kind| claims.push(Claim { origin, kind, words: words.to_owned() });
        // The last digit of a version, as in "3.5 nodes", is not a count.
        let sizes = SIZE.all(words).filter(|size| {
            !PART.is_in(&words[size.range()]) && !words[..size.range().start].ends_with('.')
        });
        let size = sizes
            .filter_map(|size| number(&[size.get(1), size.get(2), size.get(3)].concat()))
            .max();
        if asserts(&DOWN) && DOWN.is_in(&NO_MACHINE.replace(words, |_| String::new())) {
            // In "two of three died", only the number before "of" counts the machines that are
            // down.
            let counted = words.split(" of ").next().unwrap_or(words);
            let count = HOW_MANY
                .first(counted)
                .filter(|count| {
                    count.get(1).len() > 1 || !LABEL.is_in(&counted[..count.range().start])
                })
                .filter(|_| !words.contains("cluster") || words.contains(" of "));
            let is_time = |count: &Groups<'_>| {
                let next = counted[count.range().start..].split(' ').nth(1).unwrap_or("");
                ["day", "hour", "week", "month", "min", "sec", "time", "year"]
                    .iter()
                    .any(|unit| next.starts_with(unit))
            };
            // "Then I stopped another" makes two.
            let least =
                1 + usize::from(PAIR.is_in(words) || (was_any_down && ANOTHER.is_in(words)));
            claim(ClaimKind::Down(
                count
                    .filter(|count| !is_time(count))
                    .and_then(|count| number(count.get(1)))
                    .unwrap_or(least),
            ));
            if let Some(size) = size.filter(|_| words.contains(" of ") || words.contains("cluster"))
            {
                claim(ClaimKind::Size(size));
            }
        } else if let Some(size) = size.or(SINGLE.is_in(words).then_some(1)) {
            claim(ClaimKind::Size(size));
        }
        if asserts(&UP) && !FORMERLY.is_in(words) {
            claim(ClaimKind::Up {
                all: ALL.is_in(words) && !words.contains("all other"),
                others: OTHERS.is_in(words),
            });
        }
        if asserts(&ADDED) {
            claim(ClaimKind::Added { second: SECOND.is_in(words) });
        }
        let simple = [
            (&NETWORK, ClaimKind::Network),
            (&FOUNDING, ClaimKind::Founding),
            (&BACK, ClaimKind::Back),
            (&ELECTION, ClaimKind::Election),
            (&QUORUM_LOST, ClaimKind::QuorumLost),
        ];
        simple
            .into_iter()
            .filter(|(pattern, _)| asserts(pattern))
            .for_each(|(_, kind)| claim(kind));
    }
}
