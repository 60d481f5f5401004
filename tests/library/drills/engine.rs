//! Seeds, the prompt, the judge's finer points, the debrief and saving.

use super::{attempt, case, kinds, last_output, risks};
use raftlab::drill::{Address, Attempt, Case, Choice, DRILLS};
use std::collections::BTreeSet;

/// Its fault is the simplest: one member's file has a placeholder.
pub const ROLLOUT: usize = 3;
pub const MEND: &str = "etcd-3% sed -i 's|http://${PRIVATE_IPV4}:2379|@etcd-3.client|' \
    /etc/etcd/etcd.conf.yml; systemctl start etcd";

#[test]
fn a_seed_varies_the_names_and_the_member_at_fault_and_nothing_else_does() {
    let cases: Vec<Case> = (0..30).map(|seed| case(ROLLOUT, seed)).collect();
    let victim = |case: &Case| case.hosts.iter().position(|it| it.name == case.cast("etcd-3"));
    assert_eq!(cases.iter().filter_map(victim).collect::<BTreeSet<_>>(), [0, 1, 2].into());
    assert!(cases.iter().map(|it| &it.hosts[0].name).collect::<BTreeSet<_>>().len() > 3);
    assert_eq!(cases[7].text, case(ROLLOUT, 7).text);
    for case in &cases {
        assert!(case.hosts.is_sorted_by_key(|host| &host.name), "the order would tell");
        assert_eq!(case.cast("etcd-4"), case.hosts[3].name);
    }
}

#[test]
fn in_every_drill_the_seed_moves_each_member_that_the_cause_names() {
    for number in 1..=DRILLS.len() {
        let cases: Vec<Case> = (0..12).map(|seed| case(number, seed)).collect();
        let named = ["etcd-1", "etcd-2", "etcd-3", "etcd-4", "etcd-5"].into_iter();
        for part in named.filter(|part| cases[0].cause.concat().contains(&cases[0].cast(part))) {
            let place = |case: &Case| case.hosts.iter().position(|it| it.name == case.cast(part));
            let places: BTreeSet<_> = cases.iter().filter_map(place).collect();
            assert!(places.len() > 1, "{part} in drill {number}");
        }
    }
}

#[test]
fn a_lone_founder_runs_on_any_member_host_at_the_runbooks_address() {
    let mut founders = BTreeSet::new();
    for seed in 0..6 {
        let mut attempt = Attempt::begin(case(11, seed));
        for host in attempt.case.hosts.clone() {
            attempt.enter(&format!("ssh {} 'ip -o addr; pidof etcd'", host.name)).unwrap();
            assert!(last_output(&attempt).contains(&format!("inet {}/", host.address)));
            founders.extend((attempt.exchanges.last().unwrap().code == 0).then_some(host.address));
        }
    }
    assert_eq!(Vec::from_iter(founders), ["10.0.0.1", "10.0.0.2", "10.0.0.3"]);
}

#[test]
fn no_file_of_settings_has_a_comment_that_could_point_at_the_cause() {
    for number in 1..=DRILLS.len() {
        let mut attempt = Attempt::begin(case(number, 1));
        for host in attempt.case.hosts.clone() {
            let draft = attempt.enter(&format!("ssh {} vi /etc/etcd/etcd.conf.yml", host.name));
            let text = draft.unwrap().unwrap().text;
            assert!(text.contains("data-dir") && !text.contains('#'), "{number}: {text}");
        }
    }
}

#[test]
fn a_hint_or_a_solution_that_names_a_harmful_command_says_so() {
    const HARMFUL: &str = "rm /,mv /,member remove,member update,etcdctl compact,defrag --,\
        snapshot restore,systemctl stop,systemctl restart,make-cert,force-new,aside,remove the";
    for number in 1..=DRILLS.len() {
        let Case { hints, solution, .. } = case(number, 1);
        for text in hints.into_iter().chain(solution.into_iter().map(|it| it.text)) {
            let is_harmful = HARMFUL.split(',').any(|words| text.contains(words));
            assert!(!is_harmful || text.contains("careful"), "{number}: {text}");
        }
    }
}

#[test]
fn an_endless_loop_is_cut_short_whatever_it_spends_its_work_on() {
    let mut attempt = Attempt::begin(case(ROLLOUT, 5));
    for body in [":", "ls -R / > /dev/null", "journalctl | wc -l", "etcdctl version", "sleep 0.001"]
    {
        let error =
            attempt.enter(&format!("touch /tmp/f; while test 1; do {body}; done")).unwrap_err();
        assert!(error.contains("more work than") && error.contains("for i in"), "{body}: {error}");
    }
    attempt
        .enter("while :; do etcdctl version; ((++i < 100)) || break; done | wc -l; ls /tmp")
        .unwrap();
    assert_eq!((attempt.exchanges.len(), last_output(&attempt)), (1, "200\n"));
}

