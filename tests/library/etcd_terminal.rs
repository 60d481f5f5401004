//! What the page shows of an etcd cluster, and what typing at its prompts does.

use crate::support::{finished, parsed, scenarios_in};
use raftlab::etcd::Version;
use raftlab::etcd::host_caption;
use raftlab::scenario::Time;
use raftlab::session::terminal::{Said, first_etcd_scenario};
use raftlab::session::{Destination, Session, Work};
use raftlab::trace::NodeId;

fn opened(text: &str) -> Session {
    let mut session = Session::open(Work::of(text, Time::ZERO), raftlab::run::start);
    while session.catch_up(1_000) {}
    session
}

fn host(session: &Session, name: &str) -> NodeId {
    session.trace().node_named(name).unwrap()
}

fn enter(session: &mut Session, name: &str, typed: &str) {
    session.enter(host(session, name), typed).unwrap();
    while session.catch_up(1_000) {}
    assert_eq!(session.refusal, None, "{typed}");
}

fn running(version: Version) -> Session {
    let mut session = opened(&first_etcd_scenario(version));
    enter(&mut session, "a", "sleep 9");
    session
}

fn last_said(session: &Session) -> Said {
    session.transcript(1).remove(0).said
}

/// Describes each cluster by its nodes and its count of members.
fn clusters(scenario: &str) -> Vec<String> {
    let trace = finished(parsed(&format!("raftlab 1\nset etcd 3.4\n{scenario}"))).trace;
    let (state, clusters) = (&trace.state, trace.state.server_clusters().into_iter());
    clusters
        .map(|one| format!("{}: {}", trace.spaced(one.nodes), state.census(one, one.nodes)))
        .collect()
}

fn server(name: &str, flags: &str) -> String {
    format!(
        "{name}$ etcd --name {name} {flags} --listen-peer-urls @{name}.peer --initial-advertise-peer-urls @{name}.peer \
         --listen-client-urls @{name}.client --advertise-client-urls @{name}.client\nwait 3s\n"
    )
}

#[test]
fn a_member_counts_from_when_it_is_registered_and_runs_only_in_its_own_cluster() {
    let added = "cluster a b c\nhost d e\nwait 9s\nadd d unstarted\n";
    assert_eq!(clusters(added), ["a b c d: 4 registered, 3 running, 3 needed"]);
    let founder = server("d", "--initial-cluster a=@a.peer,b=@b.peer,c=@c.peer,d=@d.peer");
    assert_eq!(
        clusters(&format!("{added}{founder}")),
        ["a b c: 4 registered, 3 running, 3 needed", "d: 4 registered, 1 running, 3 needed"]
    );
}

#[test]
fn learners_and_removed_members_are_left_out_of_the_quorum() {
    assert_eq!(
        clusters("cluster a b c\nhost d\nwait 9s\nadd d learner\nwait 6s\nremove c\nwait 5s"),
        ["a b d: 2 registered, 2 running, 2 needed"]
    );
}

#[test]
fn a_cluster_that_is_down_is_still_a_cluster() {
    assert_eq!(
        clusters("cluster a b\nwait 5s\ncrash a\ncrash b"),
        ["a b: 2 registered, 0 running, 2 needed"]
    );
    assert!(clusters("cluster a b\nwait 5s\ncrash a\ncrash b\nwipe a\nwipe b").is_empty());
}

#[test]
fn two_forced_clusters_are_apart_although_they_share_an_id() {
    let forced = ["a", "b"].map(|name| server(name, "--force-new-cluster")).concat();
    assert_eq!(
        clusters(&format!("cluster a b\nwait 5s\ncrash a\ncrash b\ncut a b\n{forced}")),
        ["a: 1 registered, 1 running, 1 needed", "b: 1 registered, 1 running, 1 needed"]
    );
}

