//! The command line: a gRPC client of the API, which also starts the server and the offline tools.

mod amend;
mod audit;
mod campaign;
mod change;
mod connection;
mod context;
mod debts;
mod discord;
mod failure;
mod files;
mod flags;
mod game;
mod help;
mod housekeeping;
mod input;
mod log;
mod lore;
mod names;
mod offline;
mod out;
mod part;
mod people;
mod points;
mod proofs;
mod qr;
mod questions;
mod replay;
mod requests;
mod restore;
mod rulesets;
mod status;
mod tokens;
mod trust;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use self::{connection::Connection, context::Context, help::example};
use crate::server::{self, options::ServeOptions};

/// Keeps a tabletop campaign's contacts as a log that can be audited and replayed.
///
/// A name matches by id, by name in any letter case, or by a prefix that fits only one.
#[derive(Parser)]
#[command(name = "campaign-ledger", version, after_help = example("serve --demo\nuse harbour\nstatus"))]
struct Cli {
    #[command(flatten)]
    connection: Connection,
    #[command(subcommand)]
    verb: Verb,
}

#[derive(Subcommand)]
enum Verb {
    /// Run the service: gRPC, JSON and the console on one port
    #[command(after_help = example("serve --demo"))]
    Serve(Box<ServeOptions>),
    #[command(flatten)]
    Campaigns(campaign::Choosing),
    #[command(flatten)]
    Housekeeping(housekeeping::Verb),
    #[command(flatten)]
    Play(Box<Play>),
    #[command(flatten)]
    Offline(offline::Verb),
    /// Run a Discord bot, through which the group plays between evenings
    #[command(after_help = example("discord --bot-token-file bot-token\ndiscord pair"))]
    Discord(discord::Discord),
    /// Print a shell's completion script
    #[command(after_help = example("completions bash > ~/.local/share/bash-completion/completions/campaign-ledger"))]
    Completions { shell: clap_complete::Shell },
}

/// The verbs that work on one campaign.
#[derive(Subcommand)]
enum Play {
    #[command(flatten)]
    Status(status::Verb),
    #[command(flatten)]
    Log(log::Verb),
    #[command(flatten)]
    Questions(questions::Verb),
    #[command(flatten)]
    Game(game::Verb),
    #[command(flatten)]
    Audit(audit::Verb),
    #[command(flatten)]
    Amend(amend::Verb),
    #[command(flatten)]
    Proofs(proofs::Verb),
    #[command(flatten)]
    Tokens(tokens::Verb),
    #[command(flatten)]
    Files(files::Verb),
}

pub fn main() -> ExitCode {
    let cli = Cli::parse();
    let blocking_threads = crate::access::blocking_threads();
    let runtime =
        tokio::runtime::Builder::new_multi_thread().enable_all().max_blocking_threads(blocking_threads).build();
    let result = runtime.map_err(anyhow::Error::from).and_then(|runtime| {
        let result = runtime.block_on(Box::pin(run(cli)));
        runtime.shutdown_background();
        result
    });
    result.map_or_else(|error| failure::fail(&error), |()| ExitCode::SUCCESS)
}

async fn run(Cli { connection, verb }: Cli) -> anyhow::Result<()> {
    match verb {
        Verb::Serve(options) => {
            options.start_logging()?;
            server::serve(*options).await
        }
        Verb::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "campaign-ledger", &mut script);
            out::bytes(&script)
        }
        Verb::Discord(options) => options.run(&connection).await,
        Verb::Offline(verb) => offline::run(verb, &connection).await,
        Verb::Campaigns(verb) => campaign::choose(verb, &connection).await,
        Verb::Housekeeping(verb) => housekeeping::run(verb, &connection).await,
        Verb::Play(verb) => play(*verb, &connection).await,
    }
}

async fn play(verb: Play, connection: &Connection) -> anyhow::Result<()> {
    // A damaged campaign has no state to show, and can still be verified.
    let verb = match verb {
        Play::Proofs(verb) => return proofs::run(verb, connection).await,
        verb => verb,
    };
    let cx = &Context::open(connection).await?;
    match verb {
        Play::Status(verb) => status::run(verb, cx).await,
        Play::Log(verb) => log::run(verb, cx).await,
        Play::Questions(verb) => questions::run(verb, cx).await,
        Play::Game(verb) => game::run(verb, cx).await,
        Play::Audit(verb) => audit::run(verb, cx).await,
        Play::Amend(verb) => amend::run(verb, cx).await,
        Play::Tokens(verb) => tokens::run(verb, cx).await,
        Play::Files(verb) => files::run(verb, cx).await,
        Play::Proofs(_) => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check_examples(command: &clap::Command) {
        let help = command
            .get_after_help()
            .map(ToString::to_string)
            .unwrap_or_else(|| panic!("{} has no example", command.get_name()));
        for line in help.lines().skip_while(|line| *line != "Example:").skip(1) {
            let words = shlex::split(line.split(" > ").next().unwrap()).unwrap();
            assert!(Cli::try_parse_from(&words).is_ok(), "{line}");
        }
        assert!(help.contains("Example:\n  campaign-ledger "), "{}", command.get_name());
        command.get_subcommands().for_each(check_examples);
    }

    #[test]
    fn every_help_has_an_example_that_parses() {
        Cli::command().debug_assert();
        check_examples(&Cli::command());
    }

    #[test]
    fn every_flag_of_serve_has_an_environment_variable() {
        let command = Cli::command();
        for flag in command.find_subcommand("serve").unwrap().get_arguments() {
            let expected = format!("CAMPAIGN_LEDGER_{}", flag.get_long().unwrap().replace('-', "_").to_uppercase());
            assert_eq!(flag.get_env().and_then(|name| name.to_str()), Some(expected.as_str()));
        }
    }
}
