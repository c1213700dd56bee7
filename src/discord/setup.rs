//! Binding a channel, and linking people. The server decides who may, by the token of whoever asks.

use anyhow::{Context, ensure};

use super::{
    asked::{Answer, Asked, Interaction},
    bot::Bot,
    memory::{Channel, Key, Person, Place},
};
use crate::{
    client::{Client, Refused, is_refused},
    identity,
    limits::NAME_CHARS,
    pb::{self, NameKind, Role},
    wording::phrases::{clipped, list},
};

pub const PAIRING_MINUTES: i64 = 15;

async fn make_key(gm: &Client, campaign: &str, name: &str, role: Role, characters: &[String]) -> anyhow::Result<Key> {
    let request = pb::CreateTokenRequest {
        campaign: campaign.into(),
        name: format!("{} on Discord", clipped(name, NAME_CHARS / 2)),
        role: role.into(),
        characters: characters.into(),
        expire_time: None,
    };
    let made = gm.call(request).await?;
    Ok(Key { token: made.token, id: made.token_id })
}

/// A token that the server has forgotten has ended too.
async fn end_key(gm: &Client, campaign: &str, id: &str) -> anyhow::Result<()> {
    let ended = gm.call(pb::RevokeTokenRequest { campaign: campaign.into(), token_id: id.into() }).await;
    ended.map(drop).or_else(|error| if is_refused(&error, "UNKNOWN_TOKEN") { Ok(()) } else { Err(error) })
}

/// Whoever has a pairing code becomes the GM here. Being first, or owning the server, counts for nothing.
pub async fn bind(bot: &Bot, interaction: &Interaction) -> anyhow::Result<Answer> {
    let _one_at_a_time = bot.setting_up.lock().await;
    let code = bot.ledger.signed(&interaction.text("code"))?;
    let pb::WhoAmIResponse { campaign, campaign_identity: identity, role, token_id, expire_time, .. } =
        code.call(pb::WhoAmIRequest {}).await?;
    // The two clocks may differ.
    let is_brief = expire_time.is_some_and(|time| time.seconds <= pb::now().seconds + 2 * PAIRING_MINUTES * 60);
    ensure!(
        role == i32::from(Role::Gm) && is_brief,
        "that is a token and no pairing code, and Discord has now seen it, so replace it; \
         `campaign-ledger discord pair` prints a code"
    );
    let old = bot.memory.now().channels.get(&interaction.channel_id).cloned();
    let is_the_same = |old: &Channel| old.campaign == campaign && identity::means(&old.identity, &identity);
    if let Some(old) = old.as_ref().filter(|old| !is_the_same(old)) {
        let has_ended = bot.ledger.signed(&old.viewer.token)?.call(pb::WhoAmIRequest {}).await;
        let has_ended = has_ended.is_err_and(|error| error.is::<Refused>());
        ensure!(has_ended, "this channel is bound to another campaign; its GM can /unbind it");
    }
    let old = old.filter(is_the_same);

    let state = code
        .call(pb::GetStateRequest {
            campaign: campaign.clone(),
            as_table: true,
            part: Some(pb::StatePart::default()),
            ..Default::default()
        })
        .await?;
    let user = &interaction.member.user;
    let key = make_key(&code, &campaign, &user.username, Role::Gm, &[]).await?;
    let viewer = make_key(&code, &campaign, "The feed", Role::Viewer, &[]).await?;
    // Binding again keeps the players, and the feed's place if the log still reaches it.
    let mut people = old.as_ref().map(|old| old.people.clone()).unwrap_or_default();
    let replaced = people.insert(user.id.clone(), Person { key, characters: Vec::new() });
    let place = old.as_ref().map(|old| old.place.clone()).filter(|place| place.after <= state.sequence);
    let place = place.unwrap_or(Place { after: state.sequence, date: state.date, ..Place::default() });
    let channel = Channel { campaign: campaign.clone(), identity, viewer, people, place };
    bot.memory.change(|kept| drop(kept.channels.insert(interaction.channel_id.clone(), channel)))?;
    bot.memory.channels_changed.notify_one();

    let ended = [old.map(|old| old.viewer.id), replaced.map(|person| person.key.id), Some(token_id)];
    for id in ended.into_iter().flatten() {
        end_key(&code, &campaign, &id).await?;
    }
    Ok(Answer::saying(&format!(
        "This channel now follows {}, and you are its GM. Next, /link each player.",
        state.name
    )))
}

pub async fn unbind(asked: &Asked<'_>) -> anyhow::Result<Answer> {
    let _one_at_a_time = asked.bot.setting_up.lock().await;
    let own = &asked.linked()?.key;
    let others = asked.channel.people.values().map(|person| &person.key).filter(|key| key.id != own.id);
    // The first of these is refused to anyone but a GM.
    for key in [&asked.channel.viewer].into_iter().chain(others).chain([own]) {
        end_key(&asked.ledger, &asked.channel.campaign, &key.id).await?;
    }
    asked.bot.memory.change(|kept| drop(kept.channels.remove(&asked.interaction.channel_id)))?;
    asked.bot.memory.channels_changed.notify_one();
    Ok(Answer::saying("This channel no longer follows the campaign, and its tokens have ended."))
}

/// The id of the user whom a command names, and the token that they have by now.
fn other_user(asked: &Asked) -> anyhow::Result<(String, Option<Key>)> {
    asked.linked()?;
    let user = asked.interaction.text("user");
    ensure!(user != asked.interaction.member.user.id, "that is you; a GM acts for every character already");
    let kept = asked.bot.memory.now();
    let person = kept.channels.get(&asked.interaction.channel_id).and_then(|channel| channel.people.get(&user));
    Ok((user, person.map(|person| person.key.clone())))
}

pub async fn link(asked: &Asked<'_>) -> anyhow::Result<Answer> {
    let _one_at_a_time = asked.bot.setting_up.lock().await;
    let (user, old) = other_user(asked)?;
    let name = asked.interaction.data.resolved["users"][&user]["username"]
        .as_str()
        .context("Discord did not name that user")?;
    let typed = asked.interaction.text("characters");
    let mut characters = Vec::from_iter(asked.resolve(NameKind::Character, &typed).await);
    if characters.is_empty() {
        for part in typed.split(',') {
            characters.push(asked.resolve(NameKind::Character, part).await?);
        }
    }
    let key = make_key(&asked.ledger, &asked.channel.campaign, name, Role::Player, &characters).await?;
    if let Some(old) = old {
        end_key(&asked.ledger, &asked.channel.campaign, &old.id).await?;
    }
    let answer = Answer::saying(&format!("{name} now plays {}.", list(&characters)));
    let person = Person { key, characters };
    asked
        .bot
        .memory
        .change_channel(&asked.interaction.channel_id, |channel| drop(channel.people.insert(user, person)))?;
    Ok(answer)
}

pub async fn unlink(asked: &Asked<'_>) -> anyhow::Result<Answer> {
    let _one_at_a_time = asked.bot.setting_up.lock().await;
    let (user, key) = other_user(asked)?;
    end_key(&asked.ledger, &asked.channel.campaign, &key.context("they are not linked")?.id).await?;
    asked.bot.memory.change_channel(&asked.interaction.channel_id, |channel| drop(channel.people.remove(&user)))?;
    Ok(Answer::saying("Their token has ended, and so has any sign-in that they made with it."))
}
