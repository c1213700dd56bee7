//! The manual says what the product does.

use std::fs;

use campaign_ledger::{error::Refusal, pb};

use crate::support::server::Server;

fn page(name: &str) -> String {
    fs::read_to_string(format!("{}/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

#[test]
fn every_method_command_refusal_verb_and_flag_is_in_the_manual() {
    let missing = |page: String, names: Vec<String>| {
        Vec::from_iter(names.into_iter().filter(|name| !page.contains(&format!("`{name}"))))
    };
    let methods = pb::POOL
        .services()
        .flat_map(|service| service.methods().collect::<Vec<_>>())
        .map(|method| method.name().to_owned());
    let names = methods
        .chain(pb::command::Kind::NAMES.iter().map(ToString::to_string))
        .chain(Refusal::ALL.iter().map(|refusal| refusal.reason()));
    assert_eq!(missing(page("docs/api.md"), names.collect()), [""; 0]);

    let server = Server::with(&[]);
    let listed = |help: String, heading: &str| {
        let lines = help.lines().skip_while(|line| *line != heading).skip(1).take_while(|line| !line.is_empty());
        Vec::from_iter(
            lines
                .filter_map(|line| {
                    line.split_whitespace().next().filter(|word| word.starts_with("--") || !line.starts_with("   "))
                })
                .map(String::from),
        )
    };
    let (verbs, flags) = (listed(server.run("-h"), "Commands:"), listed(server.run("serve -h"), "Options:"));
    assert!(verbs.len() > 60 && flags.len() > 10);
    assert_eq!(missing(page("docs/cli.md"), verbs), [""; 0]);
    assert_eq!(
        missing(page("docs/operating.md"), flags.into_iter().filter(|flag| flag.starts_with("--")).collect()),
        [""; 0]
    );
}

#[test]
fn the_readmes_example_prints_what_it_shows() {
    let (server, readme) = (Server::started(&[]), page("README.md"));
    let example = readme.split("```console\n").nth(1).unwrap().split("```").next().unwrap();
    assert!(example.lines().count() > 8);
    let mut printed = String::new();
    for line in example.lines() {
        match line.strip_prefix("$ campaign-ledger ") {
            Some(verb) => printed = server.run(verb),
            None => assert!(line.split('…').all(|part| printed.contains(part.trim())), "{line}\n{printed}"),
        }
    }
}

#[test]
fn the_game_masters_guide_can_be_typed_in_from_top_to_bottom() {
    let (server, guide) = (Server::started(&[]), page("docs/guide.md"));
    crate::support::copy_folder(
        format!("{}/docs/samples", env!("CARGO_MANIFEST_DIR")).as_ref(),
        &server.home.path().join("docs/samples"),
    );
    let lines = Vec::from_iter(guide.lines().filter_map(|line| line.strip_prefix("campaign-ledger ")));
    assert!(lines.len() > 20);
    for line in lines {
        let output = server.client(line).output().unwrap();
        assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
    }
}
