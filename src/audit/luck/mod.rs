//! The d20s that were rolled, held against a fair die.

mod count;
mod verdict;

use self::{
    count::{Count, Who},
    verdict::{judge, mean, tests_of},
};
use crate::{
    access::View,
    error::Result,
    pb::{self, LuckGroup, luck_group::Subject},
    wording::phrases::plain,
};

pub fn report(view: &View, request: &pb::GetLuckRequest) -> Result<pb::GetLuckResponse> {
    let mut pager = view.pager(&request.page_token)?;
    let as_of = view.commit_end(pager.point().unwrap_or(request.as_of_sequence))?;
    let counts = count::as_of(view, as_of)?;
    let tests: usize = counts.groups.values().map(|count| tests_of(&count.faces)).sum();
    let groups: Vec<LuckGroup> =
        counts.groups.into_iter().map(|(who, count)| group(view, who, &count, tests)).collect();
    let by_source = groups.iter().filter(|group| matches!(group.subject, Some(Subject::Source(_))));
    Ok(pb::GetLuckResponse {
        overrides: counts.overrides,
        second_thoughts: Some(counts.second_thoughts),
        undone: by_source.map(|group| group.undone).sum(),
        groups: pager.page_of(&groups),
        next_page_token: pager.next_token(as_of),
    })
}

fn group(view: &View, who: Who, count: &Count, tests: usize) -> LuckGroup {
    let (name, subject) = match who {
        Who::Character(id) => (view.game().names().character(&id).to_owned(), Subject::Character(id)),
        Who::Npc(id) => (view.game().names().npc(&id).to_owned(), Subject::Npc(id)),
        Who::Source(source) if source == i32::from(pb::RollSource::Table) => {
            ("Physical dice".into(), Subject::Source(source))
        }
        Who::Source(source) => ("Server dice".into(), Subject::Source(source)),
    };
    let (verdict, p_value) = judge(&count.faces, tests);
    LuckGroup {
        subject: Some(subject),
        name,
        rolls: count.faces.iter().sum(),
        faces: count.faces.into(),
        mean: mean(&count.faces),
        p_value,
        verdict: verdict.into(),
        summary: plain(verdict),
        overrides: count.overrides,
        second_thoughts: Some(count.second_thoughts),
        undone: (count.rolled - count.standing).max(0),
    }
}
