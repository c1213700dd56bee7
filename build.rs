//! Generates the protobuf types, their JSON form and the gRPC clients, without `protoc`.

use std::{collections::BTreeMap, env, error::Error, fmt::Write, fs, path::PathBuf};

use heck::{ToSnakeCase, ToUpperCamelCase};
use protox::prost_reflect::{DescriptorPool, FieldDescriptor, MessageDescriptor};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

const TIMESTAMP: &str = ".google.protobuf.Timestamp";

const LARGE_EVENTS: &[&str] = &[
    "campaign_created", "character_added", "character_updated", "npc_added", "npc_updated", "npc_generated",
    "request_made", "debt_recorded", "debt_repaid",
];

const LARGE_COMMANDS: &[&str] = &["add_npc", "update_npc", "update_character", "propose_task", "revise_task"];

/// The commands and events that are about the record itself, and are never played in a game.
const ABOUT_THE_RECORD: &[&str] = &[
    "OpenDispute", "ResolveDispute", "AmendHistory", "UnsealEvent", "RevertAmendment", "Undo", "Redo", "DisputeOpened",
    "DisputeResolved", "HistoryAmended", "AmendmentDetailed", "CommandVoided", "CommandDropped", "RerollDiscarded",
    "EventUnsealed", "ActionTakenBack", "ActionReturned", "ActionDetailed", "DisputeReopened", "DropAnnounced",
    "HistoryRestored", "RedactEvent", "EventRedacted", "RedactionDetailed",
];

fn main() -> Result {
    println!("cargo::rerun-if-changed=proto");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let mut files = Vec::new();
    for file in fs::read_dir("proto/campaignledger/v1")? {
        files.push(file?.path());
    }
    files.sort();
    let mut compiler = protox::Compiler::new(["proto"])?;
    compiler.include_source_info(true).include_imports(true).open_files(files)?;
    let descriptors = compiler.file_descriptor_set();
    // Unlike the decoded set, these bytes keep the options of the fields.
    let encoded = compiler.encode_file_descriptor_set();
    fs::write(out.join("descriptors.bin"), &encoded)?;

    let mut config = tonic_prost_build::Config::new();
    config
        .bytes(["."])
        .btree_map(["."])
        .compile_well_known_types()
        .extern_path(TIMESTAMP, "crate::timestamp::Timestamp");
    // Amendments are rare and large, and would otherwise set the size of every event.
    config.boxed(".campaignledger.v1.AmendmentDetailed.amendment").enable_type_names();
    // So are these.
    for kind in LARGE_EVENTS {
        config.boxed(format!(".campaignledger.v1.Event.body.{kind}"));
    }
    // A command is moved dozens of times on its way, so its size counts too.
    config.boxed(".campaignledger.v1.Record.request.creation");
    for kind in LARGE_COMMANDS {
        config.boxed(format!(".campaignledger.v1.Command.kind.{kind}"));
    }
    tonic_prost_build::configure().build_server(false).compile_fds_with_config(descriptors, config)?;
    let mut json = pbjson_build::Builder::new();
    json.register_descriptors(&encoded)?.btree_map(["."]).build(&[".campaignledger"])?;

    let pool = DescriptorPool::decode(encoded.as_slice())?;
    let mut code = String::new();
    for (message, rust_type) in [("Event", "event::Body"), ("Command", "command::Kind")] {
        let variants = variants_of(&pool, message)?;
        write_accessors(&mut code, rust_type, &variants)?;
        write_families(&mut code, message, rust_type, &variants)?;
    }
    for field in ["task", "npc"] {
        write_id_accessor(&mut code, field, &variants_of(&pool, "Command")?)?;
    }
    write_common_fields(&mut code, &pool)?;
    write_text_visitors(&mut code, &pool)?;
    Ok(fs::write(out.join("oneofs.rs"), code)?)
}

/// Implements `CommonFields` for every request and answer, with whichever of those fields it has.
fn write_common_fields(code: &mut String, pool: &DescriptorPool) -> Result {
    let methods = pool.services().flat_map(|service| service.methods().collect::<Vec<_>>());
    for message in methods.flat_map(|method| [method.input(), method.output()]) {
        writeln!(code, "impl super::CommonFields for {} {{", message.name())?;
        let fields = [
            ("page_token", "String"),
            ("next_page_token", "String"),
            ("page_size", "i32"),
            ("narrate", "bool"),
            ("as_table", "bool"),
        ];
        for (field, rust_type) in fields.into_iter().filter(|(field, _)| message.get_field_by_name(field).is_some()) {
            writeln!(code, "fn {field}_mut(&mut self) -> Option<&mut {rust_type}> {{ Some(&mut self.{field}) }}")?;
        }
        writeln!(code, "}}")?;
    }
    Ok(())
}

/// The variant of `Text` that a field's `holds` option names.
fn text_of(field: &FieldDescriptor) -> Option<String> {
    let option = field.parent_pool().get_extension_by_name("campaignledger.v1.holds")?;
    let number = field.options().get_extension(&option).as_enum_number().filter(|number| *number != 0)?;
    Some(option.kind().as_enum()?.get_value(number)?.name().strip_prefix("TEXT_")?.to_upper_camel_case())
}

