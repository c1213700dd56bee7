//! The commands that write lore down: notes, and links between NPCs (R30, R31).

use super::{Plan, Rules, Scene};
use crate::{
    error::Result,
    id::{CharacterId, NpcId, TaskId},
    limits, pb, require,
};

pub fn add_note<R: Rules>(scene: Scene<R>, command: &pb::AddNote) -> Result<Plan<R>> {
    let text = limits::text("text", &command.text)?;
    let gm_text = limits::text("gmText", &command.gm_text)?;
    let is_written = |text: &str| !text.trim().is_empty();
    require!(is_written(&text) || is_written(&gm_text), MissingField, "text or gmText is required");
    let mut note =
        pb::NoteAdded { character: command.character.clone(), npc: command.npc.clone(), ..Default::default() };
    if !command.task.is_empty() {
        require!(
            note == Default::default(),
            InvalidField,
            "a note on a task is about its own two; leave out character and npc"
        );
        let pair = R::pair_of_task(scene, &TaskId::parse(&command.task)?)?;
        note = pb::NoteAdded {
            character: (&pair.character).into(),
            npc: (&pair.npc).into(),
            task: command.task.clone(),
            ..note
        };
    }
    if !note.character.is_empty() {
        scene.any_character(&CharacterId::parse(&note.character)?)?;
    }
    if !note.npc.is_empty() {
        let name = &scene.npc(&NpcId::parse(&note.npc)?)?.name;
        let may_tell = !is_written(&text) || scene.table.met.contains_key(note.npc.as_str());
        require!(may_tell, NpcUnmet, "the table has not met {name}, so only the GM's own text can be about them");
    }
    Ok(Plan::new(move |play| {
        if is_written(&text) {
            play.publish(pb::NoteAdded { text, ..note.clone() });
        }
        if is_written(&gm_text) {
            play.confide(pb::NoteAdded { text: gm_text, ..note });
        }
    }))
}

fn two_npcs<R: Rules>(scene: Scene<R>, npc: &str, other: &str) -> Result<(NpcId, NpcId)> {
    crate::id::check("other", other)?;
    let key = (NpcId::parse(npc)?, NpcId::from(other));
    require!(npc != other, InvalidField, "a link needs two NPCs; pick another");
    scene.npc(npc).and(scene.npc(other))?;
    Ok(key)
}

pub fn link<R: Rules>(scene: Scene<R>, command: &pb::LinkNpcs) -> Result<Plan<R>> {
    let relation = limits::required_name("relation", &command.relation)?;
    let key = two_npcs(scene, &command.npc, &command.other)?;
    let links = &scene.screen.lore.links;
    let most = limits::NPC_LINKS;
    require!(
        links.len() < most || links.contains_key(&key),
        TooLarge,
        "a campaign has at most {most} links; take one away"
    );
    let link = pb::NpcLink { npc: command.npc.clone(), other: command.other.clone(), relation, public: command.public };
    Ok(Plan::new(|play| play.link(link)))
}

pub fn unlink<R: Rules>(scene: Scene<R>, command: &pb::UnlinkNpcs) -> Result<Plan<R>> {
    let key = two_npcs(scene, &command.npc, &command.other)?;
    let (npc, other) = (&scene.npc(&command.npc)?.name, &scene.npc(&command.other)?.name);
    require!(
        scene.screen.lore.links.contains_key(&key),
        NoLink,
        "there is no link from {npc} to {other}; is it the other way round?"
    );
    let link = pb::NpcLink { npc: command.npc.clone(), other: command.other.clone(), ..Default::default() };
    Ok(Plan::new(|play| play.link(link)))
}
