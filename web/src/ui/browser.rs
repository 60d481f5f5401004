//! What the page asks of the browser: files, the clipboard, sizes.

use super::svg::Point;
use crate::lab::Lab;
use gloo::events::EventListener;
use gloo::file::{Blob, ObjectUrl};
use leptos::html::Div;
use leptos::prelude::*;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Element, HtmlAnchorElement, HtmlDialogElement, HtmlElement, HtmlTextAreaElement};
use web_sys::{MouseEvent, ResizeObserver, Response, Storage};

pub async fn fetch_bytes(path: &str) -> Option<Vec<u8>> {
    let response: Response =
        JsFuture::from(window().fetch_with_str(path)).await.ok()?.unchecked_into();
    let buffer =
        JsFuture::from(response.ok().then(|| response.array_buffer().ok())??).await.ok()?;
    Some(js_sys::Uint8Array::new(&buffer).to_vec())
}

pub async fn fetch_text(path: &str) -> Option<String> {
    String::from_utf8(fetch_bytes(path).await?).ok()
}

/// `None` where the browser has it turned off.
pub fn storage() -> Option<Storage> {
    window().local_storage().ok().flatten()
}

pub fn stored_keys() -> Vec<String> {
    let keys = storage().into_iter().flat_map(|storage| {
        (0..storage.length().unwrap_or(0)).filter_map(move |place| storage.key(place).ok()?)
    });
    keys.collect()
}

pub fn prefers_stillness() -> bool {
    let query = window().match_media("(prefers-reduced-motion: reduce)");
    query.ok().flatten().is_some_and(|query| query.matches())
}

/// Whether the dark theme is in force, kept up to date.
pub fn prefers_dark() -> Signal<bool> {
    let is_dark = RwSignal::new(false);
    if let Ok(Some(query)) = window().match_media("(prefers-color-scheme: dark)") {
        is_dark.set(query.matches());
        let asked = query.clone();
        let follow = move |_: &web_sys::Event| is_dark.set(asked.matches());
        StoredValue::new_local(EventListener::new(&query, "change", follow));
    }
    is_dark.into()
}

/// False if no element has this ID.
pub fn focus(id: &str) -> bool {
    let element = document().get_element_by_id(id);
    element.is_some_and(|element| element.unchecked_into::<HtmlElement>().focus().is_ok())
}

/// Scrolls to the element, unless it begins in the upper half of the window.
pub fn bring_into_view(selector: &str) {
    let middle = f64::from(gloo::utils::document_element().client_height()) / 2.0;
    if let Ok(Some(element)) = document().query_selector(selector)
        && !(0.0..middle).contains(&element.get_bounding_client_rect().top())
    {
        element.scroll_into_view();
    }
}

/// Whether the event happened in an element that matches.
pub fn is_within(event: &web_sys::Event, selector: &str) -> bool {
    let target = event.target().and_then(|target| target.dyn_into::<Element>().ok());
    target.is_some_and(|target| matches!(target.closest(selector), Ok(Some(_))))
}

/// Whether a field or a dialog has the use of this key. An open dialog has every key, even when
/// nothing in it has the focus.
pub fn is_for_a_control(key: &web_sys::Event) -> bool {
    is_within(key, "input, textarea, select") || find("dialog[open]").is_some()
}

/// Call this before the view changes. A modal dialog blocks the page even after it has been hidden.
pub fn close_dialogs() {
    while let Some(dialog) = find("dialog[open]") {
        dialog.unchecked_into::<HtmlDialogElement>().close();
    }
}

pub fn download(name: &str, kind: &str, text: &str) {
    download_bytes(name, kind, text.as_bytes());
}

pub fn download_bytes(name: &str, kind: &str, contents: &[u8]) {
    const KEPT_MS: u32 = 60_000;
    let url = ObjectUrl::from(Blob::new_with_options(contents, Some(kind)));
    let anchor: HtmlAnchorElement =
        document().create_element("a").expect("a valid tag").unchecked_into();
    anchor.set_href(&url);
    anchor.set_download(name);
    anchor.click();
    gloo::timers::callback::Timeout::new(KEPT_MS, move || drop(url)).forget();
}

