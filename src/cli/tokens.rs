//! Inviting people, and showing them out.

use clap::{Subcommand, ValueEnum};

use super::{context::Context, help::example, names::pick, out, qr};
use crate::{
    pb::{self, Role},
    wording::{
        links::Invitation,
        phrases::{plain, timestamp},
    },
};

#[derive(Clone, Copy, ValueEnum)]
pub enum Invited {
    Gm,
    Player,
    Viewer,
}

#[derive(Subcommand)]
pub enum Verb {
    /// Make a token and a sign-in link for a player, a viewer or another GM
    #[command(after_help = example("invite --party\ninvite ama\ninvite --role viewer --name \"Table screen\" --expires 2w"))]
    Invite {
        /// The characters that a player acts for, with commas between them
        #[arg(conflicts_with = "character")]
        characters: Option<String>,
        /// A link for the player of each character in play; one who was invited before keeps their token
        #[arg(long, conflicts_with_all = ["characters", "character", "role", "name", "expires"])]
        party: bool,
        #[arg(long, hide = true, alias = "characters")]
        character: Option<String>,
        #[arg(long, value_enum, ignore_case = true, default_value = "player")]
        role: Invited,
        /// Who holds it, as the log will show [default: the character's name]
        #[arg(long)]
        name: Option<String>,
        /// Days or weeks until it ends, such as 30d [default: never]
        #[arg(long, value_parser = crate::calendar::read_span, value_name = "SPAN")]
        expires: Option<i32>,
    },
    /// List the campaign's tokens
    #[command(after_help = example("tokens"))]
    Tokens,
    /// End a token, with its console sessions and open streams
    #[command(after_help = example("revoke ama"))]
    Revoke {
        /// Its id or its holder's name
        token: String,
    },
    /// Describe the token in use
    #[command(after_help = example("whoami"))]
    Whoami,
}

fn advise(invitation: &Invitation) {
    invitation.advice.inspect(|advice| if invitation.travels { out::note(advice) } else { out::warn(advice) });
}

fn show_party(answer: &pb::InvitePartyResponse, cx: &Context) -> anyhow::Result<()> {
    let invited = |row: &pb::Invitation| Invitation::of(&row.link.clone().unwrap_or_default(), &cx.client.url);
    let party: Vec<(&str, Invitation)> = answer.invitations.iter().map(|row| (&*row.name, invited(row))).collect();
    let links = party.iter().map(|(name, invitation)| format!("{name}: {}", invitation.url));
    out::section(out::BOLD, "For their browsers (each works once, within a week)", links)?;
    let codes = party.iter().filter(|(_, invitation)| invitation.travels);
    qr::show(&codes.map(|(name, invitation)| (*name, &*invitation.url)).collect::<Vec<_>>())?;
    party.first().inspect(|(_, invitation)| advise(invitation));
    Ok(())
}

pub async fn run(verb: Verb, cx: &Context) -> anyhow::Result<()> {
    let list = async || cx.client.all(pb::ListTokensRequest { campaign: cx.id(), ..Default::default() }).await;
    match verb {
        Verb::Invite { party: true, .. } => cx
            .show(&cx.client.call(pb::InvitePartyRequest { campaign: cx.id() }).await?, |answer| {
                show_party(answer, cx)
            }),
        Verb::Invite { characters, character, role, name, expires, party: false } => {
            let characters =
                characters.or(character).map(|typed| cx.characters(&typed)).transpose()?.unwrap_or_default();
            let role = match role {
                Invited::Gm => Role::Gm,
                Invited::Player => Role::Player,
                Invited::Viewer => Role::Viewer,
            };
            anyhow::ensure!(
                role != Role::Player || !characters.is_empty(),
                "name the player's character, or pass --party, --role viewer or --role gm"
            );
            let expire_time =
                expires.map(|days| pb::Timestamp { seconds: pb::now().seconds + i64::from(days) * 86_400, nanos: 0 });
            let made = cx
                .client
                .call(pb::CreateTokenRequest {
                    campaign: cx.id(),
                    name: name.unwrap_or_default(),
                    role: role.into(),
                    characters,
                    expire_time,
                })
                .await?;
            if cx.json {
                return out::json(&made);
            }
            let link =
                cx.client.call(pb::CreateSignInLinkRequest { campaign: cx.id(), token_id: made.token_id }).await?;
            let invitation = Invitation::of(&link, &cx.client.url);
            if invitation.travels {
                qr::show(&[("Scan it with a phone's camera", &invitation.url)])?;
            }
            out::section(out::BOLD, "For a browser (it works once, within a week)", [invitation.url.clone()])?;
            let settings =
                [format!("CAMPAIGN_LEDGER_URL={}", invitation.origin), format!("CAMPAIGN_LEDGER_TOKEN={}", made.token)];
            out::section(out::BOLD, "For the command line or a frontend (it is not shown again)", settings)?;
            advise(&invitation);
            Ok(())
        }
        Verb::Tokens => {
            let row = |token: &pb::Token| {
                let ends = if token.revoked { "revoked".to_owned() } else { timestamp(token.expire_time) };
                vec![token.token_id.clone(), token.name.clone(), plain(token.role()), token.characters.join(", "), ends]
            };
            cx.show(&list().await?, |answer| {
                out::table(&["Id", "Holder", "Role", "Characters", "Ends"], answer.tokens.iter().map(row))
            })
        }
        Verb::Revoke { token } => {
            let tokens = list().await?.tokens;
            let token_id = pick(
                "token",
                &token,
                tokens.iter().filter(|row| !row.revoked).map(|row| (&*row.token_id, &*row.name)),
            )?;
            let answer =
                cx.client.call(pb::RevokeTokenRequest { campaign: cx.id(), token_id: token_id.clone() }).await?;
            cx.show(&answer, |_| out::line(&format!("Token {token_id} is revoked.")))
        }
        Verb::Whoami => cx.show(&cx.client.call(pb::WhoAmIRequest {}).await?, |me| {
            let plays = if me.characters.is_empty() {
                String::new()
            } else {
                format!(", acting for {}", me.characters.join(", "))
            };
            out::line(&format!(
                "{} ({}){plays}, in {} at {}",
                me.name,
                plain(me.role()),
                cx.outline.name,
                cx.client.url
            ))
        }),
    }
}
