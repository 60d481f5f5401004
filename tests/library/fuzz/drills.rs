//! A drill's address, what is typed at its prompt, and what the page stores of it.

use super::{Mutator, fuzz, mutator_of};
use raftlab::drill::{Address, Attempt, Case, Choice, DRILLS, Outcome, Saved};

/// Commands that no solution has.
const LOOKING_AROUND: &str = "\
ssh etcd-2
ssh etcd-3 'journalctl -u etcd -n 20 | grep -i error' | tail -3
exit
vi /etc/etcd/etcd.conf.yml
etcdctl endpoint status --cluster -w table
etcdctl member list -w json | jq -r '.members[].name'
df -h; du -sh /var/lib/etcd/*; ls -l /var/lib/etcd/member
for host in etcd-1 etcd-2; do curl -s http://$host:2379/health; done
systemctl status etcd | awk '/Active/ { print $2 }'";

/// Each drill's address, and then its solution.
fn attempts() -> Vec<String> {
    let attempt = |number| {
        let case = Case::new(Address::new(Choice::Number(number), 0).unwrap());
        let lines = case.solution.iter().map(|it| format!("ssh {}\n{}\n", it.host, it.text));
        format!("{}\n{}", case.address, String::from_iter(lines))
    };
    (1..=DRILLS.len()).map(attempt).chain([format!("surprise/0\n{LOOKING_AROUND}")]).collect()
}

/// Whether every line was taken.
fn is_played(text: &str) -> bool {
    let mut lines = text.lines();
    let Some(address) = lines.next().and_then(Address::parse) else { return false };
    let mut attempt = Attempt::begin(Case::new(address));
    let mut is_taken = true;
    for line in lines {
        match attempt.enter(line) {
            Ok(Some(draft)) => drop(attempt.save(&draft)),
            Ok(None) => {}
            Err(_) => is_taken = false,
        }
    }
    raftlab::scenario::parse(&attempt.scenario()).unwrap();

    let saved = Saved::from_json(&Saved::of(&attempt, 0, Outcome::Open).to_json()).unwrap();
    let (resumed, refusal) = saved.resume(Case::new(address));
    let outputs = |of: &Attempt| Vec::from_iter(of.exchanges.iter().map(|it| it.output.clone()));
    assert_eq!((outputs(&resumed), refusal), (outputs(&attempt), None));
    resumed.into_verdict();
    is_taken
}

#[test]
fn no_command_breaks_a_drill_or_its_saved_attempt() {
    let make = |mutator: &mut Mutator| mutator.variant(4, |_| true);
    fuzz(mutator_of(attempts(), |_| true), 20, make, is_played);
}
