//! The form: what to vary, on how many seeds, in which scenario.

use super::state::{MeasureState, Stage};
use crate::ui::{browser, button, drawn, prose, row, sign_button};
use leptos::prelude::*;
use raftlab::limits;
use raftlab::measure::form::{Addition, FILE_NAME, Form, Row};
use raftlab::scenario::link::COMFORTABLE_LENGTH;

/// As `measure.css` has it. Below this the form stands above the results, and is folded unless
/// it has to be corrected.
const TWO_COLUMNS_PX: i32 = 900;

pub fn form(state: MeasureState) -> AnyView {
    let MeasureState { form, checked, .. } = state;
    let submit = move |event: web_sys::SubmitEvent| {
        event.prevent_default();
        if state.measure() {
            browser::bring_into_view(".measure .results");
        }
    };
    let is_wide = gloo::utils::document_element().client_width() >= TWO_COLUMNS_PX;
    let is_open = Memo::new(move |was_open: Option<&bool>| {
        *was_open.unwrap_or(&is_wide) || *state.stage.read() == Stage::Idle
    });
    let size = move || {
        let runs = checked.read().runs;
        (runs > 0).then(|| super::counted_runs(runs))
    };
    let complaint = |complaint: &Option<(String, Option<String>)>| {
        let shown = complaint.clone().map(|(text, line)| {
            view! { {prose("complaint", text)} {line.map(|line| view! { <code>{line}</code> })} }
        });
        shown.into_any()
    };
    view! {
        <details class="panel setup" open=is_open>
            <summary>"The experiment"</summary>
            // A field loses the focus before anything else is clicked.
            <form aria-label="What to measure" on:submit=submit on:change=move |_| state.change(Form::lift_header)>
                {varied(state)}
                <label class="field">
                    <span>"Seeds for each combination"</span>
                    <input
                        type="text"
                        inputmode="numeric"
                        prop:value=move || form.read().seeds.clone()
                        on:input=move |event| state.edit(|form| form.seeds = event_target_value(&event))
                    />
                </label>
                <label class="field wide">
                    <span>"Scenario"</span>
                    <textarea
                        class="scenario"
                        wrap="off"
                        spellcheck="false"
                        autocapitalize="off"
                        prop:value=move || form.read().scenario.clone()
                        on:input=move |event| state.edit(|form| form.scenario = event_target_value(&event))
                    ></textarea>
                </label>
                <div class="go">
                    <div role="alert">{drawn(move || checked.read().complaint.clone(), complaint)}</div>
                    <div class="row">
                        <button type="submit" class="primary">"Measure"</button>
                        {button("Copy link", move || copy_link(state))}
                        <span class="soft">{size}</span>
                    </div>
                </div>
                {command_line(state)}
            </form>
        </details>
    }
    .into_any()
}

fn varied(state: MeasureState) -> AnyView {
    // One row too many is shown, so that there is something to remove.
    let count = move || state.form.read().varied.len().min(limits::PAGE_VARIED as usize + 1);
    let rows = move |count: &usize| (0..*count).map(|place| setting(state, place)).collect_view();
    let add = move |_| {
        let row = state.form.read_untracked().next_row();
        state.change(|form| form.varied.extend(row));
    };
    view! {
        <fieldset class="varied">
            <legend>"Settings to vary, each with a list of values"</legend>
            {drawn(count, move |count| rows(count).into_any())}
            <button type="button" id="vary-more" on:click=add>
                {move || if count() == 0 { "Vary a setting" } else { "Vary another setting" }}
            </button>
        </fieldset>
    }
    .into_any()
}

fn setting(state: MeasureState, place: usize) -> AnyView {
    let own = move || state.form.read().varied.get(place).cloned().unwrap_or_default();
    let put = move |form: &mut Form, row: Row| {
        if let Some(old) = form.varied.get_mut(place) {
            *old = row;
        }
    };
    let options = move || {
        let (mut names, own) = (state.checked.read().settings.clone(), own().name);
        if !names.contains(&own) {
            names.insert(0, own.clone());
        }
        (names, own)
    };
    let draw = |(names, own): &(Vec<String>, String)| {
        let option = |name: &String| {
            view! { <option value=name.clone() prop:selected=name == own>{name.clone()}</option> }
        };
        names.iter().map(option).collect_view().into_any()
    };
    let choose = move |event| {
        let row = state.form.read_untracked().row_for(&event_target_value(&event));
        state.change(|form| put(form, row));
    };
    let type_values = move |event| {
        let row = Row { values: event_target_value(&event), ..untrack(own) };
        state.edit(|form| put(form, row));
    };
    let remove = move || {
        state.change(|form| drop(form.varied.remove(place)));
        browser::focus("vary-more");
    };
    let number = place + 1;
    view! {
        <div class="setting">
            <select aria-label=format!("Setting {number}") on:change=choose>{drawn(options, draw)}</select>
            {sign_button("×", format!("Remove setting {number}"), remove)}
            <textarea
                aria-label=format!("Values of setting {number}")
                rows=move || (1 + own().values.len() / 34).min(6).to_string()
                spellcheck="false"
                autocapitalize="off"
                prop:value=move || own().values
                on:input=type_values
            ></textarea>
        </div>
    }
    .into_any()
}

/// Offers to give the scenario a `measure` line, and measures at once.
pub fn additions(state: MeasureState) -> AnyView {
    let offer = move |label: &'static str, addition| {
        button(label, move || {
            state.form.write().add(addition);
            state.measure();
            browser::focus(super::outcome::STATUS_ID);
        })
    };
    row(vec![
        offer("Add a measured failover", Addition::Failover),
        offer("Add a measured write", Addition::Write),
    ])
}

fn copy_link(state: MeasureState) {
    let page = location().href().unwrap_or_default();
    let page = page.split('#').next().filter(|page| page.starts_with("http"));
    let Some((page, fragment)) = page.zip(state.link_fragment()) else {
        let reason =
            "A saved page has no links, and nor has a run that this browser does not keep.";
        return state.lab.tell(format!("{reason} Download {FILE_NAME} instead."));
    };
    let url = format!("{page}#{fragment}");
    if url.len() > COMFORTABLE_LENGTH {
        let risk = "chat programs and issue trackers may cut it";
        let length = url.len();
        state.lab.warn(format!("This link has {length} characters, and {risk}. Send {FILE_NAME}."));
    }
    browser::copy(state.lab, "Link", &url);
}

fn command_line(state: MeasureState) -> AnyView {
    let command = move || state.checked.read().command.clone();
    let download =
        move || browser::download(FILE_NAME, "text/plain", &state.form.read_untracked().text());
    view! {
        <details class="command">
            <summary>"The same on the command line"</summary>
            <pre tabindex="0" hidden=move || command().is_empty()>{command}</pre>
            <div class="row">
                {button(format!("Download {FILE_NAME}"), download)}
                <button type="button" disabled=move || command().is_empty() on:click=move |_| browser::copy(state.lab, "Command", &untrack(command))>"Copy command"</button>
            </div>
        </details>
    }
    .into_any()
}
