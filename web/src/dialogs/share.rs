//! Hands the run to somebody else: as a link, a file, Markdown or a picture.

use super::picture;
use crate::diagram;
use crate::lab::{Lab, lab};
use crate::playground::provenance;
use crate::ui::{browser, button, drawn, heading, paragraph, prose, row, styled_button};
use leptos::prelude::*;
use raftlab::report::loopback_port;
use raftlab::scenario::link::COMFORTABLE_LENGTH;
use raftlab::session::{Session, share};

pub fn content(_: Callback<()>) -> AnyView {
    let lab = lab();
    // The shared text ends where the playhead is, so that the command line tells the same story.
    lab.go(Session::record_idle_time);
    let url = move || {
        let page = location().href().unwrap_or_default();
        let fragment = lab.read_text(Session::link_fragment)?;
        Some(format!("{}#{fragment}", page.split('#').next().unwrap_or_default()))
    };
    drawn(url, move |url| match url {
        Some(url) => {
            let url = url.clone();
            crate::diagnose::sharing::guarded(move || offers(lab, url.clone()))
        }
        None => paragraph("", "The run has not reached its last line yet."),
    })
}

/// A link to a file on this disk would open nowhere else, and would give its path away.
fn is_served(url: &str) -> bool {
    url.starts_with("http")
}

fn link_field(url: String) -> AnyView {
    let (class, advice) = if url.len() > COMFORTABLE_LENGTH {
        let length = url.len();
        let risk = "chat programs and issue trackers may cut it";
        ("complaint", format!("This link has {length} characters, and {risk}. Send the file."))
    } else {
        ("soft", "The whole run is in the link, after the #. No server sees it.".to_owned())
    };
    let local = loopback_port(&url)
        .map(|port| format!("It opens only on a machine where Raftlab is served at port {port}."));
    let select =
        |event: web_sys::FocusEvent| event_target::<web_sys::HtmlInputElement>(&event).select();
    view! {
        <label class="field wide"><span>"Link"</span><input type="text" readonly prop:value=url on:focus=select /></label>
        {paragraph(class, [advice].into_iter().chain(local).collect::<Vec<_>>().join(" "))}
    }
    .into_any()
}

fn offers(lab: Lab, url: String) -> AnyView {
    let url = Some(url).filter(|url| is_served(url));
    let (name, text, markdown) = lab.peek(|session| {
        let markdown = session.markdown(url.as_deref().unwrap_or_default());
        (StoredValue::new(session.file_name()), session.text().to_owned(), markdown)
    });
    let caveat = lab.peek(|session| share::caveat(session.run.ending.as_ref()?));
    let draft = lab.peek(|session| session.mistake.is_some());
    let advises_link = url.as_ref().is_some_and(|url| url.len() <= COMFORTABLE_LENGTH);
    let style = |is_advised: bool| if is_advised { "primary" } else { "" };
    let copy_link = url.clone().map(|url| {
        styled_button(style(advises_link), "Copy link", move || browser::copy(lab, "Link", &url))
    });
    let handouts = url.is_some().then(|| crate::teach::handouts(lab));
    let unserved =
        "This page is a saved file, so there is no link to it. Send that file, or the scenario.";
    let save_picture = move |label: &'static str, id: &'static str| {
        // Away from the page's badges, a run of another Raft would pass for one of raft-rs.
        let notes = move || Vec::from_iter(lab.peek(provenance).into_iter().map(|(_, text)| text));
        button(label, move || match picture::as_file(id, &notes()) {
            Some(svg) => {
                browser::download(&format!("{}-{id}.svg", name.get_value()), "image/svg+xml", &svg)
            }
            None => lab.tell("There is nothing in that picture yet."),
        })
    };
    view! {
        {caveat.map(|caveat| view! { <div class="banner warn" role="alert">{prose("", caveat)}</div> })}
        {url.map_or_else(|| paragraph("soft", unserved), link_field)}
        {draft.then(|| paragraph("complaint", "This is the last good run, without the edits that have a mistake."))}
        {row(vec![
            copy_link.into_any(),
            styled_button(style(!advises_link), "Download .raft", move || browser::download(&format!("{}.raft", name.get_value()), "text/plain", &text)),
        ])}
        <label class="field wide"><span>"Markdown for an issue"</span><textarea readonly rows="7" prop:value=markdown.clone()></textarea></label>
        {row(vec![button("Copy Markdown", move || browser::copy(lab, "Markdown", &markdown))])}
        {handouts}
        {heading("Pictures of this instant")}
        {row(vec![save_picture("Cluster as SVG", "cluster"), save_picture("Timeline as SVG", "timeline"), save_picture("Diagram as SVG", "diagram")])}
        <div class="diagram" hidden>{document().get_element_by_id("diagram").is_none().then(|| diagram::whole(lab))}</div>
    }
    .into_any()
}