/// Implements `Texts` for every message, but for one whose string depends on another field: `texts.rs` has those.
fn write_text_visitors(code: &mut String, pool: &DescriptorPool) -> Result {
    let is_own = |message: &MessageDescriptor| message.package_name() == "campaignledger.v1" && !message.is_map_entry();
    let depends = |field: FieldDescriptor| text_of(&field).is_some_and(|text| text == "Depends");
    for message in pool.all_messages().filter(|message| is_own(message) && !message.fields().any(depends)) {
        let name = message.name();
        writeln!(code, "impl crate::texts::Texts for {name} {{")?;
        writeln!(code, "fn visit_texts(&mut self, _visit: &mut crate::texts::Visit) {{")?;
        for field in message.fields().filter(|field| !field.is_map()) {
            let statement = match (field.kind().as_message().filter(|inner| is_own(inner)), text_of(&field)) {
                (Some(_), Some(text)) => format!("_visit(Text::{text}, (&mut value.label).into());"),
                (Some(_), None) => "value.visit_texts(_visit);".to_owned(),
                (None, Some(text)) => format!("_visit(Text::{text}, value.into());"),
                (None, None) => continue,
            };
            let place = format!("&mut self.r#{}", field.name());
            let binding = match field.containing_oneof() {
                Some(oneof) => {
                    let [kind, variant] = [oneof.name(), field.name()].map(ToUpperCamelCase::to_upper_camel_case);
                    let pattern = format!("{}::{kind}::{variant}(value)", name.to_snake_case());
                    format!("if let Some({pattern}) = &mut self.{}", oneof.name())
                }
                None if field.kind().as_message().is_none() => format!("let value = {place};"),
                None if field.is_list() => format!("for value in {place}"),
                None => format!("if let Some(value) = {place}"),
            };
            writeln!(code, "{binding} {{ {statement} }}")?;
        }
        writeln!(code, "}} }}")?;
    }
    Ok(())
}

/// One kind of command or event.
struct Variant {
    json_name: String,
    message: MessageDescriptor,
}

fn variants_of(pool: &DescriptorPool, message: &str) -> Result<Vec<Variant>> {
    let message = pool.get_message_by_name(&format!("campaignledger.v1.{message}")).ok_or("no such message")?;
    let variant = |field: FieldDescriptor| {
        let message = field.kind().as_message().ok_or("not a message")?.clone();
        Ok(Variant { json_name: field.json_name().to_owned(), message })
    };
    message.oneofs().next().ok_or("no oneof")?.fields().map(variant).collect()
}

/// Gives each variant its JSON name, its subjects and a `From`, so that a new one can't be left out of a filter.
fn write_accessors(code: &mut String, rust_type: &str, variants: &[Variant]) -> Result {
    let mut names = String::new();
    let mut subjects = String::new();
    for Variant { json_name, message } in variants {
        let name = message.name();
        let fields: String = ["character", "npc", "task", "speaker", "helper", "aid"]
            .iter()
            .filter(|field| message.get_field_by_name(field).is_some())
            .map(|field| format!("{field}: &_m.{field}, "))
            .collect();
        writeln!(names, "Self::{name}(_) => {name}::JSON_NAME,")?;
        writeln!(subjects, "Self::{name}(_m) => Subjects {{ {fields} ..Subjects::default() }},")?;
        writeln!(code, "impl {name} {{ pub const JSON_NAME: &str = {json_name:?}; }}")?;
        writeln!(
            code,
            "impl From<{name}> for {rust_type} {{ fn from(m: {name}) -> Self {{ Self::{name}(m.into()) }} }}"
        )?;
    }
    let all: Vec<&str> = variants.iter().map(|variant| variant.json_name.as_str()).collect();
    writeln!(code, "impl {rust_type} {{ pub const NAMES: &[&str] = &{all:?};")?;
    writeln!(code, "pub fn name(&self) -> &'static str {{ match self {{ {names} }} }}")?;
    Ok(writeln!(code, "pub fn subjects(&self) -> Subjects<'_> {{ match self {{ {subjects} }} }} }}")?)
}

/// Lets an id be filled in or brought up to date, in whichever command has one.
fn write_id_accessor(code: &mut String, field: &str, commands: &[Variant]) -> Result {
    let with_id = commands.iter().filter(|command| command.message.get_field_by_name(field).is_some());
    let arms: String =
        with_id.map(|command| format!("Self::{}(m) => Some(&mut m.{field}), ", command.message.name())).collect();
    writeln!(code, "impl command::Kind {{ pub fn {field}_mut(&mut self) -> Option<&mut String> {{")?;
    Ok(writeln!(code, "match self {{ {arms} _ => None }} }} }}")?)
}

/// Whose a command or an event is. One in `x_events.proto` is rule set X's, and goes in the enum `XEvent`.
fn family_of(message: &MessageDescriptor) -> String {
    let file = message.parent_file();
    let file_name = file.name().rsplit('/').next().unwrap_or_default();
    match file_name.rsplit_once('_') {
        Some((rule_set, _)) => rule_set.to_upper_camel_case(),
        None if ABOUT_THE_RECORD.contains(&message.name()) => "Record".to_owned(),
        None => "Shared".to_owned(),
    }
}

/// Writes an enum for each family. Code that matches on one stops compiling when a `.proto` file adds to it.
fn write_families(code: &mut String, suffix: &str, rust_type: &str, variants: &[Variant]) -> Result {
    let mut families = BTreeMap::<String, Vec<&str>>::new();
    for Variant { message, .. } in variants {
        families.entry(family_of(message) + suffix).or_default().push(message.name());
    }
    for (family, names) in families {
        let members: String = names.iter().map(|name| format!("{name}(&'a {name}), ")).collect();
        let arms: String =
            names.iter().map(|name| format!("{rust_type}::{name}(m) => Ok(Self::{name}(m)), ")).collect();
        writeln!(code, "#[derive(Clone, Copy, Debug)] pub enum {family}<'a> {{ {members} }}")?;
        writeln!(code, "impl<'a> TryFrom<&'a {rust_type}> for {family}<'a> {{ type Error = ();")?;
        writeln!(
            code,
            "fn try_from(any: &'a {rust_type}) -> Result<Self, ()> {{ match any {{ {arms} _ => Err(()) }} }} }}"
        )?;
    }
    Ok(())
}
