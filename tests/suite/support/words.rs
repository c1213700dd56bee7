//! Commands and expectations in a few words: `negotiate task=t takeTen=true @contact=9`.

use serde_json::{Value, json};

/// `a.b=1` sets a nested field. A value is JSON where it parses as that, and else text; `'` quotes.
pub fn fields<'a>(words: impl IntoIterator<Item = &'a String>) -> Value {
    let mut object = json!({});
    for word in words {
        let (path, text) = word.split_once('=').unwrap_or_else(|| panic!("{word} has no ="));
        let list = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).filter(|_| !text.contains('{'));
        let value = list.map(|items| items.split(',').filter(|item| !item.is_empty()).collect());
        *path.split('.').fold(&mut object, |place, field| &mut place[field]) =
            value.unwrap_or_else(|| serde_json::from_str(text).unwrap_or(json!(text)));
    }
    object
}

pub fn object(line: &str) -> Value {
    fields(&shlex::split(line).unwrap())
}

/// An Execute request without its campaign. `@roll=1,2` gives table dice, which an amendment takes as its own.
pub fn request(line: &str) -> Value {
    let words = shlex::split(line).unwrap();
    let (dice, rest): (Vec<_>, Vec<_>) = words[1..].iter().partition(|word| word.starts_with('@'));
    let die = |word: &String| {
        let (roll, faces) = word[1..].split_once('=').unwrap();
        json!({"roll": roll, "faces": faces.split(',').map(|face| face.parse::<i32>().unwrap()).collect::<Vec<_>>()})
    };
    let (mut fields, dice) = (fields(rest), Value::from_iter(dice.into_iter().map(die)));
    if words[0] == "amend" {
        (fields["tableDice"], fields["reason"]) = (dice, fields.get("reason").cloned().unwrap_or(json!("Agreed")));
        return json!({"command": {"amendHistory": {"amendment": fields}}});
    }
    json!({"command": {&words[0]: fields}, "tableDice": dice})
}

/// An Execute request of several steps, without its campaign.
pub fn action(lines: &[&str]) -> Value {
    json!({"steps": Value::from_iter(lines.iter().map(|line| request(line)))})
}

/// Compares across proto3 JSON, which leaves defaults out, writes large numbers as text, and prefixes enums.
pub fn matches(actual: &Value, expected: &Value) -> bool {
    match (actual, expected) {
        (_, Value::Object(fields)) => fields.iter().all(|(name, value)| matches(&actual[name], value)),
        (Value::Null, _) => [json!(0), json!(false), json!(""), json!([])].contains(expected),
        (Value::String(text), Value::Number(number)) => *text == number.to_string(),
        (Value::String(text), Value::String(word)) => text == word || text.ends_with(&format!("_{word}")),
        _ => actual == expected,
    }
}

pub fn number(value: &Value) -> u64 {
    value.as_str().map_or_else(|| value.as_u64().unwrap_or(0), |text| text.parse().unwrap())
}

pub fn rows(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