#[test]
fn the_suggested_commands_grow_a_cluster_of_any_version() {
    for version in Version::LINES {
        let mut session = running(version);
        let title = |session: &Session| {
            host_caption(session.state(), host(session, "d")).and_then(|host| host.title)
        };
        let take = |session: &mut Session, label: &str| {
            let offers = session.suggestions(host(session, "d"));
            let (_, line) = offers.iter().find(|(offered, _)| offered == label).unwrap();
            enter(session, "d", line);
        };
        assert_eq!(title(&session).unwrap(), "No etcd");
        for label in ["List members", "Status", "Put", "Add d"] {
            take(&mut session, label);
            assert!(
                matches!(last_said(&session), Said::Printed { code: 0, .. }),
                "{label} on {version}"
            );
        }
        assert_eq!(title(&session).unwrap(), "Never started");
        take(&mut session, "Start to join");
        enter(&mut session, "d", "sleep 6");
        assert!(session.state().server(host(&session, "d")).unwrap().is_serving, "{version}");
        take(&mut session, "Remove d");
        enter(&mut session, "d", "sleep 3");
        assert_eq!(title(&session).unwrap(), "Exited 0", "{version}");
    }
}

#[test]
fn a_paste_runs_as_it_would_in_a_shell() {
    let mut session = running(Version::LINES[5]);
    let pasted = "$ export ETCDCTL_API=3\r\nETCDCTL_ENDPOINTS=\"@a.client\"\r\n\r\n$ sudo etcdctl put k \\\r\n 'two # words'\r\n\
                  c$ systemctl restart etcd\r\ncrash b\r\n";
    enter(&mut session, "d", pasted);
    let recorded = "d% export ETCDCTL_API=3\nd% ETCDCTL_ENDPOINTS=\"@a.client\"\n\
                    d% sudo etcdctl put k \\\n>  'two # words'\nc% systemctl restart etcd\ncrash b\n";
    assert!(session.text().ends_with(recorded), "{}", session.text());
    assert_eq!(session.history(host(&session, "d")).len(), 3);
}

#[test]
fn a_line_that_cannot_run_says_why_and_changes_nothing() {
    let mut session = running(Version::LINES[5]);
    let (a, text) = (host(&session, "a"), session.text().to_owned());
    for (typed, cause) in
        [("ls\ncat <(ls)", "no process substitution"), ("etcdctl put 'k", "a closing '")]
    {
        assert!(session.enter(a, typed).unwrap_err().contains(cause), "{typed}");
    }
    session.enter(a, "etcdctl member remove @e.id\nsleep 1").unwrap();
    while session.catch_up(1_000) {}
    assert!(
        session.refusal.as_ref().unwrap().contains("no member has been registered at e's address")
    );
    assert_eq!(session.text(), text);
}

#[test]
fn the_default_endpoint_works_in_a_new_cluster_and_is_explained_in_a_stored_one() {
    let mut session = running(Version::LINES[5]);
    enter(&mut session, "b", "etcdctl member list");
    assert!(matches!(last_said(&session), Said::Printed { code: 0, .. }));
    let mut session = opened("raftlab 1\nset etcd 3.4\ncluster a b c\n");
    enter(&mut session, "b", "sleep 9; etcdctl member list");
    let Said::Printed { code: 1, reason: Some(reason), .. } = last_said(&session) else { panic!() };
    assert!(reason.contains("listens at http://10.0.0.2:2379"), "{reason}");
}

