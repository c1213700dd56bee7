//! Reading the JSON that ProtoJSON allows and the quick reader does not: `null` for a field, and `1.0` for 1.

use prost_reflect::{Kind, MessageDescriptor};
use serde_json::Value;

use crate::{
    error::{Error, Result},
    limits::REQUEST_BYTES,
    pb, refusal,
    service::Wire,
};

/// A request with a file may be large, but has no more values than any other.
const MOST_VALUES: usize = REQUEST_BYTES / 2;

/// The second, slower reading. It also finds the field at fault.
pub fn read_again<M: Wire>(bytes: &[u8], first_error: &serde_json::Error) -> Result<M> {
    // A tree would keep only the last of two fields with one name. A null beside a value is no such pair.
    let is_doubled = first_error.to_string().starts_with("duplicate") && memchr::memmem::find(bytes, b"null").is_none();
    if is_doubled || memchr::memchr_iter(b',', bytes).count() > MOST_VALUES {
        return Err(explain("", &first_error.to_string()));
    }
    let mut json: Value = serde_json::from_slice(bytes).map_err(|error| explain("", &error.to_string()))?;
    pb::POOL.get_message_by_name(&M::full_name()).inspect(|message| make_plain(&mut json, message));
    serde_path_to_error::deserialize(json)
        .map_err(|error| explain(&error.path().to_string(), &error.inner().to_string()))
}

/// An unknown field is left as it is, to be refused.
fn make_plain(json: &mut Value, message: &MessageDescriptor) {
    let Some(fields) = json.as_object_mut() else { return };
    fields.retain(|name, value| {
        let Some(field) = message.get_field_by_json_name(name).or_else(|| message.get_field_by_name(name)) else {
            return true;
        };
        match (&mut *value, field.kind()) {
            (Value::Object(map), Kind::Message(entry)) if field.is_map() => {
                map.values_mut().for_each(|item| make_value_plain(item, &entry.map_entry_value_field().kind()));
            }
            (Value::Array(items), kind) => items.iter_mut().for_each(|item| make_value_plain(item, &kind)),
            (value, kind) => make_value_plain(value, &kind),
        }
        !value.is_null()
    });
}

fn make_value_plain(value: &mut Value, kind: &Kind) {
    /// Up to here a float holds every whole number.
    const EXACT: f64 = (1_u64 << 53) as f64;
    match kind {
        Kind::Message(message) => make_plain(value, message),
        Kind::Int32 | Kind::Int64 | Kind::Uint32 | Kind::Uint64 => {
            let number = value.as_f64().or_else(|| value.as_str()?.parse().ok());
            if let Some(whole) = number.filter(|number| number.fract() == 0.0 && number.abs() < EXACT) {
                *value = (whole as i64).into();
            }
        }
        _ => {}
    }
}

pub fn explain(path: &str, problem: &str) -> Error {
    let is_of_number =
        ["untagged enum", "invalid digit", "to fit in target type"].iter().any(|sign| problem.contains(sign));
    let problem = if is_of_number { "it must be a whole number, within the field's range" } else { problem };
    let place = if path.len() > 1 { path } else { "the request is not valid JSON for this method" };
    refusal!(MalformedRequest, "{place}: {problem}")
}
