//! Under the cluster: the processes that gave up, each with its exit code and its fatal line.

use super::console;
use crate::lab::lab;
use crate::ui::{drawn, styled_button};
use leptos::prelude::*;
use raftlab::etcd::gist;
use raftlab::session::Session;
use raftlab::trace::NodeId;

const LISTED: usize = 3;

/// The latest to have started come first.
fn exits(session: &Session) -> Vec<(NodeId, String, String)> {
    let state = session.state();
    let mut nodes: Vec<NodeId> = state.all().iter().collect();
    nodes.sort_by_key(|node| std::cmp::Reverse(state[*node].started));
    let exit = |node: NodeId| {
        let etcd = state.server(node)?;
        let (code, words) = (etcd.exit_code?, etcd.last_words.as_ref()?);
        Some((node, format!("{} exited with code {code}", session.trace().name(node)), gist(words)))
    };
    nodes.into_iter().filter_map(exit).take(LISTED).collect()
}

#[component]
pub fn Exits() -> impl IntoView {
    let (lab, console) = (lab(), console());
    let exit = move |(node, heading, words): (NodeId, String, String)| {
        let log = styled_button("link", "Its log", move || console.show_log(lab, node));
        view! { <p class="banner bad exit"><span><b>{heading}": "</b><code>{words}</code>" "{log}</span></p> }
    };
    let list = drawn(
        move || lab.read(exits),
        move |exits| exits.iter().cloned().map(exit).collect_view().into_any(),
    );
    view! { <div class="exits">{list}</div> }
}