#[test]
fn completion_knows_the_version_and_the_hosts() {
    let (old, new) = (running(Version::LINES[3]), running(Version::LINES[5]));
    let tab = |session: &Session, typed: &str| {
        session.complete(host(session, "a"), typed).addition().unwrap_or_default()
    };
    for (typed, added) in [
        ("etcdc", "etcdctl "),
        ("etcdctl --endpoints @a.client member pro", "promote "),
        ("etcdctl --endpoints=@a.client,@b", "@b.client "),
        ("etcdctl member remove @c", "@c.id "),
        ("ETCDCTL_API=2 etcdctl cl", "cluster-health "),
        ("etcd --name d \\\n --initial-cluster a=@a.peer,d", "d=@d.peer "),
        ("etcd --initial-cluster=a=@a.peer,d", "d=@d.peer "),
        ("etcd --initial-cl", "--initial-cluster"),
        ("etcd --pre-v", "--pre-vote "),
        ("ls | gre", "grep "),
        ("until sudo journ", "journalctl "),
        ("ls a.etcd/m", "a.etcd/member/"),
        ("etcdctl snapshot status ~/a.etcd/member/snap/d", "~/a.etcd/member/snap/db "),
        ("echo $HOS", "$HOSTNAME "),
    ] {
        assert_eq!(tab(&new, typed), added, "{typed}");
    }
    assert_eq!([tab(&old, "etcd --pre-v"), tab(&old, "etcdctl member pro")], ["", ""]);
}

#[test]
fn every_incident_has_three_acts_that_the_playhead_can_go_to() {
    for (path, text) in scenarios_in("public/scenarios/incidents") {
        let mut session = opened(&text);
        for (act, name) in raftlab::session::ACTS.iter().enumerate().rev() {
            session.head_for(Destination::Act(act));
            while session.catch_up(1_000) {}
            assert!(
                session.state().caption.as_ref().unwrap().starts_with(name),
                "{name} in {path:?}"
            );
        }
    }
}

#[test]
fn a_process_that_gives_up_at_once_shows_its_whole_log_under_a_line_that_a_shell_would_take() {
    let mut session =
        opened(include_str!("../../public/scenarios/incidents/03-unexpanded-variable.raft"));
    session.head_for(Destination::Act(1));
    while session.catch_up(1_000) {}
    let said: Vec<Said> = session.transcript(9).into_iter().map(|entry| entry.said).collect();
    let [Said::Typed { line, .. }, Said::Exited { code: 1, last_words: Some(log), .. }, ..] =
        &said[..]
    else {
        panic!("{said:?}")
    };
    assert!(
        line.contains(" ETCD_ADVERTISE_CLIENT_URLS='http://${COREOS_PRIVATE_IPV4}:2379' "),
        "{line}"
    );
    assert_eq!(log.lines().count(), 9);
}

