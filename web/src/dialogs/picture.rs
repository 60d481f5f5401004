//! Turns a drawing on the page into a file that needs no style sheet.

use crate::ui::svg::px;
use leptos::prelude::{document, window};
use wasm_bindgen::JsCast;
use web_sys::{Element, XmlSerializer};

/// What the style sheets say of a drawing, and SVG also takes as attributes.
const PROPERTIES: [&str; 14] = [
    "fill",
    "fill-opacity",
    "stroke",
    "stroke-width",
    "stroke-opacity",
    "stroke-dasharray",
    "stroke-linecap",
    "stroke-linejoin",
    "opacity",
    "font-family",
    "font-size",
    "font-weight",
    "text-anchor",
    "paint-order",
];

/// The height of a line of notes.
const NOTE_PX: f64 = 18.0;

/// `notes` are written under the drawing, one on each line.
pub fn as_file(id: &str, notes: &[String]) -> Option<String> {
    let drawing = document().get_element_by_id(id)?;
    let copy: Element = drawing.clone_node_with_deep(true).ok()?.unchecked_into();
    let (shown, copied) =
        (drawing.query_selector_all("*").ok()?, copy.query_selector_all("*").ok()?);
    for place in 0..shown.length() {
        let style = window().get_computed_style(shown.get(place)?.unchecked_ref()).ok()??;
        let shape: Element = copied.get(place)?.unchecked_into();
        for property in PROPERTIES {
            shape.set_attribute(property, &style.get_property_value(property).ok()?).ok()?;
        }
    }

    let size = drawing.get_attribute("viewBox")?;
    let mut lengths = size.split(' ').skip(2).map(js_sys::parse_float);
    let (width, mut height) = (lengths.next()?, lengths.next()?);
    let create = |tag| document().create_element_ns(drawing.namespace_uri().as_deref(), tag).ok();
    let panel = window().get_computed_style(&drawing.closest(".panel, dialog").ok()??).ok()??;
    let ink = panel.get_property_value("color").ok()?;
    for note in notes {
        height += NOTE_PX;
        let (line, baseline) = (create("text")?, px(height - 6.0));
        let font = [("font-family", "sans-serif"), ("font-size", "12")];
        for (name, value) in [("x", "12"), ("y", &baseline), ("fill", &ink)].into_iter().chain(font)
        {
            line.set_attribute(name, value).ok()?;
        }
        line.set_text_content(Some(note));
        copy.append_child(&line).ok()?;
    }

    let (paper, width, height) = (create("rect")?, px(width), px(height));
    copy.set_attribute("viewBox", &format!("0 0 {width} {height}")).ok()?;
    for (name, length) in [("width", &width), ("height", &height)] {
        copy.set_attribute(name, length).and_then(|()| paper.set_attribute(name, length)).ok()?;
    }
    paper.set_attribute("fill", &panel.get_property_value("background-color").ok()?).ok()?;
    copy.prepend_with_node_1(&paper).ok()?;
    let markup = XmlSerializer::new().ok()?.serialize_to_string(&copy).ok()?;
    Some(markup.replace(is_forbidden_in_xml, "\u{fffd}"))
}

/// XML 1.0 cannot hold these even as references, and browsers write them out as they are.
fn is_forbidden_in_xml(char: char) -> bool {
    char < ' ' && !matches!(char, '\t' | '\n' | '\r') || matches!(char, '\u{fffe}' | '\u{ffff}')
}
