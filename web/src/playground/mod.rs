//! The playground: the cluster, its logs, a row of tabs and the timeline.

mod actions;
mod status;
mod tabs;

pub use actions::Actions;
pub use status::{Breach, Status, provenance, sentence};
pub use tabs::tabs;

use crate::cluster::Cluster;
use crate::etcd::Console;
use crate::lab::{Part, lab, once_loaded};
use crate::logs::Logs;
use crate::timeline::Timeline;
use crate::ui::{button, drawn, paragraph};
use leptos::prelude::*;

#[component]
pub fn Playground() -> impl IntoView {
    provide_context(Console::default());
    let lab = lab();
    let is_etcd = move || {
        lab.read_text(|session| raftlab::etcd::version_of(&session.run.trace.settings).is_some())
    };
    let unsaved = move || {
        view! {
            <div class="banner unsaved">
                {paragraph("", "This run is not saved. It is forgotten when you close or reload the page.")}
                {button("Keep in this browser", move || lab.keep())}
            </div>
        }
    };
    view! {
        {once_loaded(Part::Captions)}
        {once_loaded(Part::Assumptions)}
        <div class="playground" class:etcd=is_etcd>
            <section class="panel stage" aria-label="Cluster">
                {once_loaded(Part::Acts)}
                {drawn(move || lab.is_unsaved(), move |is_unsaved| is_unsaved.then(unsaved).into_any())}
                <Status />
                <Cluster />
                {once_loaded(Part::Exits)}
                <Actions />
            </section>
            <Logs />
            <tabs::Tabs />
            <Timeline />
        </div>
    }
}