pub fn copy(lab: Lab, what: &'static str, text: &str) {
    // The clipboard exists only on https and on loopback.
    let promise =
        window().is_secure_context().then(|| window().navigator().clipboard().write_text(text));
    let text = text.to_owned();
    leptos::task::spawn_local(async move {
        if let Some(promise) = promise
            && JsFuture::from(promise).await.is_ok()
        {
            lab.tell(format!("{what} copied."));
        } else {
            let _ = show_for_copying(what, &text);
        }
    });
}

/// Shows the text, selected, in a dialog above any that is open.
fn show_for_copying(what: &str, text: &str) -> Result<(), JsValue> {
    let dialog: HtmlDialogElement = document().create_element("dialog")?.unchecked_into();
    dialog.set_attribute("aria-label", "Copy by hand")?;
    dialog.set_inner_html(
        r#"<header><h2>Copy by hand</h2>
        <form method="dialog"><button class="sign" aria-label="Close">×</button></form></header>
        <p>The browser would not copy. The text is selected, so press Ctrl+C or ⌘C.</p>
        <label class="field wide"><span></span><textarea readonly rows="12"></textarea></label>"#,
    );
    let part = |selector| dialog.query_selector(selector)?.ok_or(JsValue::NULL);
    part("span")?.set_text_content(Some(what));
    let area: HtmlTextAreaElement = part("textarea")?.unchecked_into();
    area.set_value(text);
    gloo::utils::body().append_child(&dialog)?;
    dialog.show_modal()?;
    area.focus()?;
    area.select();
    let closed = dialog.clone();
    EventListener::once(&dialog, "close", move |_| closed.remove()).forget();
    Ok(())
}

/// The element's width and height, kept up to date.
pub fn size_of(element: NodeRef<Div>) -> Signal<Point> {
    let size = RwSignal::new(Point::new(600.0, 400.0));
    let watch = StoredValue::new_local(None::<(ResizeObserver, Closure<dyn Fn()>)>);
    element.on_load(move |div| {
        let measured = div.clone();
        let measure = Closure::<dyn Fn()>::new(move || {
            let now = Point::new(measured.client_width().into(), measured.client_height().into());
            if now.x > 0.0 {
                super::set_if_new(size, now);
            }
        });
        let observer =
            ResizeObserver::new(measure.as_ref().unchecked_ref()).expect("a valid callback");
        observer.observe(&div);
        watch.set_value(Some((observer, measure)));
    });
    on_cleanup(move || {
        watch.with_value(|watch| watch.iter().for_each(|(observer, _)| observer.disconnect()))
    });
    size.into()
}

/// Where a pointer is, within the element that listens for it.
pub fn pointer(event: &MouseEvent) -> Point {
    let Some(element) = event.current_target().map(JsCast::unchecked_into::<Element>) else {
        return Point::default();
    };
    let frame = element.get_bounding_client_rect();
    let (x, y) = (f64::from(event.client_x()), f64::from(event.client_y()));
    Point::new(x - frame.left(), y - frame.top())
}

pub fn find(selector: &str) -> Option<HtmlElement> {
    document().query_selector(selector).ok().flatten().map(JsCast::unchecked_into)
}

/// For a button that disappears when it is pressed: hands the keyboard's focus to what matches,
/// once that has been drawn.
pub fn focus_next(selector: &'static str) {
    request_animation_frame(move || _ = find(selector).map(|element| element.focus()));
}

/// Keeps a drag with the element that listens for it, wherever the pointer goes.
pub fn capture(event: &web_sys::PointerEvent) {
    let _ = event
        .current_target()
        .map(|target| target.unchecked_into::<Element>().set_pointer_capture(event.pointer_id()));
}