/// Links hold only a drill and a seed.
#[test]
fn a_link_keeps_its_meaning() {
    let opened = |link| {
        let case = Case::new(Address::parse(link).unwrap());
        format!("{} {}", case.address.number(), case.cast("etcd-1 etcd-2 etcd-3"))
    };
    assert_eq!(
        ["3/1", "surprise/2", "surprise/4294967295"].map(opened),
        ["3 kv-a kv-c kv-b", "8 etcd-2 etcd-1 etcd-3", "1 store1 store0 store2"]
    );
    for link in ["", "3", "0/1", "13/1", "3/-1", "3/4294967296", "3/1/1", "three/1"] {
        assert_eq!(Address::parse(link), None, "{link}");
    }
}

#[test]
fn a_surprise_can_be_any_drill_and_its_address_names_none() {
    let surprises = (0..100).map(|seed| Address::new(Choice::Surprise, seed).unwrap());
    assert_eq!(surprises.clone().map(Address::number).collect::<BTreeSet<_>>().len(), DRILLS.len());
    assert!(surprises.into_iter().all(|it| it.to_string() == format!("surprise/{}", it.seed)));
}

#[test]
fn nothing_that_is_shown_before_the_debrief_names_a_cause_or_a_host() {
    const CAUSES: &str = "quota space disk certificate variable placeholder address database \
        removed wiped mismatch unequal publish quorum";
    for (number, drill) in (1..).zip(DRILLS) {
        let case = case(number, 1);
        assert!(case.alert.name.starts_with("etcd") && case.hints.len() >= 3, "{number}");
        assert!(!case.cause.is_empty() && !drill.summary().is_empty(), "{number}");
        let listed = format!("{} {}", drill.title(), drill.summary()).to_lowercase();
        assert_eq!(CAUSES.split(' ').find(|word| listed.contains(word)), None, "{number}");
        let told = [&listed, &case.alert.text, &case.hints.concat()];
        let is_named = |name: &str| told.iter().any(|text| text.contains(name));
        assert!(!case.hosts.iter().any(|host| is_named(&host.name)), "{number}");
    }
}

#[test]
fn the_prompt_has_only_the_shell_and_a_refusal_changes_nothing() {
    let mut attempt = Attempt::begin(case(ROLLOUT, 5));
    assert!(attempt.history().is_empty() && attempt.exchanges.is_empty());
    let start = attempt.case.cast("start etcd-3");
    for (typed, refusal) in [
        (start.as_str(), "only the shell"),
        ("expect leader", "only the shell"),
        ("@leader% ls", "only the shell"),
        ("true && sudo fail-disk off", "no program `fail-disk`"),
        ("if true; then env /bin/change-ip 10.0.0.9; fi", "no program `change-ip`"),
        ("vi ~/notes", "plain path"),
        ("exit", "began on"),
        (&"ssh 10.0.0.2\nexit\n".repeat(251), "may have 500 lines"),
        ("rsync -a a b:", "`scp -r PATH HOST:PATH`"),
        ("find / -mtime -1", "`find -mtime` is not simulated. `find DIRECTORY` knows"),
        ("curl localhost:2379/metrics", "Try `curl http://HOST:2379/health`"),
        ("while true; do date; sleep 1; done", "would never end, and there is no Ctrl+C here. To"),
        ("until false; do date; done | tail", "would never end"),
        ("openssl req -new", "`make-cert` makes certificates."),
        ("mount", "no program `mount`. `df -h`"),
        ("tail -f /var/log/syslog", "`journalctl -fu etcd` follows"),
        ("/usr/bin/strace ls", "Type a letter"),
        ("sort -V", "Leave that part out"),
        ("a=(1 2)", "Use plain variables"),
        ("ssh nowhere", "gets no answer"),
        ("vi /var/lib/etcd", "not a text file"),
        ("touch /tmp/half; p=perl; $p", "no program `perl`"),
        ("echo 'open", "expected"),
        ("journalctl -p err", "Try `journalctl -u etcd -n 20`"),
        ("touch /tmp/late; sleep 1h", "taken back"),
    ] {
        let error = attempt.enter(typed).unwrap_err();
        assert!(error.contains(refusal), "{typed}: {error}");
    }
    attempt.enter("ls /tmp").unwrap();
    assert_eq!((attempt.exchanges.len(), last_output(&attempt)), (1, ""));
    assert_eq!(attempt.elapsed(), raftlab::drill::TYPING_TIME);
    assert_eq!(attempt.complete("etcdctl member remove @").words, [""; 0]);
    assert_eq!(attempt.complete("fail-").words, [""; 0]);
}