#[test]
fn a_recalled_line_means_what_was_typed() {
    let mut session = running(Version::LINES[5]);
    enter(&mut session, "a", r#"etcdctl --endpoints @a.client put "it's" "\$HOME \\ ; x""#);
    let recalled = session.history(host(&session, "a")).remove(0);
    assert!(recalled.ends_with(r#"put "it's" "\$HOME \\ ; x""#), "{recalled}");
    enter(&mut session, "a", &recalled);
    assert_eq!(session.history(host(&session, "a")), [&recalled, "sleep 9"]);
}

#[test]
fn a_paste_goes_on_at_the_host_that_a_comment_names_and_stops_where_a_shell_would() {
    let mut session = running(Version::LINES[5]);
    let pasted = "# On b, look:\nhostname\nroot@c:~# for i in 1; do\n> hostname\n> done\n\
                  set -e\nfalse\necho unreached";
    enter(&mut session, "a", pasted);
    let recorded = "b% hostname\nc% for i in 1; do\n> hostname\n> done\n\
                    b% set -e\n> false\n> echo unreached\n";
    assert!(session.text().ends_with(recorded), "{}", session.text());
    assert_eq!(last_said(&session), Said::Printed { code: 1, output: String::new(), reason: None });
}

#[test]
fn the_variables_that_member_add_prints_go_with_the_server_that_is_pasted_under_them() {
    let mut session = running(Version::LINES[5]);
    enter(&mut session, "d", "ETCD_NAME=\"x\"\nETCD_DATA_DIR=\"here\"\netcd\nls; echo $ETCD_NAME");
    let Said::Printed { output, .. } = last_said(&session) else { panic!() };
    assert_eq!(output, "here\n\n");
}

#[test]
fn a_server_that_fails_in_the_foreground_shows_its_log_once_with_the_reason_under_it() {
    let mut session = running(Version::LINES[5]);
    enter(&mut session, "a", "etcd");
    let said: Vec<Said> = session.transcript(2).into_iter().map(|entry| entry.said).collect();
    let [Said::Exited { last_words: None, .. }, Said::Printed { code: 1, output, reason }] =
        &said[..]
    else {
        panic!("{said:?}")
    };
    assert!(output.contains("address already in use") && reason.is_some(), "{said:?}");
}

#[test]
fn the_prompt_waits_for_the_end_of_a_loop_or_a_quote() {
    for typed in ["for i in 1 2; do", "echo 'a", "ls |", "etcd \\", "cat <<END\ntext"] {
        assert!(raftlab::session::terminal::is_unfinished(typed), "{typed}");
    }
    for typed in ["ls", "done", "partition a | b", "cat <<END\nEND", "", "# it's a comment"] {
        assert!(!raftlab::session::terminal::is_unfinished(typed), "{typed}");
    }
}

#[test]
fn a_sign_that_a_shell_would_leave_alone_is_text() {
    let mut session = running(Version::LINES[5]);
    for (typed, value) in [
        ("'a && $b | *'", "a && $b | *"),
        (r#""a; \$b > {c,d}""#, "a; $b > {c,d}"),
        (r"a\|b", "a|b"),
        ("5$", "5$"),
        ("{a}~b!", "{a}~b!"),
        ("http://[::1]:2379", "http://[::1]:2379"),
    ] {
        enter(&mut session, "a", &format!("etcdctl --endpoints @a.client put k {typed}"));
        enter(&mut session, "a", "etcdctl --endpoints @a.client get k");
        let Said::Printed { output, .. } = last_said(&session) else { panic!("{typed}") };
        assert_eq!(output.lines().nth(1), Some(value));
    }
    enter(&mut session, "d", "etcd --name d &\npartition a | b c\ncut a -> b\nput x 1 &");
}

#[test]
fn a_reason_stands_under_a_line_in_which_the_last_client_has_failed() {
    let mut session = running(Version::LINES[5]);
    enter(&mut session, "d", "etcdctl member list | wc -l");
    assert!(matches!(last_said(&session), Said::Printed { code: 0, reason: Some(_), .. }));
    enter(&mut session, "d", "etcdctl member list || etcdctl --endpoints @a.client member list");
    assert!(matches!(last_said(&session), Said::Printed { code: 0, reason: None, .. }));
}

#[test]
fn asking_for_the_version_does_not_change_how_a_host_was_started_before() {
    let mut session = running(Version::LINES[5]);
    enter(&mut session, "a", "systemctl stop etcd\netcd --version");
    let offers = session.suggestions(host(&session, "a"));
    let (_, line) = offers.iter().find(|(label, _)| label == "Start as before").unwrap();
    assert!(line.starts_with("etcd --name a "), "{line}");
}

#[test]
fn a_restart_repeats_the_last_line_that_started_a_server() {
    let port_in_use = "etcd --listen-peer-urls @a.peer";
    for line in ["etcd --version", "etcd -h", "etcd version", "etcd --verison", port_in_use] {
        let mut session = running(Version::LINES[5]);
        enter(&mut session, "a", &format!("{line}\nsystemctl restart etcd\nsleep 3"));
        assert!(session.state().server(host(&session, "a")).unwrap().is_serving, "{line}");
    }
}

#[test]
fn a_host_that_never_got_a_server_going_repeats_its_attempt_but_not_a_question() {
    let failure = |lines: &str| {
        raftlab::run(&format!("raftlab 1\nset etcd 3.4\nhost a\n{lines}\n")).unwrap().failure
    };
    assert_eq!(failure("a$ etcd --bogus\na$ etcd --version\nstart a\nexpect a exited 2"), None);
    let message = failure("a$ etcd --version\nstart a").unwrap().message;
    assert!(message.contains("never been started on a"), "{message}");
}
