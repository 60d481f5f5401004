//! Repairs that work for a while, and that the judge must not pass.

use super::engine::{MEND, ROLLOUT};
use super::{attempt, case, kinds};
use raftlab::drill::Attempt;

fn faults(number: usize, typed: &str) -> Vec<String> {
    kinds(attempt(case(number, 7), typed).into_verdict().faults)
}

#[test]
fn a_certificate_that_is_about_to_run_out_is_no_repair() {
    let renew = |length| {
        let pki = "/etc/etcd/pki";
        let hosts = "etcd-1,etcd-2,etcd-3";
        format!("etcd-4% make-cert {pki}/peer --ca {pki}/ca --for {hosts} --valid-for {length}")
    };
    assert_eq!(faults(10, &renew("90s")), ["Expiring"]);
    assert_eq!(faults(10, &renew("2d")), ["Expiring"]);
    assert_eq!(faults(10, &renew("30d")), [""; 0]);

    let authority = "etcd-4% make-cert /etc/etcd/pki/ca --valid-for 1h";
    let restarts =
        ["1", "2", "3"].map(|it| format!("\netcd-{it}% systemctl restart etcd")).concat();
    assert_eq!(faults(10, &format!("{authority}\n{}{restarts}", renew("30d"))), ["Expiring"]);
}

#[test]
fn a_disk_that_is_still_nearly_full_is_no_repair() {
    let typed = "etcd-3% systemctl start etcd
        etcd-2% log=/var/log/shipper/debug.log; size=$(ls -l $log | awk '{print $5}')
        etcd-2% truncate -s $((size - 10000000)) $log; systemctl start etcd";
    assert_eq!(faults(1, typed), ["NoRoom"]);
}

#[test]
fn a_running_member_whose_files_were_spoilt_is_no_repair() {
    for spoil in ["rm /var/lib/etcd/member/wal/*", "echo 'name: [' >> /etc/etcd/etcd.conf.yml"] {
        let typed = format!("etcd-3% systemctl start etcd\netcd-1% {spoil}");
        let typed = format!("etcd-2% rm /var/log/shipper/*; systemctl start etcd\n{typed}");
        assert_eq!(faults(1, &typed), ["Fragile"], "{spoil}");
    }
    // Making a copy spoils nothing, so the placeholder on this member is only remarked on.
    let typed = format!("{MEND}\netcd-1% cp /etc/etcd/etcd.conf.yml /etc/etcd/old.yml");
    assert_eq!(faults(ROLLOUT, &typed), [""; 0]);
}

#[test]
fn members_that_were_restored_differently_are_no_repair() {
    let mut case = case(12, 7);
    let restore = case.solution.iter_mut().rfind(|it| it.text.contains("snapshot restore"));
    let restore = &mut restore.unwrap().text;
    *restore = restore.replace("1000000000", "1000");
    let verdict = Attempt::begin(case).solved().unwrap().into_verdict();
    assert_eq!(kinds(&verdict.faults), ["Diverged"]);
    assert!(verdict.headline().contains("would not last"));
}
