//! The OpenAPI description of the JSON methods, made from the descriptors. OpenAPI can't describe the streams.

use std::sync::LazyLock;

use axum::response::IntoResponse;
use http::header;
use prost_reflect::{FieldDescriptor, Kind, MessageDescriptor, MethodDescriptor};
use serde_json::{Map, Value, json};

use crate::pb::{self, comment};

/// The schema of a refusal. No message has this name.
const REFUSAL: &str = "Refusal";

static DOCUMENT: LazyLock<String> = LazyLock::new(|| document().to_string());

pub async fn serve() -> impl IntoResponse {
    ([(header::CONTENT_TYPE, "application/json")], DOCUMENT.as_str())
}

fn document() -> Value {
    let text = json!({"type": "string"});
    let refusal = json!({
        "type": "object",
        "required": ["code", "message", "reason"],
        "properties": {"code": text, "message": text, "reason": text},
    });
    let mut schemas = Map::from_iter([(REFUSAL.to_owned(), refusal)]);
    let mut paths = Map::new();
    for method in pb::POOL.services().flat_map(|service| service.methods().collect::<Vec<_>>()) {
        if !method.is_client_streaming() && !method.is_server_streaming() {
            let path = format!("/{}/{}", method.parent_service().full_name(), method.name());
            paths.insert(path, json!({"post": operation(&method, &mut schemas)}));
        }
    }
    json!({
        "openapi": "3.1.0",
        "info": {"title": "campaign-ledger", "version": env!("CARGO_PKG_VERSION")},
        "security": [{"token": []}],
        "paths": paths,
        "components": {"securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}, "schemas": schemas},
    })
}

fn operation(method: &MethodDescriptor, schemas: &mut Map<String, Value>) -> Value {
    let content = |schema: Value| json!({"application/json": {"schema": schema}});
    json!({
        "operationId": method.name(),
        "tags": [method.parent_service().name()],
        "description": comment(&method.parent_file(), method.path()),
        "requestBody": {"required": true, "content": content(message(&method.input(), schemas))},
        "responses": {
            "200": {"description": "The answer. A field with its default value is left out.", "content": content(message(&method.output(), schemas))},
            "default": {"description": "A refusal.", "content": content(reference(REFUSAL))},
        },
    })
}

fn reference(name: &str) -> Value {
    json!({"$ref": format!("#/components/schemas/{name}")})
}

/// Adds a message's schema, with all that it uses, and gives the reference to it.
fn message(message: &MessageDescriptor, schemas: &mut Map<String, Value>) -> Value {
    let name = message.name();
    if !schemas.contains_key(name) {
        // A command can hold a command, so its place is taken first.
        schemas.insert(name.into(), Value::Null);
        let properties: Map<String, Value> =
            message.fields().map(|own| (own.json_name().into(), field(&own, schemas))).collect();
        let description = comment(&message.parent_file(), message.path());
        schemas[name] = json!({"type": "object", "description": description, "properties": properties});
    }
    reference(name)
}

fn field(field: &FieldDescriptor, schemas: &mut Map<String, Value>) -> Value {
    let mut schema = match field.kind() {
        Kind::Message(entry) if field.is_map() => {
            json!({"type": "object", "additionalProperties": value(entry.map_entry_value_field().kind(), schemas)})
        }
        kind if field.is_list() => json!({"type": "array", "items": value(kind, schemas)}),
        kind => value(kind, schemas),
    };
    let description = comment(&field.parent_file(), field.path());
    if !description.is_empty() {
        schema["description"] = description.into();
    }
    schema
}

fn value(kind: Kind, schemas: &mut Map<String, Value>) -> Value {
    match kind {
        Kind::Message(time) if time.full_name() == "google.protobuf.Timestamp" => {
            json!({"type": "string", "format": "date-time"})
        }
        Kind::Message(inner) => message(&inner, schemas),
        Kind::Enum(choices) => {
            let names: Vec<String> = choices.values().map(|choice| choice.name().to_owned()).collect();
            schemas.insert(choices.name().into(), json!({"type": "string", "enum": names}));
            reference(choices.name())
        }
        Kind::Bool => json!({"type": "boolean"}),
        Kind::String => json!({"type": "string"}),
        Kind::Bytes => json!({"type": "string", "contentEncoding": "base64"}),
        Kind::Double | Kind::Float => json!({"type": "number"}),
        Kind::Int32 | Kind::Uint32 | Kind::Sint32 | Kind::Fixed32 | Kind::Sfixed32 => json!({"type": "integer"}),
        // JSON's numbers can't hold all of these.
        Kind::Int64 | Kind::Uint64 | Kind::Sint64 | Kind::Fixed64 | Kind::Sfixed64 => {
            json!({"type": "string", "pattern": "^-?[0-9]+$"})
        }
    }
}
