//! Keeping a form within a page's size. A value can't be clipped there, so the longest are left out, and stay as they are.

use maud::{Markup, html};
use serde_json::Value;

use super::{clip::html_bytes, fields::text_of, page::Page};

/// The longest text that there can be fits alone.
const ROOM_BYTES: usize = 140 << 10;
/// In an address, the field that has room before any other.
pub const FIRST: &str = "first";

pub struct LeftOut {
    pub name: String,
    fits_alone: bool,
}

/// A form has each value twice: to edit, and to compare with what comes back.
fn cost(value: &Value) -> usize {
    html_bytes(&text_of(value)) + html_bytes(&value.to_string())
}

/// Takes out of a command's values those that its form has no room for.
pub fn take_out(page: &Page, values: &mut Value) -> Vec<LeftOut> {
    let mut fields = Vec::new();
    for (name, value) in values.as_object().into_iter().flatten() {
        // A sheet's fields stand among the command's own.
        match value.as_object() {
            Some(sheet) => {
                fields.extend(sheet.iter().map(|(inner, value)| (cost(value), inner.clone(), format!("/{name}"))))
            }
            None => fields.push((cost(value), name.clone(), String::new())),
        }
    }
    fields.sort_by_key(|(cost, name, _)| (name != page.query.text(FIRST), *cost));
    let mut room = ROOM_BYTES;
    let mut left_out = Vec::new();
    for (cost, name, holder) in fields {
        if let Some(rest) = room.checked_sub(cost) {
            room = rest;
        } else if let Some(Value::Object(holder)) = values.pointer_mut(&holder) {
            holder.remove(&name);
            left_out.push(LeftOut { name, fits_alone: cost <= ROOM_BYTES });
        }
    }
    left_out
}

/// Says what the form lacks. `link` leads to the same form with room for one field.
pub fn notes(page: &Page, left_out: &[LeftOut], link: impl Fn(&str) -> Markup) -> Markup {
    html! {
        @for field in left_out {
            p.warning {
                (page.label(&field.name)) ": "
                @if field.fits_alone { "too long to show with the rest. It stays as it is. " (link(&field.name)) }
                @else { "too long for a page. It stays as it is, and the command line can change it." }
            }
        }
    }
}
