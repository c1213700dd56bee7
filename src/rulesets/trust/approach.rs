//! The character's side of a Diplomacy check: who speaks, who aids, and what the GM adds (R7 to R9).

use super::{Play, Scene, dice::AID};
use crate::{
    error::Result,
    game::{
        about,
        checks::{Modifier, Sum, against_dc, chance, over_d20},
        die_id::Check,
    },
    id::{self, CharacterId, Pair},
    limits,
    pb::Tally,
    require,
};

const AID_BONUS: i32 = 2;

fn aid_dc() -> Sum {
    Sum::of("aid DC", 10, "R8")
}

/// An approach as it was asked for.
#[derive(Default)]
pub struct Asked {
    modifier: Modifier,
    take_ten: bool,
    speaker: Option<CharacterId>,
    aid: Vec<CharacterId>,
}

impl Asked {
    pub fn parse(modifier: Modifier, take_ten: bool, speaker: &str, aid: &[String]) -> Result<Self> {
        limits::list("aid", aid.len())?;
        for (place, helper) in aid.iter().enumerate() {
            id::check("aid", helper)?;
            require!(!aid[..place].contains(helper), InvalidField, "aid names \"{helper}\" twice; each aids once");
            require!(helper != speaker, InvalidField, "\"{helper}\" is the speaker, and can't also aid");
        }
        let speaker = match speaker {
            "" => None,
            speaker => Some(id::check("speaker", speaker).map(|()| speaker.into())?),
        };
        Ok(Self { modifier, take_ten, speaker, aid: aid.iter().map(|helper| helper.as_str().into()).collect() })
    }

    pub fn alone(modifier: Modifier) -> Self {
        Self { modifier, ..Self::default() }
    }

    /// Looks up everyone in it. `rule` is the one that calls for the check.
    pub fn prepare(self, scene: Scene, pair: &Pair, rule: &str) -> Result<Approach> {
        let diplomacy = |id: &CharacterId, rule: &str| -> Result<Sum> {
            Ok(Sum::of("Diplomacy", scene.character(id)?.sheet.diplomacy(), rule))
        };
        let own = self.speaker.iter().chain(&self.aid).any(|id| *id == pair.character);
        require!(!own, NotAnotherCharacter, "the speaker and those who aid must be other than \"{}\"", pair.character);
        let roller = self.speaker.clone().unwrap_or_else(|| pair.character.clone());
        Ok(Approach {
            bonus: diplomacy(&roller, if self.speaker.is_some() { "R7" } else { rule })?.situation(&self.modifier),
            helpers: self.aid.into_iter().map(|id| Ok((diplomacy(&id, "R8")?, id))).collect::<Result<_>>()?,
            speaker: self.speaker.as_ref().map(String::from).unwrap_or_default(),
            take_ten: self.take_ten,
            roller,
        })
    }
}

pub struct Approach {
    pub bonus: Sum,
    /// Empty when the character speaks for themselves.
    pub speaker: String,
    roller: CharacterId,
    helpers: Vec<(Sum, CharacterId)>,
    take_ten: bool,
}

impl Approach {
    /// Rolls each helper's die, then the speaker's.
    pub fn roll(&self, play: &mut Play, pair: &Pair, task: &str, purpose: &str) -> Tally {
        let mut bonus = self.bonus.clone();
        for (diplomacy, helper) in &self.helpers {
            let face = play.roll(&AID.name_for(helper), AID.sides, helper, "aid", Check::asked(pair));
            let check = against_dc(diplomacy.clone().with_die(face), aid_dc());
            if check.passed {
                bonus = bonus.plus("aid", AID_BONUS, "R8");
            }
            play.publish(about!(AidRolled, pair, task: task.into(), helper: helper.into(), check: Some(check)));
        }
        if self.take_ten {
            bonus.with_ten()
        } else {
            bonus.with_die(play.roll("character", 20, &self.roller, purpose, Check::asked(pair)))
        }
    }

    /// The chance of success, given that chance for each total.
    pub fn chance(&self, succeeds: impl Fn(i32) -> f64) -> f64 {
        // How likely it is that 0, 1, 2… helpers pass.
        let mut helping = vec![1.0];
        for (diplomacy, _) in &self.helpers {
            let passes = chance(diplomacy, &aid_dc());
            let same = helping.iter().chain(&[0.0]);
            let one_more = [0.0].iter().chain(&helping);
            helping = same.zip(one_more).map(|(same, fewer)| same * (1.0 - passes) + fewer * passes).collect();
        }
        let given = |helpers: i32| {
            let bonus = self.bonus.total() + helpers * AID_BONUS;
            if self.take_ten { succeeds(10 + bonus) } else { over_d20(|face| succeeds(face + bonus)) }
        };
        (0..).zip(helping).map(|(helpers, likelihood)| likelihood * given(helpers)).sum()
    }
}
