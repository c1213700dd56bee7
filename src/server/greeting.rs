//! What the server prints when it has started.

use std::path::Path;

use super::{demo, options::ServeOptions};
use crate::{home_network, service::App, wording};

/// `link` is the path that signs the GM in at `url`.
pub fn greeting(url: &str, link: &str, data: &Path, app: &App, options: &ServeOptions) -> String {
    let backups = app.backups.status(true);
    let is_first_start = backups.age_seconds.is_none() && backups.problem.is_empty();
    let backups = if is_first_start { String::new() } else { wording::backups::tell(&backups) + "\n" };
    let phones = if options.lan { for_phones(app, options) } else { String::new() };
    let next = if options.demo {
        demo::WHAT_TO_TRY.to_owned()
    } else {
        format!("To start a campaign from another terminal:\n  campaign-ledger {}\n", demo::NEW_CAMPAIGN_EXAMPLE)
    };
    // Under `cargo run` the binary is not on the PATH.
    let next = if std::env::var_os("CARGO").is_some() {
        next.replace("  campaign-ledger ", "  cargo run -q --release -- ")
    } else {
        next
    };
    format!(
        "campaign-ledger is serving {url}, with its data in {}\n{backups}{phones}\n\
         Open the console (this link works once, within the hour; `console` makes another):\n  {url}{link}\n\n{next}\n",
        data.display()
    )
}

fn for_phones(app: &App, options: &ServeOptions) -> String {
    let Some(url) = app.reach.get().and_then(|reach| reach.url()) else {
        return "This machine is on no home network yet. Invitations will work once it has joined one.\n".into();
    };
    let mut text =
        format!("Phones on this network reach it at {url}; invite them from the console, or with `invite --party`.\n");
    if let ([_, other, ..], true) = (&home_network::addresses()[..], options.address().ip().is_unspecified()) {
        text += &format!("If they are on another of its networks, add --listen {other}:{}.\n", options.listen.port());
    }
    text
}
