//! Foundry's loosely typed values: a number may be text, and a list may be an object.

use serde_json::Value;

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn amount(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| text(value).replace(' ', "").parse().ok()).filter(|number| number.is_finite())
}

/// `None` for anything but a plain number, such as a formula.
pub fn whole(value: &Value) -> Option<i32> {
    amount(value).map(|number| number.floor().clamp(-1e6, 1e6) as i32)
}

pub fn entries(value: &Value) -> impl Iterator<Item = &Value> + Clone {
    value.as_array().into_iter().flatten().chain(value.as_object().into_iter().flat_map(|map| map.values()))
}

pub fn items_of<'a>(actor: &'a Value, kind: &'a str) -> impl Iterator<Item = &'a Value> {
    entries(&actor["items"]).filter(move |item| item["type"] == kind)
}

/// A value as a person would read it in the file.
pub fn spelled(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}
