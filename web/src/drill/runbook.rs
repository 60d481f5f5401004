//! What a person on call would know beforehand. It reads the same in every drill, but for the hosts.

use crate::ui::{table, with_code};
use leptos::prelude::*;
use raftlab::drill::{Case, Host, TYPING_TIME};
use raftlab::etcd::unit::{CONFIG_FILE, DATA_DIRECTORY};

pub fn runbook(case: &Case) -> AnyView {
    let row = |host: &Host| {
        let purpose = if host.is_spare { "spare" } else { "member" };
        vec![host.name.clone(), host.address.clone(), purpose.to_owned()]
    };
    let facts = [
        format!(
            "The goal is {} healthy voting members, and no acknowledged write lost that could be \
             saved. The repair must last, and a member that you start or change must survive a restart \
             of its unit. Check tests that, and changes nothing.",
            case.size()
        ),
        format!(
            "etcd {} runs as root, as the unit `etcd`. Its settings are in `{CONFIG_FILE}`, and its \
             data in `{DATA_DIRECTORY}`. Clients use port 2379, and peers 2380.",
            case.version
        ),
        "Backups are in `/var/backups/etcd`. A snapshot that you save appears on every host."
            .into(),
        "`ssh HOST` goes to another host, `scp` copies to one, and `vi FILE` opens an editor."
            .into(),
        format!(
            "Each command lets {} s pass. To wait longer, type `sleep 30`.",
            TYPING_TIME.millis() / 1_000
        ),
    ];
    view! {
        <section class="panel runbook" aria-label="Runbook">
            <h3>"Runbook"</h3>
            {table(&["Host", "Address", "Meant as"], case.hosts.iter().map(row).collect())}
            <ul>{facts.map(|fact| view! { <li>{with_code(&fact)}</li> }).collect_view()}</ul>
        </section>
    }
    .into_any()
}