#[test]
fn ssh_and_the_editor_repair_a_member_as_a_person_would() {
    let mut attempt = Attempt::begin(case(ROLLOUT, 2));
    let name = attempt.case.cast("etcd-3");
    let host = attempt.case.hosts.iter().find(|host| host.name == name).unwrap().clone();
    attempt.enter(&format!("ssh root@{} 'systemctl is-active etcd'", host.address)).unwrap();
    assert_eq!(last_output(&attempt), "failed\n");
    attempt.enter(&format!("ssh {name}\nsystemctl cat etcd | less\ncd /etc/etcd")).unwrap();
    assert!(attempt.exchanges[1].output.contains("ExecStart=etcd --config-file /etc/etcd/"));
    let mut draft = attempt.enter("sudo vi etcd.conf.yml").unwrap().unwrap();
    draft.text = draft.text.replace("${PRIVATE_IPV4}", &host.address) + "#\\\n\n#\r\nEOF: 1";
    attempt.save(&draft).unwrap();
    attempt.enter("systemctl start etcd").unwrap();
    attempt.enter("ip a").unwrap();
    assert!(last_output(&attempt).contains(&format!("eth0:\n    inet {}/", host.address)));
    assert_eq!(attempt.host, name);
    attempt.enter("exit").unwrap();
    assert_eq!(attempt.host, attempt.case.hosts[0].name);

    let debrief = attempt.debrief();
    assert_eq!(debrief.verdict.faults, []);
    // The other two members still have the placeholder.
    assert!(debrief.remarks[0].contains("would not outlast a restart"), "{:?}", debrief.remarks);
    assert_eq!(attempt.solved().unwrap().debrief().remarks, [""; 0]);
}

#[test]
fn a_paste_may_go_from_host_to_host() {
    let typed =
        "ssh -t etcd-4\nhostname\nexit\nssh etcd-2 'hostname; echo damage' | grep -vE 'x|damage'";
    let attempt = attempt(case(ROLLOUT, 2), typed);
    let printed: String = attempt.exchanges.iter().map(|it| it.output.as_str()).collect();
    assert_eq!(printed, attempt.case.cast("etcd-4\netcd-2\n"));
    assert_eq!(attempt.host, attempt.case.hosts[0].name);
}

#[test]
fn the_editor_tells_when_a_file_was_not_written() {
    let mut attempt = Attempt::begin(case(ROLLOUT, 2));
    let draft = attempt.enter("vi /etc/ectd/etcd.conf.yml").unwrap().unwrap();
    assert!(attempt.save(&draft).unwrap_err().contains("No such file or directory"));
}

#[test]
fn the_step_that_takes_a_members_data_is_marked_and_not_the_one_during_which_it_exits() {
    let typed = "etcd-1% mv /var/lib/etcd /tmp\netcd-2% sleep 35\netcd-1% systemctl is-active etcd";
    let attempt = attempt(case(ROLLOUT, 1), typed);
    assert_eq!(
        (risks(&attempt), last_output(&attempt)),
        (vec!["StrandedVoter".into()], "failed\n")
    );
}

#[test]
fn the_judges_own_writes_do_not_fill_a_small_quota() {
    let solved = Attempt::begin(case(2, 1)).solved().unwrap();
    assert_eq!(solved.debrief().remarks, [""; 0]);
}

#[test]
fn a_cluster_that_only_looks_healthy_fails_and_checking_leaves_no_trace() {
    let mut attempt = attempt(case(ROLLOUT, 3), &format!("{MEND}\netcd-3% rm -r /var/lib/etcd"));
    assert_eq!(risks(&attempt), ["RemovedWithoutBackup"]);
    let (verdict, elapsed) = (attempt.verdict(), attempt.elapsed());
    assert_eq!((kinds(&verdict.faults), verdict.has_relapsed), (vec!["Unhealthy".into()], true));
    assert_eq!(attempt.elapsed(), elapsed);
    attempt.enter("etcdctl get /drill --prefix").unwrap();
    assert_eq!(last_output(&attempt), "");
}

#[test]
fn a_write_can_be_put_back_from_a_copy_but_not_guessed_from_another() {
    let mut attempt = attempt(case(ROLLOUT, 4), MEND);
    attempt.enter("value=$(etcdctl get /orders/1002 --print-value-only)").unwrap();
    attempt
        .enter("etcdctl put /orders/1002 $(etcdctl get /orders/1001 --print-value-only)")
        .unwrap();
    assert_eq!(risks(&attempt), ["ServesWithout"]);
    let told = attempt.verdict().faults[0].to_string();
    assert!(told.starts_with("1 acknowledged write is missing, such as /orders/1002."), "{told}");
    attempt.enter("etcdctl put /orders/1002 $value").unwrap();
    assert!(attempt.into_verdict().is_repaired());
}

#[test]
fn the_debrief_names_writes_beyond_saving_and_its_replay_is_a_scenario() {
    let attempt = attempt(case(12, 1), "etcd-1% systemctl stop etcd; rm -r /var/lib/etcd");
    let debrief = attempt.debrief();
    assert!(debrief.remarks[0].ends_with("did not count: /orders/1009 and /orders/1010."));
    let replay = attempt.scenario();
    assert!(replay.contains("This destroyed the last copy of 4 acknowledged writes."), "{replay}");
    assert_eq!(raftlab::run(&replay).unwrap().failure, None);
}
