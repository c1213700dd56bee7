//! Generates the protobuf types, their JSON form and the gRPC clients, without `protoc`.

use std::{env, error::Error, fmt::Write, fs, path::PathBuf};

use prost::Message;
use protox::prost_reflect::{DescriptorPool, FieldDescriptor};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result {
    println!("cargo::rerun-if-changed=proto");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let mut files = Vec::new();
    for file in fs::read_dir("proto/campaignledger/v1")? {
        files.push(file?.path());
    }
    files.sort();
    let descriptors = protox::compile(files, ["proto"])?;
    let encoded = descriptors.encode_to_vec();
    fs::write(out.join("descriptors.bin"), &encoded)?;

    let mut config = tonic_prost_build::Config::new();
    config.bytes(["."]).btree_map(["."]).compile_well_known_types().extern_path(".google.protobuf", "::pbjson_types");
    // Amendments are rare and large, and would otherwise set the size of every event.
    config.boxed(".campaignledger.v1.AmendmentDetailed.amendment");
    tonic_prost_build::configure().build_server(false).compile_fds_with_config(descriptors, config)?;
    pbjson_build::Builder::new().register_descriptors(&encoded)?.btree_map(["."]).build(&[".campaignledger"])?;

    let pool = DescriptorPool::decode(encoded.as_slice())?;
    let mut code = String::new();
    describe_oneof(&mut code, &pool, "Event", "event::Body")?;
    describe_oneof(&mut code, &pool, "Command", "command::Kind")?;
    Ok(fs::write(out.join("oneofs.rs"), code)?)
}

/// Gives each variant its JSON name, its subjects and a `From`, so that a new one can't be left out of a filter.
fn describe_oneof(code: &mut String, pool: &DescriptorPool, message: &str, rust_type: &str) -> Result {
    let message = pool.get_message_by_name(&format!("campaignledger.v1.{message}")).ok_or("no such message")?;
    let fields: Vec<FieldDescriptor> = message.oneofs().next().ok_or("no oneof")?.fields().collect();
    let (mut names, mut subjects) = (String::new(), String::new());
    for field in &fields {
        let kind = field.kind();
        let inner = kind.as_message().ok_or("not a message")?;
        let variant = inner.name();
        let id = |options: &[&str]| {
            let found = options.iter().find(|name| inner.get_field_by_name(name).is_some());
            found.map_or("\"\"".to_owned(), |name| format!("&_m.{name}"))
        };
        let (character, npc, task) = (id(&["character"]), id(&["npc"]), id(&["task"]));
        let second = id(&["speaker", "helper"]);
        writeln!(names, "Self::{variant}(_) => {:?},", field.json_name())?;
        writeln!(
            subjects,
            "Self::{variant}(_m) => Subjects {{ character: {character}, npc: {npc}, task: {task}, second: {second} }},"
        )?;
        let boxed = if ["AmendHistory", "ResolveDispute"].contains(&variant) { "Box::new(m)" } else { "m" };
        writeln!(code, "impl From<{variant}> for {rust_type} {{ fn from(m: {variant}) -> Self {{")?;
        writeln!(code, "Self::{variant}({boxed}) }} }}")?;
    }
    let all: Vec<&str> = fields.iter().map(FieldDescriptor::json_name).collect();
    writeln!(code, "impl {rust_type} {{ pub const NAMES: &[&str] = &{all:?};")?;
    writeln!(code, "pub fn name(&self) -> &'static str {{ match self {{ {names} }} }}")?;
    Ok(writeln!(code, "pub fn subjects(&self) -> Subjects<'_> {{ match self {{ {subjects} }} }} }}")?)
}
