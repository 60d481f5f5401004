use super::register::{Judgement, Read, Register};
use crate::trace::Value;
use rand_core::{RngCore, SeedableRng};
use rand_pcg::Pcg32;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Write,
    TimedOutWrite,
    RefusedWrite,
    Read,
}

#[derive(Clone, Copy, Debug)]
struct Call {
    kind: Kind,
    value: Option<Value>,
    start: u32,
    finish: u32,
}

fn random_history(random: &mut Pcg32) -> Vec<Call> {
    use Kind::{Read, RefusedWrite, TimedOutWrite, Write};
    let count = 1 + random.next_u32() % 7;
    let mut instants: Vec<u32> = (1..=2 * count).collect();
    instants.sort_by_cached_key(|instant| instant + random.next_u32() % 8);
    let values = 1 + random.next_u32() % 3;
    let call = |pair: &[u32]| {
        let kinds = [Write, Write, Write, TimedOutWrite, RefusedWrite, Read, Read, Read];
        let kind = kinds[random.next_u32() as usize % kinds.len()];
        // A write of no value is a delete.
        let is_empty = random.next_u32().is_multiple_of(4);
        let value = (!is_empty).then(|| Value::Number(random.next_u32() % values));
        Call { kind, value, start: pair[0].min(pair[1]), finish: pair[0].max(pair[1]) }
    };
    instants.chunks(2).map(call).collect()
}

fn fits_by_brute_force(left: &[Call], current: Option<Value>) -> bool {
    let must_happen = |call: &Call| matches!(call.kind, Kind::Write | Kind::Read);
    !left.iter().any(must_happen)
        || (0..left.len()).any(|position| {
            let mut rest = left.to_vec();
            let next = rest.remove(position);
            next.kind != Kind::RefusedWrite
                && !rest.iter().any(|other| must_happen(other) && other.finish < next.start)
                && (next.kind != Kind::Read || next.value == current)
                && fits_by_brute_force(&rest, next.value)
        })
}

fn judge(history: &[Call], mut budget: u64) -> Judgement {
    let mut register = Register::default();
    let mut instants: Vec<(u32, usize)> = (history.iter().enumerate())
        .flat_map(|(id, call)| [(call.start, id), (call.finish, id)])
        .collect();
    instants.sort_unstable();
    for (now, id) in instants {
        let (Call { kind, value, start, finish }, id) = (history[id], id as u32);
        let judgement = match (kind, now == start) {
            (Kind::Read, true) | (Kind::TimedOutWrite, false) => continue,
            (_, true) => {
                register.begin_write(id, value, start);
                continue;
            }
            (Kind::Read, false) => register.read(Read { id, value, start, finish }, &mut budget),
            (Kind::Write, false) => register.finish_write(id, finish),
            (Kind::RefusedWrite, false) => register.withdraw_write(id, value, &mut budget),
        };
        if judgement != Judgement::Fits {
            return judgement;
        }
    }
    Judgement::Fits
}

#[test]
fn the_verdict_is_that_of_brute_force() {
    let mut random = Pcg32::seed_from_u64(1);
    let mut fitting = 0;
    for _ in 0..50_000 {
        let history = random_history(&mut random);
        let expected = fits_by_brute_force(&history, None);
        assert_eq!(judge(&history, u64::MAX) == Judgement::Fits, expected, "{history:#?}");
        fitting += u32::from(expected);
    }
    assert!((10_000..40_000).contains(&fitting), "both verdicts must be common: {fitting}");
}

fn in_turn(calls: &[(Kind, u32)]) -> Vec<Call> {
    let call = |(turn, &(kind, value))| Call {
        kind,
        value: Some(Value::Number(value)),
        start: 2 * turn + 1,
        finish: 2 * turn + 2,
    };
    (0_u32..).zip(calls).map(call).collect()
}

#[test]
fn a_stale_read_is_blamed_on_three_calls_however_many_came_before() {
    let mut calls = [(Kind::TimedOutWrite, 1), (Kind::Write, 1), (Kind::Read, 1)].repeat(200);
    calls.extend([(Kind::Write, 2), (Kind::Read, 2), (Kind::Write, 3), (Kind::Read, 2)]);
    assert_eq!(judge(&in_turn(&calls), 100_000), Judgement::Broken(vec![600, 602, 603]));
}

#[test]
fn a_spent_budget_gives_no_verdict() {
    let history = in_turn(&[(Kind::Write, 1), (Kind::Write, 2), (Kind::Read, 1)]);
    assert_eq!(judge(&history, 1), Judgement::Undecided);
}
